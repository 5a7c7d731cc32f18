"""An auto-encoder's scores on its test shapes, and those of other methods on the same inputs."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tfpcd import metrics
from tfpcd.autoencoder.examples import ShapeExamples
from tfpcd.errors import UserError
from tfpcd.figures.comparisons import Comparison
from tfpcd.progress import progress_bar
from tfpcd.task import Baseline, Scoring
from tfpcd.training.batches import held_out_rng

# (B, N, C) inputs, an output count and (B,) seeds, to (B, M, 3) points.
Predict = Callable[[np.ndarray, int, np.ndarray], np.ndarray]
_BATCH, _PICTURED = 64, 6


def score_methods(
    predict: Predict, examples: ShapeExamples, shapes: np.ndarray, options: Scoring
) -> dict[str, Any]:
    """The scores of `predict`, and under `methods` a row for it and for each baseline."""
    if options.baselines and examples.config.input_size == examples.config.num_points:
        raise UserError("The baselines upsample, so they need data.input_points under data.num_points.")
    methods = {"run": predict} | {name: _batched(baseline) for name, baseline in options.baselines.items()}
    scores = {
        name: score_shapes(method, examples, shapes, options.radius, options.emd)
        for name, method in methods.items()
    }
    if options.picture:
        pictured = methods if options.baselines else {"output": predict}
        compare_methods(pictured, examples, shapes).draw(options.picture)
    if options.clouds:
        compare_methods(methods, examples, shapes).save(options.clouds)
    if not options.baselines:
        return scores["run"]
    rows = [
        {"method": name, **{key: value for key, value in score.items() if key not in ("classes", "radius")}}
        for name, score in scores.items()
    ]
    return scores["run"] | {"methods": rows}


def _batched(baseline: Baseline) -> Predict:
    """A baseline sees the inputs' coordinates only."""
    return lambda inputs, count, _: np.stack([baseline(points[:, :3], count) for points in inputs])


def _held_out(examples: ShapeExamples, cases: list[tuple[int, int]]) -> tuple[np.ndarray, ...]:
    """The inputs, targets and seeds of cases. Each is a shape and the number of one of its inputs."""
    drawn = [examples.draw(index, held_out_rng(index), None, number) for index, number in cases]
    return tuple(np.stack([example[name] for example in drawn]) for name in ("input", "target", "seed"))


def score_shapes(
    predict: Predict, examples: ShapeExamples, shapes: np.ndarray, radius: float = 0.03, emd: bool = False
) -> dict[str, Any]:
    """The mean of each metric over `shapes`, and under `classes` the same for each class.

    A shape that has several given inputs is scored from each, and counts that many times.
    """
    rows = []
    cases = [(index, number) for index in shapes for number in range(examples.input_count(index))]
    with progress_bar("Evaluating", len(cases)) as advance:
        for start in range(0, len(cases), _BATCH):
            inputs, targets, seeds = _held_out(examples, cases[start : start + _BATCH])
            for output, target in zip(predict(inputs, targets.shape[1], seeds), targets, strict=True):
                scores = metrics.compare_clouds(output, target, radius)
                row = {"chamfer": scores["chamfer"], "floor": metrics.resampling_floor(target)}
                row |= {name: scores[name] for name in ("accuracy", "coverage")}
                rows.append(row | ({"emd": metrics.earth_movers(output, target)} if emd else {}))
                advance()
    table = np.array([list(row.values()) for row in rows])
    labels = examples.dataset.labels[[index for index, _ in cases]]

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
    inputs, targets, seeds = _held_out(examples, [(index, 0) for index in chosen])
    outputs = {name: predict(inputs, targets.shape[1], seeds) for name, predict in methods.items()}
    titles = [examples.dataset.classes[label] for label in examples.dataset.labels[chosen]]
    if len(examples.dataset.classes) == 1:
        titles = [Path(examples.dataset.names[index]).name for index in chosen]
    return Comparison(titles, inputs[..., :3], targets, outputs, examples.up)
