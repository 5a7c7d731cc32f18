"""Marching cubes over any set of cubes.

scikit-image marches only over a full grid, whose memory grows faster than the surface. So it is run once on
the 256 ways in which a cube's corners can be inside, and its triangles are used for every cube of that kind.

Shapes: L leaves, C cubes, T triangles of one cube.
"""

import functools

import numpy as np
from skimage.measure import marching_cubes

from tfpcd.geometry.cloud import Mesh
from tfpcd.geometry.ranges import join_ranges
from tfpcd.surface.meshing.octree import CORNERS

_KINDS = 256


def march(places: np.ndarray, heights: np.ndarray, cubes: np.ndarray) -> Mesh:
    """The surface between the negative and the positive `(L,)` heights at `(L, 3)` places.

    The `(C, 8)` cubes index both, in the order of `CORNERS`. A place may fill several corners of a cube.
    """
    kinds = np.packbits((heights < 0)[cubes], axis=1, bitorder="little")[:, 0].astype(np.int64)
    triangles, starts = _triangles_by_kind()
    rows, cube = join_ranges(starts[kinds], starts[kinds + 1])
    inner, outer = (cubes[cube[:, None], triangles[rows, :, end]] for end in range(2))

    # A vertex is named by the two places that it lies between.
    names = inner.astype(np.int64) * len(places) + outer
    names, faces = np.unique(names[(names != np.roll(names, 1, 1)).all(1)], return_inverse=True)
    inner, outer = np.divmod(names, len(places))
    shares = heights[inner] / (heights[inner] - heights[outer])
    return Mesh(places[inner] + shares[:, None] * (places[outer] - places[inner]), faces.reshape(-1, 3))


@functools.cache
def _triangles_by_kind() -> tuple[np.ndarray, np.ndarray]:
    """`(T, 3, 2)`: the inner and the outer corner of each triangle's vertices. And where each kind starts."""
    by_kind = [np.zeros((0, 3, 2), np.int8)] * _KINDS
    corner_at = np.empty((2, 2, 2), np.int8)
    corner_at[tuple(CORNERS.T)] = np.arange(8)
    for kind in range(1, _KINDS - 1):
        inside = (kind >> np.arange(8)) % 2 == 1
        vertices, faces, _, _ = marching_cubes(np.where(inside[corner_at], -1.0, 1.0), 0, method="lorensen")
        low, high = (corner_at[tuple(rounded(vertices).astype(int).T)] for rounded in (np.floor, np.ceil))
        by_kind[kind] = np.where(inside[low, None], np.stack([low, high], 1), np.stack([high, low], 1))[faces]
    return np.concatenate(by_kind), np.cumsum([0, *map(len, by_kind)])
