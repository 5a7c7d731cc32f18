"""`train`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tfpcd.config import Config, load_config
from tfpcd.files import PathLike, check_folder
from tfpcd.importing import import_part


def train(
    config: PathLike | Config | Mapping[str, Any],
    overrides: Mapping[str, Any] | None = None,
    *,
    encoder: Any = None,
    decoder: Any = None,
    loss: Any = None,
    callbacks: Sequence[Any] = (),
) -> dict[str, Any]:
    """Trains or resumes a run, then evaluates and exports it.

    Args:
        config: A YAML file, the name of a preset, a mapping or a `Config`.
        overrides: Settings that win over the config's, such as `{"train.epochs": 1}`.
        encoder: Your own Keras layer from `[B, N, C]` points to a `[B, L]` latent, in place of the config's.
        decoder: Your own `tfpcd.layers.Decoder`, not yet built, in place of the config's.
        loss: A function of `(target, output)` or a Keras loss, in place of Chamfer.
        callbacks: Keras callbacks, beside any that the config names.

    Returns:
        The test scores, and the paths of what was written. On a worker that is not the chief, only `run`.
    """
    own_layers = {"encoder": encoder, "decoder": decoder}
    custom = {f"model.{role}.kind": "custom" for role, layer in own_layers.items() if layer is not None}
    settings = load_config(config, {**(overrides or {}), **custom})
    name = Path(config).stem if isinstance(config, str | Path) else "run"
    folder = Path(settings.output or Path("runs", name))
    settings.data = settings.data.with_absolute_paths()
    if not folder.exists():
        check_folder(folder)

    from tfpcd.task import Parts
    from tfpcd.tasks import task_for
    from tfpcd.training.callbacks import check_callbacks
    from tfpcd.training.results import finish_run
    from tfpcd.training.session import training_session

    parts = {
        role: import_part(getattr(settings, role) if given is None else given, role)
        for role, given in {**own_layers, "loss": loss}.items()
    }
    watchers = [import_part(callback, "callbacks") for callback in (*settings.callbacks, *callbacks)]
    check_callbacks(watchers)
    with training_session(task_for(settings, Parts(**parts)), folder) as trainer:
        trainer.fit(watchers)
        results = finish_run(trainer) if trainer.chief else {}
    return {**results, "run": str(folder)}
