"""Rigid motions, as `[..., 4, 4]` matrices that act on columns `(x, y, z, 1)`."""

import numpy as np


def rigid(rotations: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """The motions that turn by `rotations[..., 3, 3]` about the origin and then add `shifts[..., 3]`."""
    motions = np.zeros((*shifts.shape[:-1], 4, 4))
    motions[..., :3, :3], motions[..., :3, 3], motions[..., 3, 3] = rotations, shifts, 1
    return motions


def move(points: np.ndarray, motions: np.ndarray) -> np.ndarray:
    """`points[N, 3]` after each of the motions: `[..., N, 3]`."""
    return points @ motions[..., :3, :3].mT + motions[..., None, :3, 3]


def separations(points: np.ndarray, motions: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The root mean square distance between `points` after each of `motions` and after the `other` motion."""
    homogeneous = np.column_stack([points, np.ones(len(points))])
    moments = homogeneous.T @ homogeneous / len(points)
    differences = motions - other
    return np.sqrt(((differences @ moments) * differences).sum((-1, -2)).clip(0))


def first_distinct(points: np.ndarray, motions: np.ndarray, gap: float, count: int) -> np.ndarray:
    """The first `count` motions that each put `points` more than `gap` from where an earlier one does."""
    kept: list[np.ndarray] = []
    while len(motions) and len(kept) < count:
        kept.append(motions[0])
        motions = motions[separations(points, motions, motions[0]) > gap]
    return np.array(kept).reshape(-1, 4, 4)
