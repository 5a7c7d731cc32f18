"""Joining cells into ever larger patches, within which the normals agree.

A spanning tree trusts single links, so one bad link flips a whole part. Here two patches join by the sum of
all the links between them, and the surest join first, as in algebraic multigrid.

Shapes: S cells, N nodes of one level, each of which is a cell or a patch.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from tfpcd.geometry.neighbours import Tree

_NEIGHBOURS = 10
# A link fades over this many spacings.
_LINK_REACH = 1.5
# With 2, a normal is mirrored on its way to the neighbour, which is exact on spheres and at sharp edges.
# With 3, the link is the force between two dipoles, which is better at keeping the sides of a wall opposed.
_MIRRORING = 2.75
# Parallel normals at different heights lie on the two sides of a wall. For those, it is so much more.
_WALL = 7.0
# Noise also puts neighbours at different heights. There it is only this.
_IN_NOISE = 2.0
# The share of the nodes that join a neighbour at each level. The less sure ones wait.
_JOINING = 0.6
# Smoothness is averaged over the neighbours this many times, so that a sharp edge does not pass for foliage.
_BLURS = 4
_SWEEPS = 6
# If all the outvoted nodes flipped at once, two neighbours could swap their signs for ever.
_FLIP_CHANCE = 0.7
_CHUNK = 2048


class Linked(NamedTuple):
    """What the cells' neighbours tell.

    Attributes:
        links: `(S, S)`, as in `Level`.
        smoothness: `(S,)`, about 1 on a surface, and about 0.7 in foliage.
        convexity: `(S,)`, the mean sine of the angle by which a cell's neighbours lie behind it.
    """

    links: sparse.csr_array
    smoothness: np.ndarray
    convexity: np.ndarray


class Level(NamedTuple):
    """The nodes of one level, and how they make up the next.

    Attributes:
        links: `(N, N)`, symmetric. Positive where two nodes agree, and negative where one must flip.
        parents: `(N,)`, each node's patch in the next level.
        signs: `(N,)`, the sign that each node has within its patch.
    """

    links: sparse.csr_array
    parents: np.ndarray
    signs: np.ndarray

    def total(self, values: np.ndarray) -> np.ndarray:
        """Each patch's sum of its nodes' `(N,)` or `(N, D)` values."""
        return sum_by(self.parents, values)


def sum_by(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The sums of `(N,)` or `(N, D)` values over `(N,)` groups, which are numbered from 0."""
    if values.ndim == 1:
        return np.bincount(groups, values)
    return np.stack([np.bincount(groups, column) for column in values.T], 1)


def link_cells(feet: np.ndarray, normals: np.ndarray, spacing: np.ndarray, clean: np.ndarray) -> Linked:
    """Links each cell to its neighbours, after Xie et al. 2003.

    `clean` is `(S,)`, from 0 where noise could pass for a thin wall to 1 where it could not.
    """
    total = len(feet)
    count = min(_NEIGHBOURS, len(feet) - 1)
    tree = Tree(feet, count + 1)
    # Coordinates come first, and cells last, because NumPy is fastest along a long last axis.
    places = np.ascontiguousarray(feet.T)
    normals = np.ascontiguousarray(normals.T, np.float32)
    columns, strengths = np.empty((count, total), np.int32), np.empty((count, total), np.float32)
    smoothness, convexity = np.empty((2, total), np.float32)
    for start in range(0, total, _CHUNK):
        rows = slice(start, start + _CHUNK)
        distances, near = (np.ascontiguousarray(found[:, 1:].T) for found in tree.nearest(feet[rows]))
        towards = ((places.take(near, 1) - places[:, None, rows]) / (distances + 1e-300)).astype(np.float32)
        own = normals[:, None, rows]
        theirs = normals.take(near, 1)
        cosine, own_rise = (own * theirs).sum(0), (own * towards).sum(0)
        rises = own_rise * (theirs * towards).sum(0)
        for_walls = _MIRRORING - _IN_NOISE + _WALL * np.square(np.square(cosine))
        agreement = np.clip(cosine - (_IN_NOISE + clean[rows] * for_walls) * rises, -1, 1)
        mirrored = cosine - _MIRRORING * rises
        reach = (distances / (_LINK_REACH * spacing[rows])).astype(np.float32)
        columns[:, rows] = near
        strengths[:, rows] = agreement * np.exp(-np.square(reach))
        smoothness[rows] = np.minimum(np.abs(mirrored), 1).mean(0)
        convexity[rows] = -own_rise.mean(0)
    starts = np.arange(total + 1, dtype=np.int32) * count
    links = sparse.csr_array((strengths.T.ravel(), columns.T.ravel(), starts), (total, total))
    for _ in range(_BLURS):
        smoothness = smoothness.take(columns).mean(0)
    return Linked(links + links.T, smoothness, convexity)


