"""The support: the points that get a cell. Where a scan is noisy, each stands for a pool of measured points.

Pools come from Lloyd's algorithm, with one change. Their centres are laid on the local plane before each
round, so that a pool is a column through the noise, and a thick shell of points gives one sheet of centres.
Two sheets that the noise does not blur into one, such as the sides of a thin wall, stay two.

Shapes: N points, S pools.
"""

from typing import NamedTuple

import tensorflow as tf

from tfpcd.ops.eigen import principal_axes
from tfpcd.ops.tracing import traced
from tfpcd.surface.gauge import Verdicts
from tfpcd.surface.options import NEIGHBOURS
from tfpcd.surface.search import Search
from tfpcd.surface.vectors import as_float, length, offsets_to, random_rows, weighted_moments

# Smaller pools would lose more detail than noise, so their points stand alone.
SMALLEST_POOL = 1.4
_ROUNDS = 3
# The local plane is fitted to this many centres.
_PLANE_NEIGHBOURS = 12
# They are weighed by a Gaussian of this deviation, in spacings.
_PLANE_WIDTH = 1.2
# A Gaussian of this deviation in height then picks the centres of the same sheet. It is about the noise.
_SHEET_DEPTH = 0.45
# The mean distance to those centres on an even surface, in spacings.
_MEAN_DISTANCE = 1.25
# A point joins no pool whose centre is more spacings away.
_REACH = 2.0


class Support(NamedTuple):
    """Each pool's `[S, 3]` float64 mean, `[S]` count and `[S, 3, 3]` covariance, and the gauge's verdicts."""

    points: tf.Tensor
    counts: tf.Tensor
    spreads: tf.Tensor
    wire: tf.Tensor
    foliage: tf.Tensor


def choose_support(points: tf.Tensor, verdicts: Verdicts, search: Search) -> tuple[Support, tf.Tensor]:
    """The support of `[N, 3]` distinct float64 points, and the `[N]` pool that each is in."""
    total = tf.shape(points)[0]
    sizes = verdicts.size
    alone = (sizes < SMALLEST_POOL) | verdicts.wire
    pools = tf.cond(
        tf.reduce_all(alone), lambda: tf.range(total), lambda: _pools(points, sizes, alone, search)
    )
    pools = tf.where(tf.reduce_max(pools) >= NEIGHBOURS - 1, pools, tf.range(total))
    return _summarise(points, pools, verdicts), pools


@traced
def _pools(points: tf.Tensor, sizes: tf.Tensor, alone: tf.Tensor, search: Search) -> tf.Tensor:
    """The `[N]` pool of each point, numbered from 0."""
    total = tf.shape(points)[0]
    seeds = random_rows(points, tf.where(alone, 0.0, sizes), NEIGHBOURS)
    count = tf.size(seeds)
    fixed = tf.gather(alone, seeds)[:, None]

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
    """The `[S, 3]` centres, each laid on its sheet, and the `[S]` spacing there."""
    near = search(centres, centres, _PLANE_NEIGHBOURS)
    offsets = offsets_to(centres, near, centres)
    distances = length(offsets)
    # An outlier's neighbours are all far away, so it takes their spacing.
    spacing = tf.reduce_mean(tf.gather(tf.reduce_mean(distances, 1), near[:, 1:]), 1) / _MEAN_DISTANCE
    weights = tf.gather(members, near) * tf.exp(
        -0.5 * tf.square(distances / (_PLANE_WIDTH * spacing[:, None]))
    )
    normals = principal_axes(weighted_moments(offsets, weights)[1])[..., 2]
    heights = tf.linalg.matvec(offsets, normals)
    weights *= tf.exp(-0.5 * tf.square(heights / (_SHEET_DEPTH * spacing[:, None])))
    sheet = tf.reduce_sum(weights * heights, 1) / tf.reduce_sum(weights, 1)
    return centres + tf.cast(normals * sheet[:, None], tf.float64), spacing


@traced
def _summarise(points: tf.Tensor, pools: tf.Tensor, verdicts: Verdicts) -> Support:
    count = tf.reduce_max(pools) + 1
    means = tf.math.unsorted_segment_mean(points, pools, count)
    offsets = as_float(points - tf.gather(means, pools))
    return Support(
        means,
        tf.math.unsorted_segment_sum(tf.ones_like(pools, tf.float32), pools, count),
        tf.math.unsorted_segment_mean(offsets[:, :, None] * offsets[:, None], pools, count),
        tf.math.unsorted_segment_max(as_float(verdicts.wire), pools, count) > 0,
        tf.math.unsorted_segment_mean(verdicts.foliage, pools, count),
    )
