"""Cutting a large scan into tiles, so that time is linear in its size and memory is bounded."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from tfpcd.geometry.neighbours import Tree, nearest
from tfpcd.geometry.ranges import join_ranges

# The points that are pooled together.
POOLED_AT_ONCE = 250_000
# The cells that are read together.
MOST_CELLS = 60_000
# The points that are made together.
_MOST_OUTPUTS = 300_000
_FEWEST_CELLS = 512
# This many rows are near enough to each other to stay in any order.
_UNSORTED_ROWS = 64
# A scan of up to this many tiles' worth stays whole, since two tiles would cost more in margins.
_STRETCH = 1.3
# One point in this many is a landmark.
_LANDMARK_EVERY = 16
# A tile's margin belongs to this many nearest of each of its landmarks. That is about 10 spacings wide,
# whatever the density.
_MARGIN = 20


def cells_at_once(outputs_a_cell: float) -> int:
    """The size of a tile in which each cell makes so many points."""
    return int(np.clip(_MOST_OUTPUTS / max(outputs_a_cell, 1), _FEWEST_CELLS, MOST_CELLS))


def cut(points: np.ndarray, size: int, with_margin: bool) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yields the rows of each tile of `(N, 3)` distinct points, and which of them are its core.

    Each point is in the core of one tile. The rest of a tile is its margin.
    """
    if len(points) <= _STRETCH * size:
        yield np.arange(len(points)), np.ones(len(points), bool)
        return
    chosen = np.random.default_rng(0).choice(len(points), len(points) // _LANDMARK_EVERY, replace=False)
    landmarks = points[np.sort(chosen)]
    tree = Tree(landmarks, 1)
    owner = np.concatenate(
        [tree.nearest(points[i : i + 2**20])[1][:, 0] for i in range(0, len(points), 2**20)]
    )
    by_owner = np.argsort(owner, kind="stable")
    counts = np.bincount(owner, minlength=len(landmarks))
    starts = np.cumsum(counts) - counts
    near = nearest(landmarks, landmarks, _MARGIN)[1].ravel()
    # Both ways, because beside a dense region only the sparse landmarks see across the step.
    links = csr_array(
        (np.ones(len(near), bool), near, np.arange(0, len(near) + 1, _MARGIN)), (len(landmarks),) * 2
    )
    links += links.T
    del owner, near

    def members(group: np.ndarray) -> np.ndarray:
        return by_owner[join_ranges(starts[group], starts[group] + counts[group])[0]]

    for group in _groups(landmarks, np.arange(len(landmarks)), -(-len(points) // size)):
        margin = np.setdiff1d(links[group].indices, group) if with_margin else group[:0]
        core = members(group)
        rows = np.concatenate([core, members(margin)])
        yield rows, np.arange(len(rows)) < len(core)


def _groups(points: np.ndarray, rows: np.ndarray, parts: int) -> Iterator[np.ndarray]:
    """`rows` in `parts` equal groups, by cuts across the widest axis. Near rows stay near in a group."""
    if parts == 1 and len(rows) <= _UNSORTED_ROWS:
        yield rows
        return
    ordered = rows[np.argsort(points[rows, np.argmax(points[rows].std(0))])]
    if parts == 1:
        yield np.concatenate([next(_groups(points, half, 1)) for half in np.array_split(ordered, 2)])
        return
    cut = len(rows) * (parts // 2) // parts
    yield from _groups(points, ordered[:cut], parts // 2)
    yield from _groups(points, ordered[cut:], parts - parts // 2)
