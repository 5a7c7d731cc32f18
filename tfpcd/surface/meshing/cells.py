"""The cells as the mesher sees them, and how fine a grid each of them needs.

Shapes: S cells, K neighbours.
"""

from typing import NamedTuple

import numpy as np

from tfpcd.geometry.neighbours import Tree
from tfpcd.surface.meshing.triangles import dot

NEIGHBOURS = 6
# A mesh may stray from the surface by this share of the noise.
_SHARE_OF_NOISE = 0.35
# That tolerance stays between these two shares of the spacing.
_STRICTEST = 0.008
_LOOSEST = 0.025
# With more cells than this, a spacing is a small part of the whole, so the tolerance grows.
_FEW_CELLS = 10_000
# It grows by at most this factor.
_MOST_LEEWAY = 3.0
# The smallest leaf of the grid in a wall that is thinner than the spacing, in spacings.
_FINEST_IN_WALL = 0.37
# The smallest leaf elsewhere.
_FINEST = 0.75
# The largest leaf.
_COARSEST = 5.0
# A leaf of this many spacings gives about as many vertices as there are cells.
ONE_CELL = 1.5
# A chord of length c on a curvature k strays by c² k / 8. Fitting halves that, and a split quarters it.
_CHORD = 48
# The cosine under which two normals lie on the two sides of a wall.
_OPPOSED = -0.7
# A leaf is at most this share of the way to the next sheet, or the grid could step over the wall between.
_SHARE_OF_WALL = 0.65
# A cell of another sheet lies at least this many spacings higher or lower.
_OTHER_SHEET = 0.6
# The cosine between the two normals is then under this.
_FACING_AWAY = -0.3
_CHUNK = 8192


class Cells(NamedTuple):
    """`(S, 3)` feet and outward normals, and `(S,)` spacings and distances by which the mesh may stray."""

    feet: np.ndarray
    normals: np.ndarray
    spacing: np.ndarray
    tolerance: np.ndarray


def tolerance_for(spacing: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """`(S,)`: how far the mesh may stray from each of a scan's cells."""
    leeway = np.clip(np.sqrt(len(spacing) / _FEW_CELLS), 1, _MOST_LEEWAY)
    return leeway * np.clip(_SHARE_OF_NOISE * noise, _STRICTEST * spacing, _LOOSEST * spacing)


def leaf_sizes(cells: Cells, tree: Tree, shades: np.ndarray | None) -> np.ndarray:
    """`(S,)`: the largest leaf that follows the surface around each cell.

    Args:
        cells: The cells.
        tree: Their feet.
        shades: `(S,)` labels of their colours. Where those change, a leaf is about one spacing.
    """
    sizes, neighbours = [], []
    for start in range(0, len(cells.feet), _CHUNK):
        own = Cells(*(part[start : start + _CHUNK] for part in cells))
        distances, near = tree.nearest(own.feet)
        least_cosine = np.einsum("skd,sd->ks", cells.normals.take(near, 0), own.normals).min(0)
        widest_turn = np.sqrt(np.maximum(2 - 2 * least_cosine, 1e-12))
        curvature = widest_turn / np.maximum(distances[:, -1], own.spacing)
        finest = np.where(least_cosine < _OPPOSED, _FINEST_IN_WALL, _FINEST) * own.spacing
        size = np.clip(np.sqrt(_CHORD * own.tolerance / curvature), finest, _COARSEST * own.spacing)
        sizes.append(np.minimum(size, _SHARE_OF_WALL * _clearance(own, size, cells, tree)))
        neighbours.append(near.astype(np.int32))
    size = np.concatenate(sizes)
    near = np.concatenate(neighbours).T
    if shades is not None:
        patterned = (shades.take(near) != shades).any(0)
        size[patterned] = np.minimum(size, ONE_CELL * cells.spacing)[patterned]
    # A large leaf covers more cells than it asks, so each speaks for its neighbours too.
    return np.minimum(size, size.take(near).min(0) + cells.spacing)


def _clearance(own: Cells, reach: np.ndarray, cells: Cells, tree: Tree) -> np.ndarray:
    """The distance from some cells to another sheet before or behind them, if within twice `reach`."""
    clearance = np.full(len(reach), np.inf)
    for side in (1, -1):
        probes = own.feet + side * reach[:, None] * own.normals
        found = tree.nearest(probes, 1)[1][:, 0]
        height = side * dot(cells.feet.take(found, 0) - own.feet, own.normals)
        faces_away = dot(cells.normals.take(found, 0), own.normals) < _FACING_AWAY
        is_other = faces_away & (height > _OTHER_SHEET * own.spacing)
        clearance = np.where(is_other, np.minimum(clearance, height), clearance)
    return clearance
