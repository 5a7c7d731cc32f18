"""The table of models, and loading a run for use."""

from pathlib import Path
from typing import Any, TypeVar

import keras

from tfpcd.autoencoder.from_keras import read_keras_file, trained_form
from tfpcd.autoencoder.task import AutoEncoderTask
from tfpcd.config import Config
from tfpcd.errors import UserError
from tfpcd.files import PathLike
from tfpcd.importing import import_part
from tfpcd.runs.folder import open_run
from tfpcd.surface.task import SurfaceTask
from tfpcd.task import Parts, Task, Trained

# By `model.kind`.
TASKS: dict[str, type[Task]] = {"autoencoder": AutoEncoderTask, "upsampler": SurfaceTask}

T = TypeVar("T", bound=Trained)


def task_for(config: Config, parts: Parts | None = None) -> Task:
    """The task of the config's kind of model."""
    return TASKS[config.model.kind](config, parts)


def load(run: PathLike | keras.Model | Trained, decoder: Any = None, *, encoder: Any = None) -> Trained:
    """A trained model, with the weights that validated best. No code in a run's folder is executed.

    Args:
        run: A run folder, or "pretrained" for the shipped upsampler. It may also be an auto-encoder that you
            trained with plain Keras, or its `.keras` file. A model that is loaded already passes through.
        decoder: For a run that was trained with your own decoder, an instance of it or its import path.
        encoder: Likewise, your own encoder.

    Raises:
        UserError: The run is damaged, or a part is missing or is not the one that it was trained with.
    """
    if isinstance(run, Trained):
        return run
    if isinstance(run, keras.Model):
        return trained_form(run)
    parts = Parts(import_part(encoder, "encoder"), import_part(decoder, "decoder"))
    if Path(run).suffix == ".keras" and Path(run).is_file():
        return read_keras_file(Path(run), list(parts.given().values()))
    opened = open_run(run)
    return task_for(opened.config, parts).load(opened)


def load_as(kind: type[T], run: PathLike | Trained | keras.Model) -> T:
    """`load`, for a command that needs one `kind` of model."""
    model = load(run)
    if not isinstance(model, kind):
        raise UserError(f"{model.run.path} is {model.description}. Use it with `{model.command}`.")
    return model
