"""Simple meshes that the generated shapes are assembled from. The y axis is up."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from tfpcd.geometry.cloud import Mesh

_ANGLES = np.linspace(0, 2 * np.pi, 24, endpoint=False)
_CIRCLE = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], 1)
_SQUARE = np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]])


def join(parts: Sequence[Mesh]) -> Mesh:
    """One mesh of all the parts."""
    starts = np.cumsum([0] + [len(part.vertices) for part in parts[:-1]])
    faces = [part.faces + start for part, start in zip(parts, starts, strict=True)]
    return Mesh(np.concatenate([part.vertices for part in parts]), np.concatenate(faces))


def loft(rings: np.ndarray) -> Mesh:
    """The skin over `(R, K, 3)` closed rings."""
    count, size = rings.shape[:2]
    here = np.arange((count - 1) * size)
    beside = here - here % size + (here + 1) % size
    faces = np.array([here, here + size, beside, beside, here + size, beside + size]).T.reshape(-1, 3)
    return Mesh(rings.reshape(-1, 3), faces)


def lathe(radii: ArrayLike, heights: ArrayLike) -> Mesh:
    """A profile turned about the y axis. A radius of 0 closes an end."""
    rings = np.zeros((np.size(radii), len(_CIRCLE), 3))
    rings[..., ::2] = np.reshape(radii, (-1, 1, 1)) * _CIRCLE
    rings[..., 1] = np.reshape(heights, (-1, 1))
    return loft(rings)


def disc(radius: float, bottom: float, top: float) -> Mesh:
    """A closed upright cylinder."""
    return lathe([0, radius, radius, 0], [bottom, bottom, top, top])


def slab(bottom: ArrayLike, top: ArrayLike, width: float, depth: float) -> Mesh:
    """A box `width` along x and `depth` along z, between the centres of its level bottom and top."""
    outline = np.zeros((4, 3))
    outline[:, ::2] = _SQUARE * [width / 2, depth / 2]
    return loft(np.array([bottom, bottom, top, top])[:, None] + np.multiply.outer([0, 1, 1, 0], outline))


def tube(path: ArrayLike, radius: float) -> Mesh:
    """A round pipe along `(R, 3)` points that lie in one plane with the y axis's direction."""
    points = np.asarray(path, dtype=np.float64)
    along = np.gradient(points, axis=0)
    along /= np.linalg.norm(along, axis=1, keepdims=True)
    reach = points[len(points) // 2] - points[0]
    heading = np.arctan2(reach[2], reach[0])
    across = np.array([-np.sin(heading), 0, np.cos(heading)])
    offsets = _CIRCLE[::3, :1] * across + _CIRCLE[::3, 1:] * np.cross(across, along)[:, None]
    return loft(points[:, None] + radius * offsets)


def placed(mesh: Mesh, offset: ArrayLike = 0, axes: Sequence[int] = (0, 1, 2), scale: ArrayLike = 1) -> Mesh:
    """The mesh with its axes reordered, then scaled, then moved. Its faces still point outward."""
    matrix = np.eye(3)[:, list(axes)] * np.asarray(scale)
    faces = mesh.faces if np.linalg.det(matrix) > 0 else mesh.faces[:, ::-1]
    return Mesh(mesh.vertices @ matrix + offset, faces)


def both_sides(mesh: Mesh) -> Mesh:
    """The mesh and its mirror image across x = 0."""
    return join([mesh, placed(mesh, scale=(-1, 1, 1))])
