"""What a run shows in TensorBoard."""

from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import closing
from typing import Any

import numpy as np
import tensorflow as tf
from tensorboard.plugins.hparams import api as hparams

from tfpcd.config import flatten
from tfpcd.runs.folder import Run

_MOST_STEPS_AVERAGED, _FEWEST_POINTS_ON_A_CURVE = 20, 50


class Summaries:
    """Writes a run's `tensorboard` folder, from `first_step` to the last of its `steps`."""

    def __init__(self, run: Run, previews: Callable[[int], None] | None, first_step: int, steps: int) -> None:
        self.previews = previews
        self.writer = _writer(run)
        self.sums: Counter[str] = Counter()
        self.every = int(np.clip(steps // _FEWEST_POINTS_ON_A_CURVE, 1, _MOST_STEPS_AVERAGED))
        if first_step == 0:
            settings = {
                k: v if isinstance(v, int | float) else str(v) for k, v in flatten(run.config).items()
            }
            with self.writer.as_default():
                hparams.hparams(settings, trial_id=str(run.path))

    def step(self, step: int, sums: Mapping[str, float], rate: float, seconds: float) -> None:
        """Notes an update. Means are written every few steps."""
        self.sums.update({**sums, "seconds": seconds})
        if step % self.every and step > 1:
            return
        shapes, seconds = self.sums.pop("shapes"), self.sums.pop("seconds")
        scalars = {name: total / shapes for name, total in self.sums.items()}
        self._scalars(
            "train", {**scalars, "learning_rate": rate, "shapes_per_second": shapes / seconds}, step
        )
        self.sums.clear()

    def validation(self, step: int, losses: Mapping[str, float]) -> None:
        """Writes the validation losses, and the model's own previews."""
        self._scalars("validation", losses, step)
        if self.previews:
            with self.writer.as_default():
                self.previews(step)
        self.writer.flush()

    def close(self) -> None:
        self.writer.close()

    def _scalars(self, group: str, values: Mapping[str, float], step: int) -> None:
        with self.writer.as_default():
            for name, value in values.items():
                tf.summary.scalar(f"{group}/{name}", value, step)


def write_test_scores(run: Run, scores: Mapping[str, Any], step: int) -> None:
    """Adds a finished run's test scores, which HParams shows as columns beside the run's settings."""
    with closing(_writer(run)) as writer, writer.as_default():
        for name, value in scores.items():
            if isinstance(value, float) and name != "radius":
                tf.summary.scalar(f"test/{name}", value, step)


def _writer(run: Run) -> tf.summary.SummaryWriter:
    return tf.summary.create_file_writer(str(run.path / "tensorboard"))
