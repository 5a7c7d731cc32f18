"""The table of models, and loading a run for use."""

from typing import TypeVar

from tfpcd.autoencoder.task import AutoEncoderTask
from tfpcd.config import Config
from tfpcd.errors import UserError
from tfpcd.files import PathLike
from tfpcd.layers import Decoder
from tfpcd.runs.folder import open_run
from tfpcd.surface.task import SurfaceTask
from tfpcd.task import Parts, Task, Trained

# By `model.kind`.
TASKS: dict[str, type[Task]] = {"autoencoder": AutoEncoderTask, "upsampler": SurfaceTask}

T = TypeVar("T", bound=Trained)


def task_for(config: Config, parts: Parts | None = None) -> Task:
    """The task of the config's kind of model."""
    return TASKS[config.model.kind](config, parts)


def load(run: PathLike, decoder: Decoder | None = None) -> Trained:
    """The model of a run folder, at its last checkpoint. No code in the folder is executed.

    Args:
        run: The folder, or "pretrained" for the shipped upsampler.
        decoder: An instance of your own decoder, for a run that was trained with one.
    """
    opened = open_run(run)
    return task_for(opened.config, Parts(decoder=decoder)).load(opened)


def load_as(kind: type[T], run: PathLike | Trained) -> T:
    """`load`, for a command that needs one `kind` of model. A model that is loaded already passes through."""
    model = run if isinstance(run, Trained) else load(run)
    if not isinstance(model, kind):
        raise UserError(f"{model.run.path} is {model.description}. Use it with `{model.command}`.")
    return model
