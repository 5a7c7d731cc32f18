"""`train`."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tfpcd.config import Config, load_config
from tfpcd.files import PathLike, check_folder

if TYPE_CHECKING:
    from tfpcd.layers import Decoder


def train(
    config: PathLike | Config | Mapping[str, Any],
    overrides: Mapping[str, Any] | None = None,
    *,
    decoder: "Decoder | None" = None,
) -> dict[str, Any]:
    """Trains or resumes a run, then evaluates and exports it.

    Args:
        config: A YAML file, the name of a preset, a mapping or a `Config`.
        overrides: Settings that win over the config's, such as `{"train.epochs": 1}`.
        decoder: Your own `tfpcd.layers.Decoder`, not yet built, in place of the config's.

    Returns:
        The test scores, and the paths of what was written. On a worker that is not the chief, only `run`.
    """
    settings = load_config(
        config, {**(overrides or {}), **({"model.decoder.kind": "custom"} if decoder else {})}
    )
    name = Path(config).stem if isinstance(config, str | Path) else "run"
    folder = Path(settings.output or Path("runs", name))
    if settings.data.path:
        settings.data = dataclasses.replace(settings.data, path=str(Path(settings.data.path).absolute()))
    if not folder.exists():
        check_folder(folder)

    from tfpcd.task import Parts
    from tfpcd.tasks import task_for
    from tfpcd.training.results import finish_run
    from tfpcd.training.session import training_session

    with training_session(task_for(settings, Parts(decoder=decoder)), folder) as trainer:
        trainer.fit()
        results = finish_run(trainer) if trainer.chief else {}
    return {**results, "run": str(folder)}
