"""An auto-encoder's scores on its test shapes, and those of other methods on the same inputs."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tfpcd import metrics
from tfpcd.autoencoder.examples import ShapeExamples
from tfpcd.errors import UserError
from tfpcd.figures.comparisons import Comparison
from tfpcd.geometry.baselines import midpoint_upsample
from tfpcd.progress import progress_bar
from tfpcd.runs.folder import PRETRAINED
from tfpcd.tasks import load_upsampler
from tfpcd.training.batches import held_out_example

# (B, N, C) inputs, an output count and (B,) seeds, to (B, M, 3) points.
Predict = Callable[[np.ndarray, int, np.ndarray], np.ndarray]
_BATCH, _PICTURED = 64, 6


def baseline_methods() -> dict[str, Predict]:
    """Midpoint interpolation and the shipped upsampler. They see the inputs' coordinates only."""
    upsampler = load_upsampler(PRETRAINED)

    def batched(densify: Callable[[np.ndarray, int], np.ndarray]) -> Predict:
        return lambda inputs, count, _: np.stack([densify(points[:, :3], count) for points in inputs])

    return {
        "midpoint": batched(midpoint_upsample),
        "shipped upsampler": batched(lambda points, count: upsampler.upsample(points, count, seed=0).points),
    }


def _held_out(examples: ShapeExamples, shapes: np.ndarray) -> tuple[np.ndarray, ...]:
    drawn = [held_out_example(examples, index) for index in shapes]
    return tuple(np.stack([example[name] for example in drawn]) for name in ("input", "target", "seed"))


def score_shapes(
    predict: Predict, examples: ShapeExamples, shapes: np.ndarray, radius: float = 0.03, emd: bool = False
) -> dict[str, Any]:
    """The mean of each metric over `shapes`, and under `classes` the same for each class."""
    if not len(shapes):
        raise UserError(
            "The split has no shapes to score. Raise data.test_fraction or data.validation_fraction."
        )
    rows = []
    with progress_bar("Evaluating", len(shapes)) as advance:
        for start in range(0, len(shapes), _BATCH):
            inputs, targets, seeds = _held_out(examples, shapes[start : start + _BATCH])
            for output, target in zip(predict(inputs, targets.shape[1], seeds), targets, strict=True):
                scores = metrics.compare_clouds(output, target, radius)
                row = {"chamfer": scores["chamfer"], "floor": metrics.resampling_floor(target)}
                row |= {name: scores[name] for name in ("accuracy", "coverage")}
                rows.append(row | ({"emd": metrics.earth_movers(output, target)} if emd else {}))
                advance()
    table, labels = np.array([list(row.values()) for row in rows]), examples.dataset.labels[shapes]

    def summary(part: np.ndarray) -> dict[str, Any]:
        means = dict(zip(rows[0], part.mean(0).tolist(), strict=True))
        spread = {"chamfer": means["chamfer"], "std_chamfer": float(part[:, 0].std())}
        return {"shapes": len(part), **spread, **means}

    names = examples.dataset.classes
    classes = [{"class": names[label], **summary(table[labels == label])} for label in np.unique(labels)]
    return {"classes": classes, **summary(table), "radius": radius}


def compare_methods(
    methods: Mapping[str, Predict], examples: ShapeExamples, shapes: np.ndarray
) -> Comparison:
    """What each method makes of a few of `shapes`, spread over the classes."""
    labels, first = np.unique(examples.dataset.labels[shapes], return_index=True)
    candidates = shapes[first] if len(labels) > 2 else shapes
    chosen = candidates[np.unique(np.linspace(0, len(candidates) - 1, _PICTURED).astype(int))]
    inputs, targets, seeds = _held_out(examples, chosen)
    outputs = {name: predict(inputs, targets.shape[1], seeds) for name, predict in methods.items()}
    titles = [examples.dataset.classes[label] for label in examples.dataset.labels[chosen]]
    if len(examples.dataset.classes) == 1:
        titles = [Path(examples.dataset.names[index]).name for index in chosen]
    return Comparison(titles, inputs[..., :3], targets, outputs, examples.up)


def draw_examples(path: Path, predict: Predict, examples: ShapeExamples, shapes: np.ndarray) -> None:
    """Shapes of several classes: the input, the output coloured by its error, and the target."""
    compare_methods({"output": predict}, examples, shapes).draw(path)
