"""The support: the points that get a cell. Where a scan is noisy, each stands for a pool of measured points.

Pools come from Lloyd's algorithm, with one change. Their centres are laid on the local plane before each
round, so that a pool is a column through the noise, and a thick shell of points gives one sheet of centres.

Shapes: N points, S pools.
"""

from typing import NamedTuple

import tensorflow as tf

from tfpcd.ops.eigen import principal_axes
from tfpcd.ops.tracing import traced
from tfpcd.surface.options import NEIGHBOURS
from tfpcd.surface.search import Search
from tfpcd.surface.vectors import as_float, draws, length, offsets_to, rows_where, weighted_moments

# Smaller pools would lose more detail than noise, so their points stand alone.
SMALLEST_POOL = 1.4
_ROUNDS = 3
# The local plane is fitted to so many centres, under a Gaussian of this deviation in spacings.
_PLANE_NEIGHBOURS, _PLANE_WIDTH = 12, 1.2
# The mean distance to those centres on an even surface, in spacings.
_MEAN_DISTANCE = 1.25
# A point joins no pool whose centre is more spacings away.
_REACH = 2.0


class Support(NamedTuple):
    """Each pool's `[S, 3]` float64 mean, `[S]` count and `[S, 3, 3]` covariance, and if it is on a wire."""

    points: tf.Tensor
    counts: tf.Tensor
    spreads: tf.Tensor
    wire: tf.Tensor


def choose_support(
    points: tf.Tensor, sizes: tf.Tensor, wire: tf.Tensor, search: Search
) -> tuple[Support, tf.Tensor]:
    """The support of `[N, 3]` distinct points, and the `[N]` pool that each is in.

    Args:
        points: float64.
        sizes: `[N]`, about how many points to pool at each.
        wire: `[N]` booleans.
        search: The neighbour search.
    """
    total = tf.shape(points)[0]
    alone = (sizes < SMALLEST_POOL) | wire
    pools = tf.cond(
        tf.reduce_all(alone), lambda: tf.range(total), lambda: _pools(points, sizes, alone, search)
    )
    pools = tf.where(tf.reduce_max(pools) >= NEIGHBOURS - 1, pools, tf.range(total))
    return _summarise(points, pools, wire), pools


@traced
def _pools(points: tf.Tensor, sizes: tf.Tensor, alone: tf.Tensor, search: Search) -> tf.Tensor:
    """The `[N]` pool of each point, numbered from 0."""
    total = tf.shape(points)[0]
    chance = draws(total) * tf.where(alone, 0.0, sizes)
    seeds = rows_where(chance <= tf.maximum(1.0, -tf.math.top_k(-chance, NEIGHBOURS).values[-1]))
    count, fixed = tf.size(seeds), tf.gather(alone, seeds)[:, None]

    def regroup(centres: tf.Tensor, members: tf.Tensor, _: tf.Tensor) -> tuple[tf.Tensor, ...]:
        flat, spacing = _flatten(centres, members, search)
        flat = tf.where(fixed, centres, flat)
        pools = search(flat, points, 1)[:, 0]
        near = length(as_float(points - tf.gather(flat, pools))) < _REACH * tf.gather(spacing, pools)
        pools = tf.where(near & ~alone & ~tf.gather(fixed[:, 0], pools), pools, -1)
        members = tf.math.unsorted_segment_sum(tf.ones([total]), pools, count)
        means = tf.math.unsorted_segment_mean(points, pools, count)
        return tf.where(members[:, None] > 0, means, flat), tf.maximum(members, 1), pools

    start = tf.gather(points, seeds), tf.ones([count]), tf.range(total)
    shapes = tf.TensorShape([None, 3]), tf.TensorShape([None]), tf.TensorShape([None])
    _, _, pools = tf.while_loop(lambda *_: True, regroup, start, shapes, maximum_iterations=_ROUNDS)
    return tf.unique(tf.where(pools < 0, count + tf.range(total), pools)).idx


def _flatten(centres: tf.Tensor, members: tf.Tensor, search: Search) -> tuple[tf.Tensor, tf.Tensor]:
    """The `[S, 3]` centres on the planes that fit their neighbours, and the `[S]` spacing there."""
    near = search(centres, centres, _PLANE_NEIGHBOURS)
    offsets = offsets_to(centres, near, centres)
    distances = length(offsets)
    # An outlier's neighbours are all far away, so it takes their spacing.
    spacing = tf.reduce_mean(tf.gather(tf.reduce_mean(distances, 1), near[:, 1:]), 1) / _MEAN_DISTANCE
    weights = tf.gather(members, near) * tf.exp(
        -0.5 * tf.square(distances / (_PLANE_WIDTH * spacing[:, None]))
    )
    mean, covariance = weighted_moments(offsets, weights)
    normals = principal_axes(covariance)[..., 2]
    return centres + tf.cast(normals * tf.reduce_sum(mean * normals, 1, keepdims=True), tf.float64), spacing


@traced
def _summarise(points: tf.Tensor, pools: tf.Tensor, wire: tf.Tensor) -> Support:
    count = tf.reduce_max(pools) + 1
    means = tf.math.unsorted_segment_mean(points, pools, count)
    offsets = as_float(points - tf.gather(means, pools))
    return Support(
        means,
        tf.math.unsorted_segment_sum(tf.ones_like(pools, tf.float32), pools, count),
        tf.math.unsorted_segment_mean(offsets[:, :, None] * offsets[:, None], pools, count),
        tf.math.unsorted_segment_max(as_float(wire), pools, count) > 0,
    )
