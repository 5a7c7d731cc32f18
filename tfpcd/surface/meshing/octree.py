"""An octree around a surface, and the grid of cubes that joins its leaves' centres.

Marching cubes over that dual grid has no cracks where leaves of different sizes meet (Schaefer and Warren
2004). A node is named by the Morton code of its lowest corner, so the leaves in order of their codes tile
space, and the leaf that holds a place is found by a binary search.

Shapes: N nodes, L leaves, C cubes.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

# Three coordinates of up to 2**20 fit in one int64.
DEEPEST = 20
# The corners of a cube, in the order that marching cubes takes them.
CORNERS = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]])
_X_BITS = 0x1249249249249249
_CHUNK = 1 << 16


class Octree(NamedTuple):
    """The leaves, in the units of the root cube, which spans 0 to 1.

    Attributes:
        centres: `(L, 3)`.
        sizes: `(L,)`.
        values: `(L, D)`, what was measured at the centres.
        cubes: `(C, 8)`, the leaves around each inner corner. A large leaf fills several of a cube's places.
    """

    centres: np.ndarray
    sizes: np.ndarray
    values: np.ndarray
    cubes: np.ndarray

    def on_hull(self) -> np.ndarray:
        """`(L,)`: the leaves that touch the root's faces."""
        return np.abs(self.centres - 0.5).max(1) + self.sizes > 0.5

    def neighbours(self) -> tuple[np.ndarray, np.ndarray]:
        """The pairs of leaves that share a face. Each face has one highest corner, and so one cube."""
        first = np.repeat(self.cubes[:, 0], 3)
        second = self.cubes[:, [1, 3, 4]].ravel()
        return first[first != second], second[first != second]


def grow_octree(measure: Callable[[np.ndarray, float], tuple[np.ndarray, np.ndarray]]) -> Octree:
    """Splits nodes for as long as `measure` asks.

    Args:
        measure: Takes `(N, 3)` centres and their nodes' size. Gives `(N,)` booleans that ask for a split,
            and `(N, D)` values.
    """
    parents = np.zeros((1, 3), np.int32)
    leaves = []
    corner_codes = []
    for depth in range(1, DEEPEST + 1):
        width = 1 << (DEEPEST - depth)
        size = 0.5**depth
        corner_codes.append(_inner_corners(parents, width))
        nodes = (parents[:, None] + (width * CORNERS).astype(np.int32)).reshape(-1, 3)
        centres = (nodes + width / 2) / (1 << DEEPEST)
        split, values = measure(centres, size)
        stay = ~split | (depth == DEEPEST)
        x, y, z = _spread(nodes[stay].T)
        leaves.append((x | y << 1 | z << 2, centres[stay], np.full(len(x), size), values[stay]))
        parents = nodes[~stay]
        if not len(parents):
            break
    codes, *columns = map(np.concatenate, zip(*leaves, strict=True))
    order = np.argsort(codes)
    centres, sizes, values = (column.take(order, 0) for column in columns)
    return Octree(centres, sizes, values, _cubes(codes[order], _distinct(np.concatenate(corner_codes))))


def _spread(numbers: np.ndarray) -> np.ndarray:
    """Puts two zeros between the bits of each number."""
    bits = numbers.astype(np.int64)
    masks = {
        32: 0x1F00000000FFFF,
        16: 0x1F0000FF0000FF,
        8: 0x100F00F00F00F00F,
        4: 0x10C30C30C30C30C3,
        2: _X_BITS,
    }
    for shift, mask in masks.items():
        bits = (bits | bits << shift) & mask
    return bits


def _distinct(codes: np.ndarray) -> np.ndarray:
    codes = np.sort(codes)  # Several times faster than `np.unique`, which hashes.
    return codes[np.diff(codes, prepend=-1) > 0]


def _inner_corners(parents: np.ndarray, width: int) -> np.ndarray:
    """The codes of the corners of the parents' children, but for those on the root's faces."""
    steps = parents.T[:, :, None] + width * np.arange(3)
    x, y, z = np.where((steps > 0) & (steps < 1 << DEEPEST), _spread(steps), -1)
    codes = x[:, :, None, None] | y[:, None, :, None] << 1 | z[:, None, None, :] << 2
    return _distinct(codes[codes >= 0])


def _cubes(leaf_codes: np.ndarray, corner_codes: np.ndarray) -> np.ndarray:
    cubes = np.empty((len(corner_codes), 8), np.int32)
    for start in range(0, len(cubes), _CHUNK):
        codes = corner_codes[start : start + _CHUNK]
        # For each axis, the spread coordinate just below the corner, and that just above it.
        masks = (_X_BITS << axis for axis in range(3))
        x, y, z = ((((codes & mask) - 1) & mask, codes & mask) for mask in masks)
        for place, (i, j, k) in enumerate(CORNERS):
            cubes[start : start + _CHUNK, place] = (
                np.searchsorted(leaf_codes, x[i] | y[j] | z[k], "right") - 1
            )
    return cubes
