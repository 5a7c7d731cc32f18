"""Each point's neighbours, in a frame and at a scale of its own.

Shapes: N points, K neighbours, the first of which is the point itself.
"""

from typing import NamedTuple

import tensorflow as tf

NEIGHBOURS = 20
# A neighbour lies across a gap if it is farther away than this many times its own farthest neighbour.
_GAP = 2.0


class Neighbourhoods(NamedTuple):
    """A cloud's neighbourhoods.

    Attributes:
        indices: `[N, K]`. A neighbour across a gap is replaced by the point itself.
        joined: `[N, K]`, true where the two points are sampled about as densely.
        loose: `[N]`, true for a point with too few neighbours to span a surface.
        axes: `[N, 3, 3]`. The columns run from the direction of most spread to that of least.
        scale: `[N]`, about the spacing of the points.
        extent: `[N, 3]`, the root mean square of `offsets`.
        offsets: `[N, K, 3]` to the neighbours, along `axes` and in units of `scale`.
    """

    indices: tf.Tensor
    joined: tf.Tensor
    loose: tf.Tensor
    axes: tf.Tensor
    scale: tf.Tensor
    extent: tf.Tensor
    offsets: tf.Tensor


def offsets_to(points: tf.Tensor, indices: tf.Tensor, origins: tf.Tensor) -> tf.Tensor:
    """`[Q, K, 3]` float32 offsets from `[Q, 3]` origins to `points[indices]`, subtracted at full width."""
    flat = tf.reshape(tf.gather(points, indices), [-1, 3 * indices.shape[1]])
    # One long row a point is several times faster than broadcasting over rows of three.
    offsets = flat - tf.tile(origins, [1, indices.shape[1]])
    return tf.reshape(tf.cast(offsets, tf.float32), [-1, indices.shape[1], 3])


def squared_length(vectors: tf.Tensor) -> tf.Tensor:
    """Along the last axis, of size 3."""
    squares = tf.reshape(vectors * vectors, [-1, 3]) @ tf.ones([3, 1])
    return tf.ensure_shape(tf.reshape(squares, tf.shape(vectors)[:-1]), vectors.shape[:-1])


def neighbourhoods(points: tf.Tensor, indices: tf.Tensor) -> Neighbourhoods:
    """From `[N, 3]` distinct points and the `[N, K]` indices of their nearest, nearest first."""
    offsets = offsets_to(points, indices, points)
    distances = tf.sqrt(squared_length(offsets))
    joined = distances <= _GAP * tf.gather(tf.reduce_max(distances, 1), indices)
    # A sparse point beside a dense region keeps the dense points that are no farther than its own kind.
    kept = distances <= 1.5 * tf.reduce_max(tf.where(joined, distances, 0), 1, keepdims=True)
    loose = tf.reduce_sum(tf.cast(joined, tf.int32), 1) < 4
    kept |= loose[:, None]
    # The point itself may stand in for neighbours that the caller left out. It counts once.
    kept &= (distances > 0) | (tf.range(indices.shape[1]) == 0)
    weights = tf.cast(kept, tf.float32)
    count = tf.reduce_sum(weights, 1)
    scale = tf.maximum(tf.reduce_sum(weights * distances, 1) / count / 1.65, 1e-18)
    offsets *= (weights / scale[:, None])[..., None]

    weights *= tf.exp(-0.25 * tf.square(tf.minimum(distances / scale[:, None], 10)))
    weights /= tf.reduce_sum(weights, 1, keepdims=True)
    mean = tf.matmul(weights[:, None], offsets)
    covariance = tf.matmul(offsets * weights[..., None], offsets, transpose_a=True)
    axes = tf.linalg.eigh(covariance - tf.matmul(mean, mean, transpose_a=True))[1][..., ::-1]
    offsets = tf.matmul(offsets, axes)
    extent = tf.sqrt(tf.linalg.diag_part(tf.matmul(offsets, offsets, transpose_a=True)) / count[:, None])
    indices = tf.where(kept, indices, tf.range(tf.shape(points)[0])[:, None])
    return Neighbourhoods(indices, joined, loose, axes, scale, extent, offsets)
