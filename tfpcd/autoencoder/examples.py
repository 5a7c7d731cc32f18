"""Examples for auto-encoders: fresh subsets of whole shapes, parts cut out of them, or given pairs."""

from collections.abc import Mapping

import numpy as np
import tensorflow as tf
from scipy.spatial.transform import Rotation

from tfpcd.config import DataConfig
from tfpcd.datasets import Roster
from tfpcd.datasets.configured import open_dataset, split_dataset
from tfpcd.geometry.normals import estimate_normals
from tfpcd.geometry.partial import cropped_rows, visible_rows
from tfpcd.task import Example

# A crop keeps between these parts of a shape's points.
_CROP_KEEPS = (0.4, 0.8)


class ShapeExamples:
    """Draws a `target` of each shape, an `input` to make it from, and the decoder's `seed`."""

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

    def input_count(self, index: int) -> int:
        """How many inputs shape `index` is scored from."""
        return 1 if self.dataset.input_counts is None else int(self.dataset.input_counts[index])

    def draw(
        self, index: int, rng: np.random.Generator, step: int | None, number: int | None = None
    ) -> Example:
        """A fresh example. `number` chooses among the inputs of a pair, which is otherwise left to chance."""
        config, size = self.config, self.config.input_size
        if step is not None and config.train_input_points:
            size = config.train_input_points[step % len(config.train_input_points)]
        if self.dataset.input_counts is not None:
            number = int(rng.integers(self.input_count(index))) if number is None else number
            points = self._pair(index, number, size, rng)
        elif config.partial:
            points = self._part_and_whole(index, size, rng)
        else:
            points = self._subsets(index, size, rng, separate=step is not None and config.separate_target)

        # The input is the first rows of these points, and the target is the last.
        if step is not None:
            points = self._augment(points, rng)
        inputs = points[:size].copy()
        if step is not None and config.jitter:
            inputs[:, :3] += rng.normal(0, config.jitter, (size, 3))
        if config.normals == "estimated" and len(np.unique(points[:size], axis=0)) >= 3:
            # The stored normals were fitted to the whole shape, which a user's sparse input does not have.
            inputs[:, 3:6] = estimate_normals(inputs[:, :3])
        return {
            "input": inputs,
            "target": points[-config.num_points :, :3],
            "seed": rng.integers(2**31, size=()),
        }

    def _subsets(self, index: int, size: int, rng: np.random.Generator, separate: bool) -> np.ndarray:
        """A target whose first `size` points are the input or, if `separate`, an input and then a target."""
        config = self.config
        cloud = self.dataset.cloud(index)
        rows = _choose(len(cloud), config.num_points, rng)
        if config.curvature_fraction:
            curved = round(size * config.curvature_fraction)
            rows = rows[_curved_first(self.dataset.curvature(index)[rows], curved, rng)]
        if separate:
            rows = _separate(rows[:size], len(cloud), config.num_points, rng)
        return cloud.take(rows, axis=0)

    def _pair(self, index: int, number: int, size: int, rng: np.random.Generator) -> np.ndarray:
        """`size` points of a given input, and then a target with zeros for the input's other channels."""
        given = self.dataset.input(index, number)
        whole = self.dataset.cloud(index)
        points = np.zeros((size + self.config.num_points, self.channels), np.float32)
        points[:size] = given[_choose(len(given), size, rng)]
        points[size:, :3] = whole[_choose(len(whole), self.config.num_points, rng)]
        return points

    def _part_and_whole(self, index: int, size: int, rng: np.random.Generator) -> np.ndarray:
        """`size` points of a random view or crop, and then a target."""
        cloud = self.dataset.cloud(index)
        if rng.random() < self.config.crop_fraction:
            direction = rng.normal(size=3)
            part = cropped_rows(
                cloud[:, :3], direction / np.linalg.norm(direction), rng.uniform(*_CROP_KEEPS)
            )
        else:
            part = visible_rows(cloud[:, :3], self._camera_direction(rng))
        rows = [part[_choose(len(part), size, rng)], _choose(len(cloud), self.config.num_points, rng)]
        return cloud.take(np.concatenate(rows), axis=0)

    def _camera_direction(self, rng: np.random.Generator) -> np.ndarray:
        lowest, highest = self.config.view_elevation
        turn = rng.uniform(0, 2 * np.pi)
        elevation = np.radians(rng.uniform(lowest, highest))
        x = np.cos(elevation) * np.cos(turn)
        depth = np.cos(elevation) * np.sin(turn)
        height = np.sin(elevation)
        return np.array([x, depth, height] if self.up == "z" else [x, height, depth])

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


def _choose(total: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` of `total` rows at random. They repeat only if there are too few."""
    return np.resize(rng.choice(total, min(total, count), replace=False), count)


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
