"""Edges, borders and pieces of a triangle mesh, and ways to cut it that keep it manifold.

Shapes: V vertices, F faces, E edges.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from tfpcd.geometry.cloud import Mesh
from tfpcd.geometry.sampling import area_vectors


class Edges(NamedTuple):
    """A mesh's edges.

    Attributes:
        ends: `(E, 2)` vertices. An edge of the border runs as it does in its face.
        of_faces: `(F, 3)`, the edge from each corner to the next.
        on_border: `(E,)`, true for an edge with one face.
    """

    ends: np.ndarray
    of_faces: np.ndarray
    on_border: np.ndarray


def find_edges(mesh: Mesh) -> Edges:
    starts = mesh.faces.ravel()
    stops = np.roll(mesh.faces, -1, 1).ravel()
    keys = np.minimum(starts, stops).astype(np.int64) * len(mesh.vertices) + np.maximum(starts, stops)
    order = np.argsort(keys)
    is_first = np.diff(keys[order], prepend=-1) > 0
    of_faces = np.empty(len(keys), np.int32)
    of_faces[order] = np.cumsum(is_first) - 1
    first = order[is_first]
    return Edges(
        np.stack([starts[first], stops[first]], 1), of_faces.reshape(-1, 3), np.bincount(of_faces) == 1
    )


def adjacency(ends: np.ndarray, count: int) -> sparse.csr_array:
    """The symmetric `(count, count)` matrix with a one for each of `(E, 2)` edges."""
    return sparse.csr_array((np.ones(ends.size), (ends.ravel(), ends[:, ::-1].ravel())), (count, count))


def pieces(ends: np.ndarray, count: int) -> np.ndarray:
    """`(count,)`: the connected piece of each vertex, under `(E, 2)` edges."""
    graph = sparse.coo_array((np.ones(len(ends), bool), ends.T), (count, count))
    return connected_components(graph, directed=False)[1]


def incidence(mesh: Mesh) -> sparse.csc_array:
    """The `(V, F)` matrix that sums the values of each vertex's faces."""
    starts = np.arange(0, mesh.faces.size + 1, 3)
    shape = len(mesh.vertices), len(mesh.faces)
    return sparse.csc_array((np.ones(mesh.faces.size), mesh.faces.ravel(), starts), shape)


def vertex_normals(mesh: Mesh) -> np.ndarray:
    return unit(incidence(mesh) @ area_vectors(mesh.vertices, mesh.faces))


def ring_means(edges: Edges, count: int) -> sparse.csr_array:
    """The `(V, V)` matrix that averages each vertex's neighbours. On a border, only those along it count."""
    border = edges.ends[edges.on_border]
    inner = np.ones(count)
    inner[border] = 0
    ring = sparse.diags_array(inner) @ adjacency(edges.ends, count) + adjacency(border, count)
    return sparse.diags_array(1 / ring.sum(1)) @ ring


def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("nd,nd->n", a, b)


def length(vectors: np.ndarray) -> np.ndarray:
    """Never quite zero, so that it can divide."""
    return np.sqrt(np.maximum(dot(vectors, vectors), 1e-200))


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / length(vectors)[:, None]


def keep_faces(mesh: Mesh, kept: np.ndarray) -> Mesh:
    """The mesh of the `(F,)` kept faces, and of only the vertices that they use."""
    faces = mesh.faces[kept]
    used = np.zeros(len(mesh.vertices), bool)
    used[faces] = True
    return Mesh(mesh.vertices[used], (np.cumsum(used, dtype=np.int32) - 1)[faces])


# How a face is divided, by which of its edges are split. Places 0 to 2 are its corners, and 3 to 5 the new
# vertices on the edges that start there.
_DIVISIONS = {
    (True, False, False): [(0, 3, 2), (3, 1, 2)],
    (True, True, False): [(3, 1, 4), (0, 3, 4), (0, 4, 2)],
    (True, True, True): [(0, 3, 5), (3, 1, 4), (5, 4, 2), (3, 4, 5)],
}


def split_edges(mesh: Mesh, edges: Edges, chosen: np.ndarray, shares: np.ndarray | float = 0.5) -> Mesh:
    """Appends a vertex on each `(E,)` chosen edge, at a share of its length, and divides the faces."""
    starts, stops = mesh.vertices[edges.ends[chosen].T]
    vertices = np.concatenate([mesh.vertices, starts + (stops - starts) * np.reshape(shares, (-1, 1))])
    new = np.where(chosen, np.cumsum(chosen, dtype=np.int32) - 1 + len(mesh.vertices), -1)[edges.of_faces]
    touched = (new >= 0).any(1)
    faces = [mesh.faces[~touched]]
    corners = mesh.faces[touched]
    new = new[touched]
    for pattern, division in _DIVISIONS.items():
        for turn in range(1 if all(pattern) else 3):
            places = np.hstack([np.roll(corners, turn, 1), np.roll(new, turn, 1)])
            faces.append(places[((places[:, 3:] >= 0) == pattern).all(1)][:, division].reshape(-1, 3))
    return Mesh(vertices, np.concatenate(faces))


def clip(mesh: Mesh, edges: Edges, excess: np.ndarray, least_share: float) -> Mesh:
    """The part of the mesh where the `(V,)` values, interpolated along the edges, are not above zero.

    The cut leaves at least `least_share` of an edge on each side, so that it makes no slivers.
    """
    start, stop = excess[edges.ends.T]
    crossing = (start > 0) != (stop > 0)
    shares = np.clip(start[crossing] / (start - stop)[crossing], least_share, 1 - least_share)
    divided = split_edges(mesh, edges, crossing, shares)
    cut_off = np.append(excess > 0, np.zeros(len(shares), bool))
    return keep_faces(divided, ~cut_off[divided.faces].any(1))
