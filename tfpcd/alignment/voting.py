"""Rough motions between two shapes, by the votes of pairs of points.

This is the method of Drost et al. 2010, "Model globally, match locally". A pair of points with normals has a
length and three angles that no motion changes. Each pair from an anchor on one shape looks up the pairs like
it on the other, and votes for their first point and for a turn about its normal. It needs no corners or
texture, and the shapes need only overlap in part. Normals here have no sign, so each anchor tries both.
"""

from typing import NamedTuple

import numpy as np

from tfpcd.alignment.motions import rigid
from tfpcd.geometry.neighbours import Tree
from tfpcd.geometry.normals import estimate_normals
from tfpcd.geometry.ranges import join_ranges

# The points that are kept of the smaller shape.
_POINTS_OF_SMALLER = 400
# The larger shape keeps at most this many.
_MOST_POINTS = 3000
_MOST_PAIRS = 1_500_000
_ANCHORS, _PEAKS_AN_ANCHOR = 64, 3
_TURNS = 30
_RIGHT_ANGLE_BINS = 7
# Pairs of a common kind, such as two points in one plane, say little. Only this many of a kind get votes.
_MOST_OF_A_KIND = 200


class Guesses(NamedTuple):
    """`motions[H, 4, 4]`, the most voted first, and the `spacing` of the points that voted."""

    motions: np.ndarray
    spacing: float


class _Sketch(NamedTuple):
    """Evenly spread `points[N, 3]`, and `frames[N, 3, 3]` whose rows are a normal and two tangents."""

    points: np.ndarray
    frames: np.ndarray


def guess_motions(moving: np.ndarray, fixed: np.ndarray, rng: np.random.Generator) -> Guesses:
    """Motions that may lay the points `moving[N, 3]` on the surface of `fixed[M, 3]`."""
    spacing = max(
        min(_spacing_for(moving, _POINTS_OF_SMALLER), _spacing_for(fixed, _POINTS_OF_SMALLER)),
        _spacing_for(moving, _MOST_POINTS),
        _spacing_for(fixed, _MOST_POINTS),
    )
    source, target = _sketch(moving, spacing), _sketch(fixed, spacing)
    # An anchor on the smaller shape is likelier to lie in the overlap.
    if len(source.points) <= len(target.points):
        return Guesses(_vote(source, target, spacing, rng), spacing)
    return Guesses(np.linalg.inv(_vote(target, source, spacing, rng)), spacing)


def _cells(points: np.ndarray, spacing: float) -> np.ndarray:
    """The number of each point's cell, counting the occupied cells of a grid."""
    corners = np.floor(points / spacing).astype(np.int64)
    return np.unique(corners @ [1, 2**21, 2**42], return_inverse=True)[1]


