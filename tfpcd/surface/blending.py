"""The attributes of new points."""

import numpy as np

# What varies smoothly over a surface. Everything else may be a label, and is copied from the nearest point.
_BLENDED = ("color", "intensity", "nir")
BLEND_NEIGHBOURS = 3


def blendable(attributes: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {
        name: values for name, values in attributes.items() if name in _BLENDED and values.dtype.kind in "iuf"
    }


def blend(values: np.ndarray, rows: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """The mean of `values` at `(M, K)` rows, nearest first, by inverse squared distance (Shepard 1968)."""
    weights = np.square((distances[:, :1] + 1e-30) / (distances + 1e-30))
    near = values[rows]
    mean = np.einsum("mk,mk...->m...", weights / weights.sum(1, keepdims=True), near)
    if values.dtype.kind == "f":
        return np.where(np.isfinite(mean), mean, near[:, 0]).astype(values.dtype)
    return np.rint(mean).astype(values.dtype)
