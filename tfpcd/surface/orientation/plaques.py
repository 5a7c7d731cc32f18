"""Merging the cells of a large scan where it is flat, so that far fewer need linking.

The cells in one box of a grid become a plaque if they lie on one smooth sheet. The others stay as they are.

Shapes: S cells, P plaques.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

# The side of a box, in usual spacings.
_BOX = 3.5
# The grid stands askew, so that no upright or level wall has its two sides in different boxes all along.
_ASKEW = Rotation.from_rotvec([0.5, 0.4, 0.3]).as_matrix()
# On one sheet, two normals have at least this cosine.
_PARALLEL = 0.9
# Two cells of one sheet differ in height by under this many spacings.
_LEVEL = 0.3
_BITS_AN_AXIS = 21


class Plaques(NamedTuple):
    """Neighbouring plaques lie together in memory.

    Attributes:
        cells: `(P,)`, the cell whose foot and normal stand for each.
        owners: `(S,)`, each cell's plaque.
        signs: `(S,)`, the sign that makes each cell's normal agree with its plaque's.
    """

    cells: np.ndarray
    owners: np.ndarray
    signs: np.ndarray


def find_plaques(feet: np.ndarray, normals: np.ndarray, spacing: np.ndarray) -> Plaques:
    """For cells whose usual spacing is 1."""
    # Keys wrap around only after seven million spacings.
    x, y, z = np.floor(_ASKEW @ feet.T / _BOX).astype(np.int64) % 2**_BITS_AN_AXIS
    keys = (x << 2 * _BITS_AN_AXIS) | (y << _BITS_AN_AXIS) | z
    order = np.argsort(keys)
    is_first = np.diff(keys[order], prepend=-1) > 0
    starts = np.flatnonzero(is_first)
    box = np.cumsum(is_first) - 1

    feet, normals = feet.take(order, 0), normals.take(order, 0)
    first_normals = normals.take(starts[box], 0)
    cosines = np.einsum("sd,sd->s", normals, first_normals)
    signs = np.where(cosines < 0, np.float32(-1), np.float32(1))
    # Along the mean of their normals, two points of a sphere have the same height.
    heights = (
        np.einsum("sd,sd->s", feet - feet.take(starts[box], 0), signs[:, None] * normals + first_normals) / 2
    )
    on_sheet = (np.abs(cosines) > _PARALLEL) & (np.abs(heights) < _LEVEL * spacing[order])
    merged = np.logical_and.reduceat(on_sheet, starts)[box]

    stands = is_first | ~merged
    plaques = Plaques(order[stands], np.empty(len(order), np.int64), np.empty(len(order), np.float32))
    plaques.owners[order] = np.cumsum(stands) - 1
    plaques.signs[order] = np.where(merged, signs, 1)
    return plaques
