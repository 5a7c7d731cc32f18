"""Moving a rough mesh onto the surface, and dividing its triangles where that bends.

Shapes: V vertices, E edges, F faces, Q queries.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tfpcd.geometry.cloud import Mesh
from tfpcd.geometry.sampling import area_vectors
from tfpcd.surface.meshing.triangles import (
    Edges,
    dot,
    find_edges,
    incidence,
    length,
    ring_means,
    split_edges,
    unit,
    vertex_normals,
)

_RELAXING_STEPS = (0.7, 0.7)
# A few steps towards the neighbours, then steps towards and away in turn, which do not shrink (Taubin 1995).
_FAIRING_STEPS = (0.6,) * 6 + (0.6, -0.62) * 10
# An edge is split if its middle strays by this many tolerances.
_SAG = 2.0
# An edge that is shorter than this many spacings is never split.
_SHORTEST = 0.3
# With a wanted length, an edge is split if it is this many times as long.
_TOO_LONG = 1.5
# A new vertex moves along its edge by at most this share of the edge's length.
_MOST_SLIDE = 0.3
# In all, it moves from the edge's middle by at most this share.
_MOST_LIFT = 0.6
# How strongly a vertex keeps its place, where one plane's pull is 1. It settles what the planes leave open.
_STIFFNESS = 0.02
# A face whose normal has a smaller cosine with the surface's has landed on another sheet, and has no say.
_LEAST_FACING = 0.3
_UNFOLDINGS = 3


class Target(NamedTuple):
    """What the surface says of `Q` queries.

    Attributes:
        points: `(Q, 3)`, where they belong.
        normals: `(Q, 3)`, of either sign.
        trust: `(Q,)`, from 1 on the scanned surface to 0 in a hole, where a query stays as it is.
        spacing: `(Q,)`, that of the nearest cell.
        tolerance: `(Q,)`, likewise.
    """

    points: np.ndarray
    normals: np.ndarray
    trust: np.ndarray
    spacing: np.ndarray
    tolerance: np.ndarray


Land = Callable[[np.ndarray], Target]


class _Draft:
    """A mesh with its edges, and the matrix that averages each vertex's neighbours."""

    def __init__(self, mesh: Mesh) -> None:
        self.mesh: Mesh = mesh
        self.edges: Edges = find_edges(mesh)
        self.ring: sparse.csr_array = ring_means(self.edges, len(mesh.vertices))

    def edge_vectors(self) -> np.ndarray:
        starts, stops = self.mesh.vertices.take(self.edges.ends.T, 0)
        return stops - starts

    def relax(self) -> None:
        """Evens the triangles out, by sliding the vertices along the mesh."""
        vertices = self.mesh.vertices
        normals = vertex_normals(self.mesh)
        for step in _RELAXING_STEPS:
            pull = self.ring @ vertices - vertices
            vertices = vertices + step * (pull - dot(pull, normals)[:, None] * normals)
        self.mesh = Mesh(vertices, self.mesh.faces)

    def fair(self, freedom: np.ndarray) -> None:
        """Smooths the mesh, at each vertex as much as its `(V,)` freedom from 0 to 1."""
        vertices = self.mesh.vertices.copy()
        free = np.flatnonzero(freedom)
        ring = self.ring[free]
        for step in _FAIRING_STEPS:
            vertices[free] += step * freedom[free, None] * (ring @ vertices - vertices[free])
        self.mesh = Mesh(vertices, self.mesh.faces)

    def move(self, places: np.ndarray) -> None:
        """Moves the vertices. Those that would fold a face over go to the middle of their neighbours."""
        faces = self.mesh.faces
        places = places.copy()
        suspects = np.arange(len(self.mesh.faces))
        facing = incidence(self.mesh).T @ vertex_normals(self.mesh)
        for _ in range(_UNFOLDINGS):
            is_folded = dot(area_vectors(places, faces[suspects]), facing[suspects]) <= 0
            folded = np.unique(faces[suspects[is_folded]])
            if not len(folded):
                break
            places[folded] = self.ring[folded] @ places
            suspects = np.flatnonzero(np.isin(faces, folded, kind="table").any(1))
        self.mesh = Mesh(places, self.mesh.faces)


