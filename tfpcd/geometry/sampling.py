"""Drawing points from a cloud, or from a mesh's surface."""

import numpy as np

from tfpcd.errors import UserError
from tfpcd.geometry.cloud import Mesh


def thinned(points: np.ndarray, count: int) -> np.ndarray:
    """At most `count` of the points, the same ones every time."""
    if len(points) <= count:
        return points
    return points[np.random.default_rng(0).choice(len(points), count, replace=False)]


def sample_surface(mesh: Mesh, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Independent points, uniform by area.

    Returns:
        `(count, 3)` float64 points, and the `(count,)` index of each one's face.

    Raises:
        UserError: If the mesh has no area, or a face has a corner that is not finite.
    """
    origin, first, second = _edges(mesh, slice(None))
    cumulative = np.cumsum(np.sqrt(np.square(_cross(first, second)).sum(0)))
    if len(cumulative) == 0 or cumulative[-1] == 0:
        raise UserError("the mesh has no surface area")
    if not np.isfinite(cumulative[-1]):
        raise UserError("the mesh has vertices that are not finite")
    pick, u, v = rng.random((3, count))
    # Sorted keys search several times faster; the shuffle restores a random order.
    faces = np.searchsorted(cumulative / cumulative[-1], np.sort(pick), side="right")
    rng.shuffle(faces)
    root = np.sqrt(u)
    points = (
        origin.take(faces, 1) + first.take(faces, 1) * (root - root * v) + second.take(faces, 1) * (root * v)
    )
    return np.ascontiguousarray(points.T), faces


def face_areas(mesh: Mesh) -> np.ndarray:
    """`(F,)` areas."""
    _, first, second = _edges(mesh, slice(None))
    return np.sqrt(np.square(_cross(first, second)).sum(0)) / 2


def area_vectors(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """`(F, 3)`: each face's normal times its area."""
    a, b, c = vertices.take(faces.T, 0)
    return np.cross(b - a, c - a) / 2


def face_normals(mesh: Mesh, faces: np.ndarray) -> np.ndarray:
    """`(len(faces), 3)` unit normals by the right-hand rule, of faces that have an area."""
    _, first, second = _edges(mesh, faces)
    normals = _cross(first, second)
    return np.ascontiguousarray((normals / np.linalg.norm(normals, axis=0)).T)


def _edges(mesh: Mesh, faces: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each face's first corner and the two edges that leave it, as `(3, F)` arrays."""
    axes = np.ascontiguousarray(mesh.vertices.T, dtype=np.float64)
    a, b, c = axes.take(mesh.faces[faces].T, 1).swapaxes(0, 1)
    return a, b - a, c - a


def _cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.array([a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]])
