"""Normals estimated from neighbours."""

import numpy as np

from tfpcd.errors import UserError
from tfpcd.geometry.neighbours import Tree, distinct

_CHUNK = 65_536


def estimate_normals(points: np.ndarray, k: int = 16) -> np.ndarray:
    """`(N, 3)` unit normals of the planes that fit each point's `k` nearest distinct points.

    Each points away from the cloud's mean. One that is side-on to the mean, as on a flat cloud, has its
    largest component positive.
    """
    rows, inverse = distinct(points)
    if len(rows) < 3:
        raise UserError(f"normals need at least 3 distinct points, not {len(rows)}")
    points = points[rows] - points[rows].mean(0, dtype=np.float64)
    tree = Tree(points, min(k, len(points)))
    normals = np.empty_like(points)
    for start in range(0, len(points), _CHUNK):
        patches = points[tree.nearest(points[start : start + _CHUNK])[1]]
        normals[start : start + _CHUNK] = plane_normals(patches)
    outward = (normals * points).sum(1)
    largest = normals[np.arange(len(normals)), np.abs(normals).argmax(1)]
    side = np.where(np.abs(outward) > 1e-4 * np.abs(points).max(), outward, largest)
    return (normals * np.sign(side)[:, None])[inverse]


def plane_normals(patches: np.ndarray) -> np.ndarray:
    """`(N, 3)` unit normals, of either sign, of the least-squares planes through `patches[N, K, 3]`."""
    centred = patches - patches.mean(1, keepdims=True)
    return np.linalg.eigh(centred.mT @ centred)[1][:, :, 0]