def fit(mesh: Mesh, land: Land, edge_length: float | None) -> Mesh:
    """The mesh on the surface. Its triangles follow the bends, or have about the `edge_length`."""
    draft = _Draft(mesh)
    draft.relax()
    target = land(draft.mesh.vertices)
    draft.move(target.points)
    draft.fair(1 - target.trust)
    if edge_length is None:
        draft, _ = _divide(draft, target, _sagging(draft, target), land)
    else:
        for _ in range(int(np.log2(length(draft.edge_vectors()).max() / edge_length)) + 1):
            too_long = length(draft.edge_vectors()) > _TOO_LONG * edge_length
            draft, target = _divide(draft, target, too_long, land)
    draft.move(_where_planes_meet(draft.mesh, land))
    return draft.mesh


def _sagging(draft: _Draft, target: Target) -> np.ndarray:
    """`(E,)`: the edges whose middle lies too far from the arc that the normals at their ends describe."""
    vectors = draft.edge_vectors()
    start = draft.edges.ends[:, 0]
    first, second = vertex_normals(draft.mesh).take(draft.edges.ends.T, 0)
    sag = (np.abs(dot(first, vectors)) + np.abs(dot(second, vectors))) / 8
    return (sag > _SAG * target.tolerance[start]) & (length(vectors) > _SHORTEST * target.spacing[start])


def _divide(draft: _Draft, target: Target, chosen: np.ndarray, land: Land) -> tuple[_Draft, Target]:
    """Splits the `(E,)` chosen edges, but for those in holes. The `target` grows with the vertices."""
    chosen = chosen & (target.trust[draft.edges.ends.T] > 0).all(0)
    if not chosen.any():
        return draft, target
    old = draft.mesh.vertices
    divided = _Draft(split_edges(draft.mesh, draft.edges, chosen))
    first, second = vertex_normals(draft.mesh).take(draft.edges.ends[chosen].T, 0)
    lift = _towards_crease(draft.edge_vectors()[chosen], first, second)
    new = land(divided.mesh.vertices[len(old) :] + lift)
    divided.move(np.concatenate([old, new.points]))
    return divided, Target(*map(np.concatenate, zip(target, new, strict=True)))


def _towards_crease(vectors: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """From the middle of each edge to where the planes at its ends meet, which is where a sharp edge lies."""
    cosine = dot(first, second)
    diagonal = 1 + _STIFFNESS
    above_first = -dot(first, vectors) / 2
    above_second = dot(second, vectors) / 2
    along_first = (diagonal * above_first - cosine * above_second) / (diagonal**2 - cosine**2)
    along_second = (diagonal * above_second - cosine * above_first) / (diagonal**2 - cosine**2)
    lift = along_first[:, None] * first + along_second[:, None] * second
    slide = dot(lift, vectors) / length(vectors) ** 2
    lift += (slide.clip(-_MOST_SLIDE, _MOST_SLIDE) - slide)[:, None] * vectors
    return lift * np.minimum(1, _MOST_LIFT * length(vectors) / length(lift))[:, None]


def _where_planes_meet(mesh: Mesh, land: Land) -> np.ndarray:
    """For each vertex, the place nearest to the surface's planes at its faces (Ohtake and Belyaev 2002).

    That draws vertices into edges and corners, and lets a face straddle a bend, where it would cut across it.
    """
    corners = mesh.vertices.take(mesh.faces.T, 0)
    vectors = area_vectors(mesh.vertices, mesh.faces)
    target = land(corners.mean(0))
    total = incidence(mesh)
    areas = length(vectors)
    normals = target.normals
    weights = areas * target.trust * (np.abs(dot(unit(vectors), normals)) > _LEAST_FACING)
    weighted = weights[:, None] * normals
    stiffness = np.stack([total @ (weighted * normals[:, [axis]]) for axis in range(3)], 1)
    pull = total @ (weighted * dot(normals, target.points)[:, None])
    pull -= np.einsum("vde,ve->vd", stiffness, mesh.vertices)
    stiffness += _STIFFNESS * (total @ areas)[:, None, None] * np.eye(3)
    return mesh.vertices + np.linalg.solve(stiffness, pull[..., None])[..., 0]
