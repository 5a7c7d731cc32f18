"""Which side of a mesh a point is on.

The side is read from the angle-weighted normal at the closest point (Bærentzen and Aanæs 2005, "Signed
distance computation using the angle weighted pseudonormal"). Unlike a face's own normal, it is right where
that point lies on a sharp edge or corner. Unlike counting a ray's crossings, it works for open meshes.
"""

import numpy as np

from tfpcd.geometry.closest import closest_on_mesh
from tfpcd.geometry.cloud import Mesh
from tfpcd.geometry.neighbours import distinct
from tfpcd.geometry.sampling import area_vectors

# A closest point with a smaller barycentric weight for a corner lies on the edge opposite that corner.
_ON_EDGE = 1e-7


def signed_distances(points: np.ndarray, mesh: Mesh) -> np.ndarray:
    """The exact `(N,)` distance from each of `points[N, 3]` to the mesh, negative behind its surface.

    The front of a closed mesh is its outside. That of an open one is the side that most of it faces.
    """
    mesh = _welded(mesh)
    # Map coordinates would leave too few digits to tell whether a point lies on an edge.
    origin = mesh.vertices[mesh.faces[0, 0]] if len(mesh.faces) else 0
    mesh = Mesh(mesh.vertices - origin, mesh.faces)
    points = points - origin
    closest, faces = closest_on_mesh(mesh, points)
    offsets = points - closest
    distances = np.linalg.norm(offsets, axis=1)
    behind = np.vecdot(offsets, _pseudonormals(_wound_outward(mesh), closest, faces)) < 0
    return np.where(behind, -distances, distances)


def _welded(mesh: Mesh) -> Mesh:
    """The mesh with equal vertices joined, as an STL's are not, and without faces that then collapse."""
    rows, place = distinct(mesh.vertices)
    faces = place[mesh.faces]
    return Mesh(mesh.vertices[rows], faces[(faces != np.roll(faces, 1, axis=1)).all(1)])


def _edges(mesh: Mesh) -> tuple[np.ndarray, np.ndarray]:
    """For the edge opposite each corner, `(F, 3)`: its number, and whether it runs to a higher vertex."""
    start, end = np.roll(mesh.faces, -1, axis=1), np.roll(mesh.faces, -2, axis=1)
    keys = np.minimum(start, end) * len(mesh.vertices) + np.maximum(start, end)
    return np.unique(keys, return_inverse=True)[1], start < end


def _wound_outward(mesh: Mesh) -> Mesh:
    """Turns faces over until each agrees with most of its sheet, and a closed mesh has a positive volume."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    count = len(mesh.faces)
    areas = area_vectors(mesh.vertices, mesh.faces)
    edges, rises = (array.ravel() for array in _edges(mesh))
    uses = np.bincount(edges)
    by_edge = np.argsort(edges)
    first, second = by_edge[uses[edges[by_edge]] == 2].reshape(-1, 2).T

    # Node f is face f as it stands, and node f + count is the same face turned over. Two faces agree if they
    # run along their edge in opposite directions. Linking the nodes that agree gives each sheet's two sides.
    partner = second // 3 + count * (rises[first] == rises[second])
    starts = np.concatenate([first // 3, first // 3 + count])
    ends = np.concatenate([partner, (partner + count) % (2 * count)])
    links = coo_array((np.ones(len(starts), bool), (starts, ends)), shape=(2 * count, 2 * count))
    side_count, sides = connected_components(links, directed=False)
    standing, turned = sides.reshape(2, count)
    support = np.bincount(standing, np.linalg.norm(areas, axis=1), side_count)
    is_tie = support[turned] == support[standing]
    turn = np.where(is_tie, turned < standing, support[turned] > support[standing])

    volumes = np.vecdot(areas, mesh.vertices[mesh.faces[:, 0]]) / 3
    is_closed = uses.min() > 1
    if is_closed and np.where(turn, -volumes, volumes).sum() < 0:
        turn = ~turn
    return Mesh(mesh.vertices, np.where(turn[:, None], mesh.faces[:, ::-1], mesh.faces))


def _pseudonormals(mesh: Mesh, points: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """The normal of the face, edge or vertex that each of the mesh's own `points` lies on, at any length."""
    areas = area_vectors(mesh.vertices, mesh.faces)
    sizes = np.linalg.norm(areas, axis=1, keepdims=True)
    face_normals = areas / np.where(sizes > 0, sizes, 1)
    corners = mesh.vertices[mesh.faces]
    to_next = np.roll(corners, -1, axis=1) - corners
    to_previous = np.roll(corners, 1, axis=1) - corners
    angles = np.arctan2(2 * sizes, np.vecdot(to_next, to_previous))
    edges = _edges(mesh)[0]
    vertex_normals = _sums(mesh.faces, angles[..., None] * face_normals[:, None])
    edge_normals = _sums(edges, np.repeat(face_normals[:, None], 3, axis=1))

    # A corner's barycentric weight grows from 0 on the opposite edge, in the direction `inward`.
    inward = np.cross(face_normals[:, None], to_previous - to_next)
    on_opposite_edge = np.vecdot(inward, corners + to_next)
    twice_areas = np.einsum("ncd,nd->nc", inward[faces], points) - on_opposite_edge[faces]
    on_edge = twice_areas <= 2 * _ON_EDGE * sizes[faces]

    normals = face_normals[faces]
    edges_touched = on_edge.sum(1)
    rows = np.flatnonzero(edges_touched == 1)
    normals[rows] = edge_normals[edges[faces[rows], on_edge[rows].argmax(1)]]
    rows = np.flatnonzero(edges_touched > 1)
    nearest_corner = np.square(corners[faces[rows]] - points[rows, None]).sum(2).argmin(1)
    normals[rows] = vertex_normals[mesh.faces[faces[rows], nearest_corner]]
    return normals


def _sums(owners: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Adds up `vectors[F, 3, 3]` by their `owners[F, 3]`."""
    return np.column_stack([np.bincount(owners.ravel(), axis) for axis in vectors.reshape(-1, 3).T])
