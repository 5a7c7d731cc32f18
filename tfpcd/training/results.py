"""What follows the last step of a run: its test scores, their picture, and its SavedModel."""

import json
from typing import Any

from tfpcd.files import write_json
from tfpcd.serving.export import export_model
from tfpcd.task import Scoring
from tfpcd.training.loop import Trainer
from tfpcd.training.scores import score_run
from tfpcd.training.summaries import write_test_scores
from tfpcd.weights import count_parameters

_PICTURE = "examples.png"


def finish_run(trainer: Trainer) -> dict[str, Any]:
    """The content of the run's results.json, with whole paths. It is made first if the run has none."""
    run = trainer.run
    if not run.results.exists():
        write_json(run.results, _score_and_export(trainer))
    results = json.loads(run.results.read_bytes())
    return results | {
        key: str(run.path / results[key]) for key in ("picture", "saved_model") if key in results
    }


def _score_and_export(trainer: Trainer) -> dict[str, Any]:
    run, examples = trainer.run, trainer.examples
    # A fresh network is in float32 and on one device, as that of `tfpcd.load` will be.
    model = trainer.task.load(run)
    results = {}
    if len(examples.split.test):
        scores = score_run(model, examples, examples.split.test, Scoring(picture=run.path / _PICTURE))
        write_test_scores(run, scores, trainer.progress.step)
        results = {**scores, "picture": _PICTURE}
    if trainer.progress.best_step:
        results |= {"steps": trainer.progress.step, "best_step": trainer.progress.best_step}
    return results | {
        "parameters": count_parameters(model.network),
        "training_seconds": trainer.progress.seconds,
        "skipped_files": len(examples.skipped),
        "saved_model": export_model(model, run.path / "export").relative_to(run.path).as_posix(),
    }
