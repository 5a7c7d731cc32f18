"""How far places lie outside a scan's convex hull.

The exact hull of a round scan has as many faces as the scan has points. So the hull of a few outermost points
gives the planes' directions, and each plane is then pushed out until it has all the points behind it.
"""

import numpy as np
from scipy.spatial import ConvexHull

from tfpcd.surface.meshing.triangles import unit

_DIRECTIONS = 128
# The outermost points are pushed out by this share of the scan's size, so that they never lie in one plane.
_THICKNESS = 1e-3
_CHUNK = 4096


def beyond_hull(places: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The `(Q,)` signed distances of `(Q, 3)` places from a hull around `(N, 3)` points."""
    directions = unit(np.random.default_rng(0).normal(size=(_DIRECTIONS, 3)))
    outermost = points[[np.argmax(points @ direction) for direction in directions]]
    thickness = _THICKNESS * np.ptp(outermost, axis=0).max()
    normals = ConvexHull(outermost + thickness * directions).equations[:, :3]
    offsets = np.max([(part @ normals.T).max(0) for part in _chunks(points)], 0)
    return np.concatenate([(part @ normals.T - offsets).max(1) for part in _chunks(places)])


def _chunks(points: np.ndarray) -> list[np.ndarray]:
    return np.array_split(points, len(points) // _CHUNK + 1)
