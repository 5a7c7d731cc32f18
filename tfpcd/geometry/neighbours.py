"""Exact nearest neighbours, by KD-tree."""

import numpy as np
from pykdtree.kdtree import KDTree

from tfpcd.errors import UserError
from tfpcd.geometry.cloud import check_finite

_HARMLESS_COPIES = 32


class Tree:
    """An index of `(N, D)` reference points, for asking about their `k` nearest more than once."""

    def __init__(self, reference: np.ndarray, k: int = 1) -> None:
        reference = _checked(reference, "reference")
        if not 1 <= k <= len(reference):
            raise UserError(f"Cannot find {k} neighbours among {len(reference)} points.")
        self._k = k
        self._rows = _without_spare_copies(reference, k)
        self._tree = KDTree(reference if self._rows is None else reference[self._rows])

    def nearest(
        self, queries: np.ndarray, k: int | None = None, within: float | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Unsquared float64 `distances[Q, k]` and int64 `indices[Q, k]`, nearest first.

        `k` may be smaller than the tree's own, which is the default. A neighbour that is not `within` that
        distance is not looked for, which saves much time: it gets an infinite distance and index 0.
        """
        k = k or self._k
        distances, indices = self._tree.query(_checked(queries, "queries"), k=k, distance_upper_bound=within)
        if within is not None:
            indices[np.isinf(distances)] = 0
        indices = indices.astype(np.int64) if self._rows is None else self._rows[indices]
        return distances.reshape(-1, k), indices.reshape(-1, k)


def nearest(reference: np.ndarray, queries: np.ndarray, k: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """The `k` points of `reference[N, D]` that lie nearest each of `queries[Q, D]`.

    Returns:
        Unsquared float64 `distances[Q, k]` and int64 `indices[Q, k]`, nearest first.

    Raises:
        UserError: If `k` exceeds `N`, or a coordinate is not finite.
    """
    return Tree(reference, k).nearest(queries)


def nearest_one(reference: np.ndarray, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`nearest` for `k = 1`, as `(Q,)` arrays. It sorts both clouds in space, which pays for large ones."""
    rows, order = spatial_order(reference), spatial_order(queries)
    found_distances, found = nearest(reference.take(rows, 0), queries.take(order, 0))
    distances = np.empty(len(queries))
    indices = np.empty(len(queries), np.int64)
    distances[order] = found_distances[:, 0]
    indices[order] = rows.take(found[:, 0])
    return distances, indices


def spatial_order(points: np.ndarray) -> np.ndarray:
    """The rows of `(N, 3)` points by cell of a coarse grid. In that order a large search stays in cache."""
    cells = np.zeros(len(points), np.uint16)
    for axis in points.T:
        cells = 40 * cells + ((axis - axis.min()) / (np.ptp(axis) or 1) * 39.9).astype(np.uint16)
    return np.argsort(cells, kind="stable")


def distinct(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The `rows` where each point first appears, ascending, and every point's place among them."""
    if not _may_repeat(points, 1):
        return np.arange(len(points)), np.arange(len(points))
    order, copy = _copies(points)
    first = np.empty_like(order)
    first[order] = order[np.arange(len(order)) - copy]
    is_first = first == np.arange(len(first))
    return np.flatnonzero(is_first), (np.cumsum(is_first) - 1)[first]


def _checked(points: np.ndarray, name: str) -> np.ndarray:
    points = np.ascontiguousarray(points, dtype=np.float64)
    if points.ndim != 2:
        raise UserError(f"{name} must have shape (N, D), not {points.shape}.")
    return check_finite(points, name)


def _without_spare_copies(points: np.ndarray, k: int) -> np.ndarray | None:
    """The rows of each point's first `k` copies, or None if all rows can stay.

    A KD-tree cannot divide copies of one point, so thousands of them make it quadratic and very deep.
    """
    if not _may_repeat(points, k + _HARMLESS_COPIES):
        return None
    order, copy = _copies(points)
    return np.sort(order[copy < k])


def _may_repeat(points: np.ndarray, times: int) -> bool:
    """False if no point appears more than `times` times. It sorts one number a point, so it is quick."""
    keys = np.sort(sum(axis * np.sqrt(np.pi + i) for i, axis in enumerate(points.T)))
    return bool((keys[times:] == keys[:-times]).any())


def _copies(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A stable order that puts equal points together, and in that order, which copy of its point each is."""
    order = np.lexsort(points.T)
    ordered = points[order]
    position = np.arange(len(points))
    is_first = np.append(True, (ordered[1:] != ordered[:-1]).any(1))
    return order, position - np.maximum.accumulate(position * is_first)
