"""The surface of one part, from the pooled points of its good copies.

Shapes: M pooled points, C cells, N points of a copy. Lengths are in the frame of `unit_sized`.
"""

from functools import cached_property
from typing import Any

import numpy as np

from tfpcd.alignment.motions import move, rigid
from tfpcd.alignment.refining import refine
from tfpcd.alignment.targets import Contacts
from tfpcd.geometry.neighbours import Tree, spatial_order
from tfpcd.geometry.normals import plane_normals
from tfpcd.geometry.sampling import thinned
from tfpcd.surface.orientation import orient

# A cell is the plane through a patch of pooled points. The smallest size that is flat is chosen.
_PATCH_SIZES = (12, 32, 80)
# A size whose patches have a larger radius than this is never chosen.
_WIDEST_PATCH = 0.06
# A patch is flat if its thickness is under this share of its radius.
_FLAT = 0.15
_CELLS_A_PATCH, _MOST_CELLS = 6, 40_000
# Nothing is taken to be more exact than this, even where the good parts have no noise at all.
_LEAST_THICKNESS = 0.001
# Beside an edge, the nearest cell may lie on the other face. So a point may choose among a few.
_TRIED_CELLS = 4
_FIT_POINTS, _FIT_STEPS, _FIT_REACH = 1500, 16, 0.25


def unit_sized(points: np.ndarray) -> np.ndarray:
    """The `(4, 4)` matrix that centres the points, and puts nine in ten of them within a distance of 1."""
    centre = points.mean(0)
    size = np.quantile(np.linalg.norm(points - centre, axis=1), 0.9)
    matrix = np.eye(4)
    matrix[:3] = np.column_stack([np.eye(3), -centre]) / size
    return matrix


class Template:
    """Small discs, the cells, that cover a surface. Each knows how far the good points scatter about it.

    Args:
        pool: `(M, 3)` points in a random order.

    Attributes:
        thickness: `(C,)` root mean square heights. They are greater at edges, and where copies differ.
        noise: The usual thickness.
        area_a_point: The surface's area over M.
    """

    def __init__(self, pool: np.ndarray) -> None:
        self.pool = pool
        tree = Tree(pool[order := spatial_order(pool)], min(_PATCH_SIZES[-1], len(pool)))
        size = _patch_size(pool[:300], pool[order], tree)
        count = min(_CELLS_A_PATCH * len(pool) // size, _MOST_CELLS, len(pool))
        # Patches grow if the cells would otherwise leave gaps.
        size = min(max(size, _CELLS_A_PATCH * len(pool) // count), _PATCH_SIZES[-1], len(pool))
        seeds = pool[:count][spatial_order(pool[:count])]
        self._centres, self._normals, thickness, self._radii = _fit_discs(seeds, pool[order], tree, size)
        self.noise = max(float(np.median(thickness)), _LEAST_THICKNESS)
        self.thickness = np.maximum(thickness, self.noise)
        self.area_a_point = float(np.pi * np.median(self._radii) ** 2 / size)
        self._cells = Tree(self._centres, min(_TRIED_CELLS, count))

    def fit(self, points: np.ndarray, turn: np.ndarray) -> np.ndarray:
        """The `(4, 4)` turn, shift and scaling that lay a copy on it, from a rough `(3, 3)` `turn`."""
        start = rigid(turn, np.zeros(3)) @ unit_sized(points)
        some = move(thinned(points, _FIT_POINTS), start)
        return refine(some, self, np.eye(4)[None], _FIT_REACH, _FIT_STEPS, scaling=True).motions[0] @ start

    def contacts(self, points: np.ndarray, within: float = np.inf) -> Contacts:
        return self._contacts_with(points, self._cells.nearest(points, 1)[1][:, 0])

    def deviations(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each point's `(N,)` distance from the surface, as a length and in thicknesses.

        Both are negative behind the surface. Past the border of an open surface they are positive.
        """
        cells = self._cells.nearest(points)[1]
        contacts = self._contacts_with(points.repeat(cells.shape[1], 0), cells.ravel())
        gaps, heights = contacts.gaps.reshape(cells.shape), contacts.heights.reshape(cells.shape)
        signed = np.where(heights * self._outward[cells] < -gaps / 2, -gaps, gaps)
        distances = np.take_along_axis(signed, gaps.argmin(1, keepdims=True), 1)[:, 0]
        return distances, np.sign(distances) * (gaps / self.thickness[cells]).min(1)

    def project(self, points: np.ndarray) -> np.ndarray:
        """The points' `(N, 3)` feet on the surface."""
        contacts = self.contacts(points)
        return points - contacts.heights[:, None] * contacts.normals

    @cached_property
    def feet(self) -> Any:
        """A SciPy KD-tree of the pooled points' feet."""
        from scipy.spatial import KDTree

        order = spatial_order(self.pool)
        feet = np.empty_like(self.pool)
        feet[order] = self.project(self.pool[order])
        return KDTree(feet, balanced_tree=False, compact_nodes=False)

    @cached_property
    def _outward(self) -> np.ndarray:
        """`(C,)`: 1 where a cell's normal points out of the part, and otherwise -1."""
        spacing = np.maximum(self._radii, 1e-6) * np.sqrt(np.pi / _CELLS_A_PATCH)
        return np.sign(np.vecdot(orient(self._centres, self._normals, spacing**2, spacing), self._normals))

    def _contacts_with(self, points: np.ndarray, cells: np.ndarray) -> Contacts:
        offsets = points - self._centres.take(cells, 0)
        normals = self._normals.take(cells, 0)
        trust = (self.noise / self.thickness[cells]) ** 2
        return Contacts.with_discs(offsets, normals, self._radii[cells], trust)


def _fit_discs(seeds: np.ndarray, pool: np.ndarray, tree: Tree, size: int) -> tuple[np.ndarray, ...]:
    """The centre, normal, thickness and radius of the `size` pooled points nearest each seed."""
    distances, rows = tree.nearest(seeds, size)
    patches = pool.take(rows, 0)
    normals = plane_normals(patches)
    return patches.mean(1), normals, (patches @ normals[..., None])[..., 0].std(1), distances[:, -1]


def _patch_size(seeds: np.ndarray, pool: np.ndarray, tree: Tree) -> int:
    chosen = min(_PATCH_SIZES[0], len(pool))
    for size in (size for size in _PATCH_SIZES if size <= len(pool)):
        thickness, radius = map(np.median, _fit_discs(seeds, pool, tree, size)[2:])
        if radius > _WIDEST_PATCH:
            break
        chosen = size
        if thickness < _FLAT * radius:
            break
    return chosen