def build_levels(links: sparse.csr_array) -> list[Level]:
    """The levels from the cells up. In the last, each node is a connected part, and is its own parent."""
    levels, sizes = [], np.ones(links.shape[0])
    while links.nnz:
        level = _join(links, sizes)
        levels.append(level)
        members = sparse.csr_array((level.signs, level.parents, np.arange(len(sizes) + 1, dtype=np.int32)))
        sizes = level.total(sizes)
        links = members.T.tocsr() @ (links @ members)
        links.data[_rows(links) == links.indices] = 0
        links.eliminate_zeros()
    return [*levels, Level(links, np.arange(len(sizes)), np.ones(len(sizes), np.float32))]


def hand_down(levels: list[Level], wishes: np.ndarray, abstentions: np.ndarray | float = 0.0) -> np.ndarray:
    """The cells' signs, handed down from the last level. On the way, outvoted nodes flip.

    Args:
        levels: From the cells up.
        wishes: `(S,)`, each cell's own vote for its sign, which counts as its links do.
        abstentions: `(S,)`. Each cancels so much of the wishes of any node that holds its cell. In the last
            level it votes to keep the node's sign, so that a few stray cells cannot outvote a whole object.
    """
    abstentions = np.broadcast_to(abstentions, len(wishes))
    wishes_by_level = [wishes]
    for level in levels[:-1]:
        wishes = level.total(level.signs * wishes)
        abstentions = level.total(abstentions)
        wishes_by_level.append(wishes - wishes.clip(-abstentions, abstentions))
    wishes_by_level[-1] = wishes + levels[-1].signs * abstentions

    rng = np.random.default_rng(0)
    signs = np.ones(len(levels[-1].parents))
    for level, own_votes in zip(levels[::-1], wishes_by_level[::-1], strict=True):
        signs = (signs[level.parents] * level.signs).astype(np.float32)
        for _ in range(_SWEEPS):
            outvoted = np.flatnonzero((level.links @ signs + own_votes) * signs < 0)
            if not len(outvoted):
                break
            signs[outvoted[rng.random(len(outvoted)) < _FLIP_CHANCE]] *= -1
    return signs


def _rows(links: sparse.csr_array) -> np.ndarray:
    return np.repeat(np.arange(links.shape[0], dtype=np.int32), np.diff(links.indptr))


def _join(links: sparse.csr_array, sizes: np.ndarray) -> Level:
    """Joins the surest nodes, each to the neighbour that it has the strongest link with."""
    count = len(sizes)
    strength = np.abs(links.data)
    rows = _rows(links)
    nodes = np.flatnonzero(np.diff(links.indptr))
    strongest = np.zeros(count, strength.dtype)
    strongest[nodes] = np.maximum.reduceat(strength, links.indptr[nodes])
    best = np.flatnonzero(strength == strongest[rows])
    best = best[np.diff(rows[best], prepend=-1) > 0]  # Of equal links, the first.
    # The rim of a patch grows with the root of its size.
    sureness = strength[best] / np.sqrt(sizes[nodes])
    best = best[sureness >= np.quantile(sureness, 1 - _JOINING)]

    # Each node appears twice, as it stands and flipped, so that connected components also give the signs.
    first = rows[best]
    second = links.indices[best]
    opposed = links.data[best] < 0
    ends = np.append(first, first + count), np.append(second + count * opposed, second + count * ~opposed)
    pairs = sparse.coo_array((np.ones(2 * len(best)), ends), (2 * count, 2 * count))
    standing, flipped = connected_components(pairs, directed=False)[1].reshape(2, count)
    parents = np.unique(np.minimum(standing, flipped), return_inverse=True)[1].astype(np.int32)
    return Level(links, parents, np.where(standing <= flipped, 1, -1).astype(np.float32))
