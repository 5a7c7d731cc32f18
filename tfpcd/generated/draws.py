"""Random sizes, directions and fields, from which surfaces are generated."""

import numpy as np
from scipy.spatial.transform import Rotation

Rng = np.random.Generator


def log_uniform(rng: Rng, low: float, high: float, size: int | None = None) -> np.ndarray:
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def direction(rng: Rng) -> np.ndarray:
    vector = rng.normal(size=3)
    return vector / np.linalg.norm(vector)


def rotation(rng: Rng) -> np.ndarray:
    return Rotation.from_quat(rng.normal(size=4)).as_matrix()


def waves(points: np.ndarray, frequency: float, rng: Rng) -> np.ndarray:
    """A smooth random field of about unit size."""
    directions = (frequency * rng.normal(size=(points.shape[-1], 6))).astype(points.dtype)
    return np.sin(points @ directions + rng.uniform(0, 7, 6).astype(points.dtype)).sum(-1) / 2
