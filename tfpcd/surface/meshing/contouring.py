"""From oriented cells to a closed mesh that passes near them.

The cells give the signed distance near the surface. Where they are unsure or far away, it is filled in
smoothly, as in Davis et al. 2002. So every leaf of an octree has a side, and their border is closed.

Shapes: N nodes, L leaves.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg

from tfpcd.errors import UserError
from tfpcd.geometry.cloud import Mesh
from tfpcd.surface.meshing.cells import ONE_CELL
from tfpcd.surface.meshing.field import Field
from tfpcd.surface.meshing.hull import beyond_hull
from tfpcd.surface.meshing.marching import march
from tfpcd.surface.meshing.octree import DEEPEST, Octree, grow_octree

# The root is at least this many times as wide as the scan, which leaves room to close an open one.
_ROOM = 1.5
_HALF_DIAGONAL = 3**0.5 / 2
# A small node is split if the surface passes within this share of its size.
_NEAR = 0.75
# A node may hold a border if it lies this many spacings beside the cells.
_AT_BORDER = 1.0
# A leaf that is this sure keeps its height. The less sure a leaf is, the more it leans on its neighbours.
_SURE = 0.9
# A leaf that is less sure than this counts as filled in.
_UNSURE = 0.1
_ITERATIONS = 60
# A snug surface may pass the hull by this many leaves.
_PADDING = 0.5
# The hull reaches this many leaves behind the cells.
_BACK = 1.5
# No vertex comes nearer to a leaf's centre than about this share of its size, so no triangle is without area.
_LEAST_HEIGHT = 0.03


def contour(field: Field, usual_leaf: float, snug: bool) -> Mesh:
    """The field's closed surface, on a grid whose leaves are `usual_leaf` times a power of two.

    If `snug`, what closes an open scan stays within its convex hull.
    """
    low, high = field.feet.min(0), field.feet.max(0)
    width = _ROOM * ((high - low).max() + 4 * field.widest_spacing)
    depth = np.ceil(np.log2(width / usual_leaf))
    if depth > DEEPEST:
        limit = 2**DEEPEST / _ROOM
        raise UserError(
            f"It is over {limit:,.0f} triangles wide. Cut it into parts, or give a larger spacing."
        )
    side = usual_leaf * 2**depth
    origin = (low + high - side) / 2
    octree = grow_octree(lambda centres, size: _measure(field, origin + side * centres, side * size))
    heights = _filled(octree)
    centres = origin + side * octree.centres
    if snug:
        heights = _within_hull(heights, octree.values[:, 1], centres, side * octree.sizes, field, usual_leaf)
    heights = np.copysign(np.maximum(np.abs(heights), _LEAST_HEIGHT), heights) * octree.sizes
    return march(centres, heights, octree.cubes)


def _measure(field: Field, centres: np.ndarray, size: float) -> tuple[np.ndarray, np.ndarray]:
    """Which of the nodes to split, and their `(N, 2)` heights, as a share of their size, and sureness."""
    reading = field.read(centres)
    near_cells = reading.gap < _HALF_DIAGONAL * size + reading.spacing
    # Only a small node is so well described by its nearest cells that its height can rule the surface out.
    crossed = (np.abs(reading.height) < _NEAR * size) | (size > 2 * reading.spacing)
    at_border = (reading.beside > _AT_BORDER) & (size > ONE_CELL * reading.spacing)
    split = near_cells & crossed & ((size > reading.leaf_size) | at_border)
    return split, np.column_stack([np.clip(reading.height / size, -1, 1), reading.sureness])


def _filled(octree: Octree) -> np.ndarray:
    """The `(L,)` heights, each unsure one being the mean of its neighbours'. The root's hull is outside."""
    heights, sureness = octree.values.T.astype(np.float64)
    hull = octree.on_hull()
    heights[hull], sureness[hull] = 1, 1
    first, second = octree.neighbours()
    free = np.flatnonzero(sureness < _SURE)
    touching = sparse.csr_array((np.ones(len(first)), (first, second)), (len(heights),) * 2)
    touching = (touching + touching.T)[free]
    hold = np.square(sureness[free] / (1 - sureness[free]))
    diagonal = touching.sum(1) + hold
    system = sparse.diags_array(diagonal) - touching[:, free]
    pull = hold * heights[free] + touching @ np.where(sureness < _SURE, 0, heights)
    heights[free] = cg(system, pull, rtol=1e-4, maxiter=_ITERATIONS, M=sparse.diags_array(1 / diagonal))[0]
    return heights


def _within_hull(
    heights: np.ndarray,
    sureness: np.ndarray,
    centres: np.ndarray,
    sizes: np.ndarray,
    field: Field,
    leaf: float,
) -> np.ndarray:
    """The `(L,)` heights with all that lies beyond the scan's convex hull as outside."""
    # A flat scan gets a back, far enough behind it for a layer of leaves to lie between the two.
    backs = field.feet - _BACK * np.maximum(field.leaf_sizes, leaf)[:, None] * field.normals
    beyond = (beyond_hull(centres, np.concatenate([field.feet, backs])) - _PADDING * leaf) / sizes
    # Where the hull cuts through what was filled in, the leaves on both sides measure to it.
    is_cut = (heights < 0) & (beyond > -_BACK) & (sureness < _UNSURE)
    return np.where(is_cut, beyond, np.maximum(heights, beyond))
