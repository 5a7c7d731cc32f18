"""Examples for auto-encoders: fresh subsets of whole shapes."""

from collections.abc import Mapping

import numpy as np
import tensorflow as tf
from scipy.spatial.transform import Rotation

from tfpcd.config import DataConfig
from tfpcd.datasets import Roster
from tfpcd.datasets.configured import open_dataset, split_dataset
from tfpcd.geometry.normals import estimate_normals
from tfpcd.task import Example


class ShapeExamples:
    """Draws a `target` of each shape, an `input` among the target's points, and the decoder's `seed`."""

    def __init__(self, config: DataConfig, known: Roster | None = None) -> None:
        self.config = config
        self.up = config.up_axis
        self.dataset = open_dataset(config)
        self.split = split_dataset(self.dataset, config)
        if known:
            self.split = known.correct(self.split, self.dataset.names, self.dataset.marks())
        self.channels, self.fingerprint = self.dataset.channels, self.dataset.fingerprint
        self.skipped = self.dataset.skipped
        self.spec: Mapping[str, tf.TensorSpec] = {
            "input": tf.TensorSpec([None, self.channels]),
            "target": tf.TensorSpec([config.num_points, 3]),
            "seed": tf.TensorSpec([], tf.int32),
        }

    def roster(self) -> Roster:
        return Roster.of(self.split, self.dataset.names, self.dataset.marks())

    def draw(self, index: int, rng: np.random.Generator, step: int | None) -> Example:
        config, cloud = self.config, self.dataset.cloud(index)
        # A cloud with too few points repeats them.
        rows = np.resize(
            rng.choice(len(cloud), min(len(cloud), config.num_points), replace=False), config.num_points
        )
        size = config.input_size
        if step is not None and config.train_input_points:
            size = config.train_input_points[step % len(config.train_input_points)]
        if config.curvature_fraction:
            curved = round(size * config.curvature_fraction)
            rows = rows[_curved_first(self.dataset.curvature(index)[rows], curved, rng)]
        if step is not None and config.separate_target:
            rows = _separate(rows[:size], len(cloud), config.num_points, rng)
        points = cloud.take(rows, axis=0)
        if step is not None:
            points = self._augment(points, rng)
        inputs = points[:size].copy()
        if step is not None and config.jitter:
            inputs[:, :3] += rng.normal(0, config.jitter, (size, 3))
        if config.normals == "estimated" and len(np.unique(rows[:size])) >= 3:
            # The stored normals were fitted to the whole shape, which a user's sparse input does not have.
            inputs[:, 3:6] = estimate_normals(inputs[:, :3])
        return {
            "input": inputs,
            "target": points[-config.num_points :, :3],
            "seed": rng.integers(2**31, size=()),
        }

    def _augment(self, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        config = self.config
        if not (config.mirror or config.stretch or config.rotate != "none"):
            return points
        matrix = np.diag(1 + config.stretch * rng.uniform(-1, 1, 3))
        if config.mirror and rng.random() < 0.5:
            matrix[0] *= -1
        if config.rotate == "all":
            matrix = matrix @ Rotation.from_quat(rng.normal(size=4)).as_matrix()
        elif config.rotate != "none":
            matrix = matrix @ Rotation.from_euler(self.up, rng.uniform(0, 2 * np.pi)).as_matrix()
        points[:, :3] = points[:, :3] @ matrix.astype(np.float32)
        if config.normals != "none":
            normals = points[:, 3:6] @ np.linalg.inv(matrix).T
            points[:, 3:6] = normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-12)
        return points


def _separate(inputs: np.ndarray, total: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """As many rows as `inputs`, then `count` other rows. A quarter of the cloud or more is left for those."""
    given = inputs[: max(3 * total // 4, 1)]
    free = np.ones(total, bool)
    free[given] = False
    return np.concatenate(
        [np.resize(given, len(inputs)), np.resize(rng.permutation(np.flatnonzero(free)), count)]
    )


def _curved_first(curvature: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """An order whose first `count` points are drawn in proportion to curvature, and the rest uniformly."""
    order = np.argsort(rng.exponential(size=len(curvature)) / (curvature.astype(np.float64) + 1e-12))
    rng.shuffle(order[count:])
    return order