def _spacing_for(points: np.ndarray, count: int) -> float:
    """The side of the grid of which the points occupy about `count` cells, or a third of their own number."""
    count = min(count, max(len(points) // 3, 1))
    spacing = float(np.ptp(points, axis=0).max()) / np.sqrt(count)
    for _ in range(4):
        spacing *= np.sqrt((_cells(points, spacing).max() + 1) / count)
    return spacing


def _centroids(points: np.ndarray, spacing: float) -> np.ndarray:
    cells = _cells(points, spacing)
    return np.column_stack([np.bincount(cells, axis) for axis in points.T]) / np.bincount(cells)[:, None]


def _sketch(points: np.ndarray, spacing: float) -> _Sketch:
    # Normals come from a grid too, so that both shapes are smoothed alike, whatever their density.
    fine = _centroids(points, spacing / 2.5)
    fine = fine if len(fine) >= 3 else points
    rows = np.unique(Tree(fine).nearest(_centroids(points, spacing))[1])
    normals = estimate_normals(fine, 12)[rows]
    tangents = np.cross(normals, np.eye(3)[np.abs(normals).argmin(1)])
    tangents /= np.linalg.norm(tangents, axis=1, keepdims=True)
    return _Sketch(fine[rows], np.stack([normals, tangents, np.cross(normals, tangents)], axis=1))


def _describe(
    origins: np.ndarray, frames: np.ndarray, ends: _Sketch, spacing: float
) -> tuple[np.ndarray, np.ndarray]:
    """The kind of the pair from each of A origins to each of E ends, and its turn about the first normal.

    Both are `(A, E)`. The turn is measured in `_TURNS` to a full circle.
    """
    offsets = (frames @ ends.points.T - frames @ origins[..., None]).astype(np.float32)
    lengths = np.sqrt(np.square(offsets).sum(1)) + np.float32(1e-12)
    end_normals = ends.frames[:, 0]
    at_origin = offsets[:, 0] / lengths
    at_end = np.abs(np.vecdot(ends.points, end_normals) - origins @ end_normals.T) / lengths
    between = np.abs(frames[:, 0] @ end_normals.T)

    kinds = (lengths / spacing).astype(np.int64)
    angle_bins = 2 * _RIGHT_ANGLE_BINS + 1
    for cosines in (at_origin, at_end, between):
        # Rounding puts the commonest angles, 0 and 90 degrees, in the middle of a bin.
        angles = np.arccos(cosines.astype(np.float32).clip(-1, 1))
        kinds = kinds * angle_bins + np.rint(angles * (_RIGHT_ANGLE_BINS / (np.pi / 2))).astype(np.int64)
    return kinds, np.arctan2(offsets[:, 2], offsets[:, 1]) * (_TURNS / (2 * np.pi))


class _PairTable:
    """A shape's pairs, sorted by their kind."""

    def __init__(self, sketch: _Sketch, spacing: float, rng: np.random.Generator) -> None:
        rows = rng.permutation(len(sketch.points))[: _MOST_PAIRS // len(sketch.points)]
        ends = _Sketch(sketch.points[rows], sketch.frames[rows])
        kinds, turns = _describe(sketch.points, sketch.frames, ends, spacing)
        # Sorting by end within a kind leaves the first few of a kind spread over all the origins.
        order = np.argsort(kinds.T.ravel() * kinds.size + np.arange(kinds.size))
        self.size = len(sketch.points)
        self._kinds, self._turns = kinds.T.ravel()[order], turns.T.ravel()[order]
        self._origins = order % self.size

    def votes(self, kinds: np.ndarray, turns: np.ndarray) -> np.ndarray:
        """`(size, _TURNS)` votes of one anchor's pairs, for the point that it matches and the turn."""
        starts = np.searchsorted(self._kinds, kinds)
        stops = np.minimum(np.searchsorted(self._kinds, kinds, side="right"), starts + _MOST_OF_A_KIND)
        matches, pairs = join_ranges(starts, stops)
        turn = np.rint(self._turns[matches] - turns[pairs]).astype(np.int64) % _TURNS
        ballots = self._origins[matches] * _TURNS + turn
        return np.bincount(ballots, minlength=self.size * _TURNS).reshape(self.size, _TURNS)


def _vote(source: _Sketch, target: _Sketch, spacing: float, rng: np.random.Generator) -> np.ndarray:
    from scipy.spatial.transform import Rotation

    table = _PairTable(target, spacing, rng)
    anchors = rng.permutation(len(source.points))[:_ANCHORS]
    origins = np.tile(source.points[anchors], (2, 1))
    frames = np.concatenate([source.frames[anchors], source.frames[anchors] * [[-1], [-1], [1]]])

    peaks = []
    for anchor, pairs in enumerate(zip(*_describe(origins, frames, source, spacing), strict=True)):
        votes = table.votes(*pairs)
        most = votes.max(1)
        for match in np.argsort(-most)[:_PEAKS_AN_ANCHOR]:
            peaks.append((most[match], anchor, match, votes[match].argmax()))
    _, anchors, matches, turns = np.array(sorted(peaks, reverse=True)).T

    about_normal = Rotation.from_rotvec(np.outer(turns * (2 * np.pi / _TURNS), [1, 0, 0])).as_matrix()
    rotations = target.frames[matches].mT @ about_normal @ frames[anchors]
    return rigid(rotations, target.points[matches] - np.einsum("hij,hj->hi", rotations, origins[anchors]))
