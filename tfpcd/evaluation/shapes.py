"""An auto-encoder's scores on its test shapes."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from tfpcd import metrics
from tfpcd.errors import UserError
from tfpcd.figures import draw_clouds
from tfpcd.pipelines.batches import held_out_example
from tfpcd.pipelines.shapes import ShapeExamples
from tfpcd.progress import progress_bar

# (B, N, C) inputs, an output count and (B,) seeds, to (B, M, 3) points.
Predict = Callable[[np.ndarray, int, np.ndarray], np.ndarray]
_BATCH, _PICTURED = 64, 6


def _predict(predict: Predict, examples: ShapeExamples, shapes: np.ndarray) -> tuple[np.ndarray, ...]:
    drawn = [held_out_example(examples, index) for index in shapes]
    inputs, targets, seeds = (
        np.stack([example[name] for example in drawn]) for name in ("input", "target", "seed")
    )
    return inputs, predict(inputs, targets.shape[1], seeds), targets


def score_shapes(
    predict: Predict, examples: ShapeExamples, shapes: np.ndarray, radius: float = 0.03, emd: bool = False
) -> dict[str, Any]:
    """The mean of each metric over `shapes`, and under `classes` the same for each class."""
    if not len(shapes):
        raise UserError("The data has no shapes to score. Raise data.test_fraction, or add shapes.")
    rows = []
    with progress_bar("Evaluating", len(shapes)) as advance:
        for start in range(0, len(shapes), _BATCH):
            for _, output, target in zip(
                *_predict(predict, examples, shapes[start : start + _BATCH]), strict=True
            ):
                scores = metrics.compare_clouds(output, target, radius)
                row = {"chamfer": scores["chamfer"], "floor": metrics.resampling_floor(target)}
                row |= {name: scores[name] for name in ("accuracy", "coverage")}
                rows.append(row | ({"emd": metrics.earth_movers(output, target)} if emd else {}))
                advance()
    table, labels = np.array([list(row.values()) for row in rows]), examples.dataset.labels[shapes]

    def means(part: np.ndarray) -> dict[str, Any]:
        return {"shapes": len(part), **dict(zip(rows[0], part.mean(0).tolist(), strict=True))}

    names = examples.dataset.classes
    classes = [{"class": names[label], **means(table[labels == label])} for label in np.unique(labels)]
    return {"classes": classes, **means(table), "radius": radius}


def draw_examples(path: Path, predict: Predict, examples: ShapeExamples, shapes: np.ndarray) -> None:
    """Shapes of several classes: the input, the output coloured by its error, and the target."""
    labels, first = np.unique(examples.dataset.labels[shapes], return_index=True)
    candidates = shapes[first] if len(labels) > 2 else shapes
    chosen = candidates[np.unique(np.linspace(0, len(candidates) - 1, _PICTURED).astype(int))]
    inputs, outputs, targets = _predict(predict, examples, chosen)
    errors = [metrics.cloud_distances(*pair) for pair in zip(outputs, targets, strict=True)]
    rows, values, names = [inputs[..., :3], outputs], [[None] * len(chosen), errors], ["input", "output"]
    if inputs.shape[1] < targets.shape[1]:
        rows, values, names = [*rows, targets], [*values, values[0]], [*names, "target"]
    titles = [examples.dataset.classes[label] for label in examples.dataset.labels[chosen]]
    draw_clouds(
        path, [list(row) for row in rows], titles=titles, row_labels=names, values=values, up=examples.up
    )
