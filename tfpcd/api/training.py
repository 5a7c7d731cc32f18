"""`train`."""

import dataclasses
import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tfpcd.config import Config, load_config
from tfpcd.files import PathLike, atomic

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

    from tfpcd.evaluation.runs import evaluate_model
    from tfpcd.serving.export import export_model
    from tfpcd.tasks import load
    from tfpcd.training.session import training_session

    with training_session(settings, folder, decoder) as (trainer, chief):
        progress, run = trainer.fit(), trainer.run
        if not chief:
            return {"run": str(folder)}
        if not run.results.exists():
            model = load(folder, decoder)
            scores = evaluate_model(model, trainer.examples, picture=folder / "examples.png")
            results = {
                **scores,
                "parameters": sum(weight.numpy().size for weight in model.network.trainable_weights),
                "training_seconds": progress.seconds,
                "skipped_files": len(trainer.examples.skipped),
                "picture": "examples.png",
                "saved_model": export_model(model, folder / "export").relative_to(folder).as_posix(),
            }
            with atomic(run.results) as draft:
                draft.write_text(json.dumps(results, indent=1) + "\n", encoding="utf-8")
        results = json.loads(run.results.read_bytes())
    return {
        **results,
        **{key: str(folder / results[key]) for key in ("picture", "saved_model")},
        "run": str(folder),
    }
