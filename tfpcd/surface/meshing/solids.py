"""Parting sheets that touch, and merging triangles that lie flat. The Manifold library does both."""

import numpy as np
from manifold3d import Manifold, Mesh64

from tfpcd.geometry.cloud import Mesh
from tfpcd.surface.meshing.triangles import find_edges, keep_faces, pieces

# The direction in which a lid rises. No usual border runs along it, which would give faces without area.
_ASKEW = np.array([0.41, 0.53, 0.74])


def mended(mesh: Mesh) -> Mesh:
    """A closed mesh with two faces at each edge, and one fan of them at each vertex."""
    return _mesh_of(Manifold(Mesh64(*_arrays(mesh))).to_mesh64())


def simplified(mesh: Mesh, tolerance: float, labels: np.ndarray) -> Mesh:
    """The mesh with fewer faces, within about `tolerance`. It stays manifold, and keeps its borders.

    Faces merge only if their `(F,)` labels, which are not negative, are equal. Manifold takes only closed
    meshes, so each border gets a lid with a label of its own.
    """
    order, lid = np.argsort(labels, kind="stable"), labels.max() + 1
    closed = _with_lids(Mesh(mesh.vertices, mesh.faces[order]))
    labels = np.append(labels[order], np.full(len(closed.faces) - len(order), lid))
    runs, starts = np.unique(labels, return_index=True)
    run_index = 3 * np.append(starts, len(labels)).astype(np.uint64)
    solid = Manifold(Mesh64(*_arrays(closed), run_index=run_index, run_original_id=runs.astype(np.uint32)))
    result = solid.simplify(tolerance).to_mesh64()
    labels = np.repeat(result.run_original_id, np.diff(result.run_index).astype(np.int64) // 3)
    return keep_faces(_mesh_of(result), labels != lid)


def _with_lids(mesh: Mesh) -> Mesh:
    """Appends a fan of faces to each border."""
    edges = find_edges(mesh)
    border = edges.ends[edges.on_border]
    if not len(border):
        return mesh
    piece = pieces(border, len(mesh.vertices))[border[:, 0]]
    _, firsts, loops = np.unique(piece, return_index=True, return_inverse=True)
    tips = mesh.vertices[border[firsts, 0]] + np.ptp(mesh.vertices, axis=0).max() * _ASKEW
    lids = np.column_stack([border[:, ::-1], len(mesh.vertices) + loops])
    return Mesh(np.concatenate([mesh.vertices, tips]), np.concatenate([mesh.faces, lids]))


def _arrays(mesh: Mesh) -> tuple[np.ndarray, np.ndarray]:
    return np.ascontiguousarray(mesh.vertices), np.ascontiguousarray(mesh.faces, np.uint64)


def _mesh_of(result: Mesh64) -> Mesh:
    return Mesh(np.array(result.vert_properties), np.array(result.tri_verts, np.int32))
