"""A run's scores, beside those of the weights that it began from."""

from typing import Any

import numpy as np

from tfpcd.runs.checkpoint import assign, read_checkpoint, values_of
from tfpcd.task import Scoring, Trained
from tfpcd.weights import named_weights


def score_run(model: Trained, examples: Any, shapes: np.ndarray, options: Scoring) -> dict[str, Any]:
    """The model's scores. For a run that started from another's weights, also theirs and a `verdict`."""
    scores = model.evaluate(examples, shapes, options)
    if not model.run.start.exists():
        return scores
    before = _chamfer_at_start(model, examples, shapes)
    after = scores["chamfer"]
    source = model.run.config.init_from
    change = f"its Chamfer is {abs(after / before - 1):.1%}"
    if after < before:
        verdict = f"This run is better than {source}, which it began from: {change} lower."
    else:
        verdict = f"This run is WORSE than {source}, which it began from: {change} higher. Use that one."
    return scores | {"began_from": source, "starting_chamfer": before, "verdict": verdict}


def _chamfer_at_start(model: Trained, examples: Any, shapes: np.ndarray) -> float:
    """The network takes the old weights for a while, since a part of the user's cannot be built twice."""
    run = model.run
    weights = named_weights(model.network)
    trained = values_of(weights)
    try:
        assign(weights, read_checkpoint(run.start).weights, run.start)
        return model.evaluate(examples, shapes, Scoring())["chamfer"]
    finally:
        assign(weights, trained, run.checkpoint)
