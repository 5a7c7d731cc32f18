"""What points are fitted to: a mesh, or the surface that a cloud stands for."""

from typing import NamedTuple, Protocol

import numpy as np

from tfpcd.geometry.closest import MeshIndex
from tfpcd.geometry.cloud import Mesh
from tfpcd.geometry.neighbours import Tree
from tfpcd.geometry.normals import plane_normals
from tfpcd.geometry.sampling import face_normals

_PATCH = 10
# In the unit frame, a disc whose points scatter less than this about its plane is fully trusted.
_SMOOTH = 1e-3
# Below this distance in the unit frame, the direction from a mesh to a point is rounding error.
_TOUCHING = 1e-9


class Contacts(NamedTuple):
    """How each of N points lies to a target.

    Attributes:
        normals: `(N, 3)`, of the plane that touches the target nearest the point.
        heights: `(N,)`, of the point over that plane.
        gaps: `(N,)` distances to the target. Beyond its border they are greater than the heights.
        trust: `(N,)`, from 0 to 1. It is low where the target is no smooth surface, as in foliage.
    """

    normals: np.ndarray
    heights: np.ndarray
    gaps: np.ndarray
    trust: np.ndarray

    @classmethod
    def with_discs(
        cls, offsets: np.ndarray, normals: np.ndarray, radii: np.ndarray, trust: np.ndarray
    ) -> "Contacts":
        """Of points at `offsets[N, 3]` from the centres of discs."""
        heights = np.einsum("nd,nd->n", offsets, normals)
        sideways = np.sqrt((np.einsum("nd,nd->n", offsets, offsets) - heights**2).clip(0))
        past_rim = (sideways - radii).clip(0)
        return cls(normals, heights, np.sqrt(heights**2 + past_rim**2), trust)

    @property
    def is_over(self) -> np.ndarray:
        """Whether each point lies straight over the target, rather than past its border."""
        return self.gaps <= np.abs(self.heights) + _TOUCHING


class Target(Protocol):
    def contacts(self, points: np.ndarray, within: float) -> Contacts:
        """Of a point that is not `within` that distance, only this is right: that its gap is no smaller."""


class MeshTarget:
    """A mesh, with exact distances."""

    def __init__(self, mesh: Mesh) -> None:
        self._index = MeshIndex(mesh)
        with np.errstate(invalid="ignore"):
            self._normals = np.nan_to_num(face_normals(mesh, np.arange(len(mesh.faces))))

    def contacts(self, points: np.ndarray, within: float) -> Contacts:
        closest, faces = self._index.closest(points, within)
        offsets = points - closest
        gaps = np.linalg.norm(offsets, axis=1, keepdims=True)
        normals = np.where(gaps > _TOUCHING, offsets / np.maximum(gaps, _TOUCHING), self._normals[faces])
        return Contacts(normals, np.vecdot(offsets, normals), gaps[:, 0], np.ones(len(points)))


class CloudTarget:
    """Distinct points, each taken as a small disc in the plane of its neighbours.

    A disc is fitted when it is first met, so a cloud of millions costs little more than its KD-tree.
    """

    def __init__(self, points: np.ndarray) -> None:
        self._points = points
        self._tree = Tree(points, min(_PATCH, len(points)))
        self._normals = np.empty_like(points)
        self._radii = np.full(len(points), np.nan)
        self._roughness = np.empty(len(points))
        some = np.arange(0, len(points), len(points) // 1000 + 1)
        self._fit_discs(some)
        self._wide_radius = float(np.quantile(self._radii[some], 0.95))
        self._low_roughness = max(float(np.quantile(self._roughness[some], 0.25)), _SMOOTH)

    def contacts(self, points: np.ndarray, within: float) -> Contacts:
        rows = self._tree.nearest(points, 1, within + self._wide_radius)[1][:, 0]
        self._fit_discs(np.unique(rows[np.isnan(self._radii[rows])]))
        offsets = points - self._points.take(rows, 0)
        normals = self._normals.take(rows, 0)
        trust = 1 / np.maximum(self._roughness[rows] / self._low_roughness, 1) ** 2
        return Contacts.with_discs(offsets, normals, self._radii[rows], trust)

    def _fit_discs(self, rows: np.ndarray) -> None:
        if len(rows):
            distances, neighbours = self._tree.nearest(self._points[rows])
            patches = self._points[neighbours]
            self._normals[rows] = normals = plane_normals(patches)
            self._roughness[rows] = np.vecdot(patches, normals[:, None]).std(1)
            self._radii[rows] = distances.mean(1)
