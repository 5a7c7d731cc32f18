"""Parting sheets that touch, and merging triangles that lie flat. The Manifold library does both."""

import numpy as np
from manifold3d import Manifold, Mesh64

from tfpcd.geometry.cloud import Mesh
from tfpcd.surface.meshing.triangles import find_edges, keep_faces, vertex_normals

# A lid stands this many tolerances off its border, so that it does not count as flat with the mesh.
_LID_DEPTH = 30


def mended(mesh: Mesh) -> Mesh:
    """A closed mesh with two faces at each edge, and one fan of them at each vertex."""
    return _mesh_of(Manifold(Mesh64(*_arrays(mesh))).to_mesh64())


def simplified(mesh: Mesh, tolerance: float, labels: np.ndarray) -> Mesh:
    """The mesh with fewer faces, within about `tolerance`. It stays manifold, and keeps its borders.

    Faces merge only if their `(F,)` labels, which are not negative, are equal. Manifold takes only closed
    meshes, so each border gets a lid with a label of its own.
    """
    order = np.argsort(labels, kind="stable")
    lid = labels.max() + 1
    closed = _with_lids(Mesh(mesh.vertices, mesh.faces[order]), _LID_DEPTH * tolerance)
    labels = np.append(labels[order], np.full(len(closed.faces) - len(order), lid))
    runs, starts = np.unique(labels, return_index=True)
    run_index = 3 * np.append(starts, len(labels)).astype(np.uint64)
    solid = Manifold(Mesh64(*_arrays(closed), run_index=run_index, run_original_id=runs.astype(np.uint32)))
    result = solid.simplify(tolerance).to_mesh64()
    labels = np.repeat(result.run_original_id, np.diff(result.run_index).astype(np.int64) // 3)
    return keep_faces(_mesh_of(result), labels != lid)


def _with_lids(mesh: Mesh, depth: float) -> Mesh:
    """Appends a skirt to each border, which stands on it at a right angle, and closes the skirt's hem."""
    edges = find_edges(mesh)
    starts, stops = edges.ends[edges.on_border].T
    if not len(starts):
        return mesh
    hem_of = np.empty(len(mesh.vertices), np.int64)
    hem_of[starts] = np.arange(len(starts))
    hem = mesh.vertices[starts] - depth * vertex_normals(mesh)[starts]
    below_starts, below_stops = len(mesh.vertices) + hem_of[starts], len(mesh.vertices) + hem_of[stops]
    skirt = [np.stack([stops, starts, below_starts], 1), np.stack([stops, below_starts, below_stops], 1)]
    faces = np.concatenate([mesh.faces, *skirt, len(mesh.vertices) + _ears(hem_of[stops])])
    return Mesh(np.concatenate([mesh.vertices, hem]), faces)


def _ears(following: np.ndarray) -> np.ndarray:
    """Faces that close loops, given the vertex `following` each. A fan would take quadratic time to merge."""
    rng = np.random.default_rng(0)
    following = following.copy()
    faces = []
    left = np.arange(len(following))
    lots = np.empty(len(following))
    while len(left := left[following[following[left]] != left]):
        # A vertex is cut off if it draws a higher lot than both its neighbours.
        lots[left] = rng.random(len(left))
        middle = following[left]
        after = following[middle]
        wins = lots[middle] > np.maximum(lots[left], lots[after])
        faces.append(np.stack([after, middle, left], 1)[wins])
        following[left[wins]] = after[wins]
        left = np.setdiff1d(left, middle[wins], assume_unique=True)
    return np.concatenate(faces)


def _arrays(mesh: Mesh) -> tuple[np.ndarray, np.ndarray]:
    return np.ascontiguousarray(mesh.vertices), np.ascontiguousarray(mesh.faces, np.uint64)


def _mesh_of(result: Mesh64) -> Mesh:
    return Mesh(np.array(result.vert_properties), np.array(result.tri_verts, np.int32))
