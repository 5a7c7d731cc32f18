"""Each support point's neighbours, in a frame and at a scale of its own.

Shapes: S support points, K neighbours, the first of which is the point itself.
"""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tfpcd.ops.eigen import principal_axes
from tfpcd.ops.tracing import traced
from tfpcd.surface.options import NEIGHBOURS
from tfpcd.surface.search import Search
from tfpcd.surface.support import Support
from tfpcd.surface.vectors import as_float, length, offsets_to, weighted_moments

CONTENTS = 11
# Fewer points than this span no surface.
FEWEST_JOINED = 4
# On a random surface, the neighbour after the k-th is f times as far with the chance f ** (-2 k). A jump as
# unlikely as this is the end of a separate thing.
_CHANCE_OF_JUMP = 1e-8
# A smaller factor than this is never a jump.
_SMALLEST_JUMP = 3.0
# A wire keeps this many neighbours. Farther ones may lie on the next wire, and its bend looks like a surface.
_ON_WIRE = 7
# A neighbour lies across a gap if it is farther away than this many times its own farthest neighbour.
_GAP = 2.0
# A sparse point beside a dense region keeps dense points up to this many times as far as its own kind.
_INTO_DENSE = 1.5
# The mean distance to the K neighbours on an even surface, in spacings.
_MEAN_DISTANCE = 1.65
# The deviation, in spacings, of the Gaussian that weighs the neighbours when the axes are fitted.
_FRAME_WIDTH = 2**0.5


class Neighbourhoods(NamedTuple):
    """A support's neighbourhoods.

    Attributes:
        indices: `[S, K]`. A neighbour across a gap is replaced by the point itself.
        joined: `[S, K]`, true where the two points are sampled about as densely.
        loose: `[S]`, true for a point with too few neighbours to span a surface.
        axes: `[S, 3, 3]`. The columns run from the direction of most spread to that of least.
        scale: `[S]`, about the spacing of the points.
        extent: `[S, 3]`, the root mean square of `offsets`.
        offsets: `[S, K, 3]` to the neighbours, along `axes` and in units of `scale`.
        contents: `[S, CONTENTS]`, which describe the pool of measured points that each stands for.
    """

    indices: tf.Tensor
    joined: tf.Tensor
    loose: tf.Tensor
    axes: tf.Tensor
    scale: tf.Tensor
    extent: tf.Tensor
    offsets: tf.Tensor
    contents: tf.Tensor


@traced
def link(support: Support, max_gap: tf.Tensor, search: Search) -> tf.Tensor:
    """The `[S, K]` nearest of each point. Those on another thing, or past `max_gap`, become the point."""
    indices = search(support.points, support.points, NEIGHBOURS)
    distances = length(offsets_to(support.points, indices, support.points))
    places = np.arange(FEWEST_JOINED, NEIGHBOURS)
    unlikely = np.maximum(_CHANCE_OF_JUMP ** (-0.5 / (places - 1)), _SMALLEST_JUMP)
    jumps = distances[:, FEWEST_JOINED:] > unlikely * distances[:, FEWEST_JOINED - 1 : -1]
    beyond = tf.pad(tf.cumsum(as_float(jumps), 1), [[0, 0], [FEWEST_JOINED, 0]]) > 0
    # A clump on a surface is no separate thing: the points around it reach as far as it.
    reach = tf.reduce_max(tf.where(beyond, 0.0, distances), 1)
    beyond &= distances > tf.gather(reach, indices)
    beyond |= (distances > max_gap) & (tf.range(NEIGHBOURS) >= FEWEST_JOINED)
    beyond |= support.wire[:, None] & (tf.range(NEIGHBOURS) >= _ON_WIRE)
    return tf.where(beyond, indices[:, :1], indices)


def neighbourhoods(support: Support, indices: tf.Tensor) -> Neighbourhoods:
    """From a support of distinct points, and the `[S, K]` indices that `link` gave."""
    offsets = offsets_to(support.points, indices, support.points)
    distances = length(offsets)
    counts_once = (distances > 0) | (tf.range(NEIGHBOURS) == 0)
    joined = counts_once & (distances <= _GAP * tf.gather(tf.reduce_max(distances, 1), indices))
    loose = tf.reduce_sum(as_float(joined), 1) < FEWEST_JOINED
    farthest_joined = tf.reduce_max(tf.where(joined, distances, 0), 1, keepdims=True)
    kept = counts_once & (loose[:, None] | (distances <= _INTO_DENSE * farthest_joined))
    indices = tf.where(kept, indices, tf.range(tf.shape(indices)[0])[:, None])

    weights = as_float(kept)
    count = tf.reduce_sum(weights, 1)
    scale = tf.reduce_sum(weights * distances, 1) / count / _MEAN_DISTANCE
    offsets *= (weights / scale[:, None])[..., None]
    weights *= tf.exp(-0.5 * tf.square(distances / (_FRAME_WIDTH * scale[:, None])))
    axes = principal_axes(weighted_moments(offsets, weights)[1])
    offsets = tf.matmul(offsets, axes)
    extent = tf.sqrt(tf.linalg.diag_part(tf.matmul(offsets, offsets, transpose_a=True)) / count[:, None])
    contents = _contents(support, indices, axes / scale[:, None, None])
    return Neighbourhoods(indices, joined, loose, axes, scale, extent, offsets, contents)


def _contents(support: Support, indices: tf.Tensor, to_local: tf.Tensor) -> tf.Tensor:
    """Each pool's size, by itself and beside its neighbours', its covariance, and the gauge's verdicts."""
    log_count = tf.math.log(support.counts)
    sizes = [0.5 * log_count, 1 - tf.math.rsqrt(support.counts)]
    beside_neighbours = log_count - tf.reduce_mean(tf.gather(log_count, indices), 1)
    spread = tf.reshape(tf.matmul(to_local, support.spreads, transpose_a=True) @ to_local, [-1, 9])
    upper_triangle = tf.asinh(8 * tf.gather(spread, [0, 1, 2, 4, 5, 8], axis=1))
    about_pool = tf.stack([*sizes, beside_neighbours, as_float(support.wire)], 1)
    return tf.concat([about_pool, upper_triangle, support.foliage[:, None]], 1)
