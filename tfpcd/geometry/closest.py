"""The exact closest points on a mesh.

A KD-tree of points on the surface gives each query a first face. A tree of bounding boxes then finds every
face that could be closer (Ericson 2005, Real-Time Collision Detection, chapter 6), for many queries at a
time. The libraries that do this either hold GPL code or have no wheels for Linux on arm64.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tfpcd.geometry.cloud import Mesh, finite_points
from tfpcd.geometry.neighbours import Tree, spatial_order
from tfpcd.geometry.sampling import sample_surface
from tfpcd.geometry.triangles import Triangles, dot

# Pairs of a query and a box that are tested together. This many stay in the CPU's cache.
_BATCH = 4096
_CHILDREN = 4
# Points spread by area, so that the first guess does not overlook a large face among small ones.
_LANDMARKS = 4096


class Closest(NamedTuple):
    """The `(N, 3)` closest `points` on a mesh, and the `(N,)` `faces` that they lie on."""

    points: np.ndarray
    faces: np.ndarray


def closest_on_mesh(mesh: Mesh, points: np.ndarray) -> Closest:
    """The exact closest point of the mesh to each of `points[N, 3]`, and its face.

    Raises:
        UserError: If the mesh has no area, or a coordinate is not finite.
    """
    return MeshIndex(mesh).closest(points)


class MeshIndex:
    """An index of a mesh's faces, for asking about closest points more than once."""

    def __init__(self, mesh: Mesh) -> None:
        samples, sampled_faces = sample_surface(mesh, _LANDMARKS, np.random.default_rng(0))
        # Map coordinates keep their digits when they are measured from a point of the mesh.
        self._origin = mesh.vertices[mesh.faces[0, 0]]
        corners = np.ascontiguousarray((mesh.vertices[mesh.faces] - self._origin).transpose(1, 2, 0))
        self._triangles = Triangles(corners)
        self._boxes = _BoxTree(corners.min(0), corners.max(0))
        self._landmarks = Tree(np.concatenate([corners.mean(0).T, samples - self._origin]))
        self._landmark_faces = np.concatenate([np.arange(len(mesh.faces)), sampled_faces])

    def closest(self, points: np.ndarray, within: float = np.inf) -> Closest:
        """See `closest_on_mesh`. A point that is not `within` that distance gets any face, quickly."""
        points = finite_points(points, "points")
        found = Closest(np.empty_like(points), np.empty(len(points), np.int64))
        order = spatial_order(points) if len(points) > _BATCH else np.arange(len(points))
        for start in range(0, len(points), _BATCH):
            rows = order[start : start + _BATCH]
            queries = np.ascontiguousarray((points.take(rows, 0) - self._origin).T)
            faces = self._closest_faces(queries, within)
            found.points[rows] = self._triangles.closest(queries, faces).T + self._origin
            found.faces[rows] = faces
        return found

    def _closest_faces(self, queries: np.ndarray, within: float) -> np.ndarray:
        best_faces = self._landmark_faces[self._landmarks.nearest(queries.T, within=within)[1][:, 0]]
        best_squares = np.minimum(self._squared_distances(queries, best_faces), within**2)
        for rows, faces in self._boxes.candidates(queries, best_squares):
            squares = self._squared_distances(queries.take(rows, 1), faces)
            np.minimum.at(best_squares, rows, squares)
            winners = np.flatnonzero(squares == best_squares[rows])
            best_faces[rows[winners]] = faces[winners]
        return best_faces

    def _squared_distances(self, queries: np.ndarray, faces: np.ndarray) -> np.ndarray:
        offsets = queries - self._triangles.closest(queries, faces)
        return dot(offsets, offsets)


class _BoxTree:
    """A balanced tree over boxes whose corners are `low[3, F]` and `high[3, F]`."""

    def __init__(self, low: np.ndarray, high: np.ndarray) -> None:
        self._leaves = _balanced_order(low + high)
        # Leaves that only fill the tree up have empty boxes, which are infinitely far from any point.
        filler = self._leaves >= low.shape[1]
        low = np.where(filler, np.inf, low.take(self._leaves, 1, mode="wrap"))
        high = np.where(filler, -np.inf, high.take(self._leaves, 1, mode="wrap"))
        # From the root down, each level has the corners of its nodes' children: `[3, children, nodes]`.
        self._levels: list[tuple[np.ndarray, np.ndarray]] = []
        while low.shape[1] > 1:
            children = min(_CHILDREN, low.shape[1])
            low, high = (np.ascontiguousarray(side.reshape(3, -1, children).mT) for side in (low, high))
            self._levels.insert(0, (low, high))
            low, high = low.min(1), high.max(1)

    def candidates(self, queries: np.ndarray, bounds: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Batches of rows of `queries[3, N]`, each with a box at a squared distance under `bounds[row]`.

        The caller may lower `bounds` between batches, and later batches are then smaller.
        """
        pending = [(0, np.arange(len(bounds)), np.zeros(len(bounds), np.int64))]
        while pending:
            depth, rows, nodes = pending.pop()
            if len(rows) > 2 * _BATCH:
                half = len(rows) // 2
                pending += [(depth, rows[half:], nodes[half:]), (depth, rows[:half], nodes[:half])]
            elif depth == len(self._levels):
                yield rows, self._leaves[nodes]
            else:
                low, high = self._levels[depth]
                points = queries.take(rows, 1)[:, None]
                gaps = low.take(nodes, 2)
                np.maximum(gaps, points, out=gaps)
                np.minimum(gaps, high.take(nodes, 2), out=gaps)
                gaps -= points
                near = np.flatnonzero(np.einsum("dcn,dcn->cn", gaps, gaps) < bounds.take(rows))
                child = near // len(rows)
                pair = near - child * len(rows)
                if len(pair):
                    pending.append((depth + 1, rows.take(pair), nodes.take(pair) * low.shape[1] + child))


def _balanced_order(centres: np.ndarray) -> np.ndarray:
    """The leaves of a KD-tree of `centres[3, F]`. Rows from `F` on fill it up to a power of two."""
    groups = np.arange(1 << (centres.shape[1] - 1).bit_length())[None]
    centres = centres.take(groups[0], 1, mode="wrap")
    while groups.shape[1] > _CHILDREN:
        members = centres.take(groups, 1)
        widest = np.ptp(members, axis=2).argmax(0)
        half = groups.shape[1] // 2
        order = np.argpartition(members[widest, np.arange(len(groups))], half, axis=1)
        groups = np.take_along_axis(groups, order, axis=1).reshape(-1, half)
    return groups.ravel()
