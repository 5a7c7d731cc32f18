"""Small operations on many points, which the stages share."""

import numpy as np
import tensorflow as tf

from tfpcd.ops import noise

# Which row, and which column, each entry of a flattened 3 x 3 matrix is in.
_IN_ROW = np.repeat(np.eye(3, dtype=np.float32), 3, 0)
_IN_COLUMN = np.tile(np.eye(3, dtype=np.float32), (3, 1))


def offsets_to(points: tf.Tensor, indices: tf.Tensor, origins: tf.Tensor) -> tf.Tensor:
    """`[Q, K, 3]` float32 offsets from `[Q, 3]` origins to `points[indices]`, subtracted at full width."""
    flat = tf.reshape(tf.gather(points, indices), [-1, 3 * indices.shape[1]])
    # One long row a point is several times faster than broadcasting over rows of three.
    offsets = flat - tf.tile(origins, [1, indices.shape[1]])
    return tf.reshape(tf.cast(offsets, tf.float32), [-1, indices.shape[1], 3])


def squared_length(vectors: tf.Tensor) -> tf.Tensor:
    """Along the last axis, of size 3."""
    squares = tf.reshape(vectors * vectors, [-1, 3]) @ tf.ones([3, 1], vectors.dtype)
    return tf.ensure_shape(tf.reshape(squares, tf.shape(vectors)[:-1]), vectors.shape[:-1])


def length(vectors: tf.Tensor) -> tf.Tensor:
    """Along the last axis, of size 3."""
    return tf.sqrt(squared_length(vectors))


def out_of_frames(vectors: tf.Tensor, axes: tf.Tensor) -> tf.Tensor:
    """Each of `[M, 3, 3]` matrices times its `[M, 3]` vector. A batch of tiny products is much slower."""
    return ((vectors @ _IN_COLUMN.T) * tf.reshape(axes, [-1, 9])) @ _IN_ROW


def as_float(values: tf.Tensor) -> tf.Tensor:
    return tf.cast(values, tf.float32)


def rows_where(condition: tf.Tensor) -> tf.Tensor:
    """The int32 rows at which `[N]` booleans are true."""
    return tf.cast(tf.where(condition)[:, 0], tf.int32)


def sample_rows(points: tf.Tensor, most: int) -> tf.Tensor:
    """At most so many rows of `points`, at equal steps."""
    total = tf.shape(points)[0]
    return tf.range(0, total, total // most + 1)


def random_rows(points: tf.Tensor, every: tf.Tensor | float, fewest: int) -> tf.Tensor:
    """About one in `every` rows of `points`, but at least so many. The draw is always the same."""
    total = tf.shape(points)[0]
    chance = noise.uniform(tf.constant([0]), tf.range(total), 1)[0, :, 0] * every
    last_needed = -tf.math.top_k(-chance, tf.minimum(fewest, total)).values[-1]
    return rows_where(chance <= tf.maximum(1.0, last_needed))


def nearest_among(points: tf.Tensor, candidates: tf.Tensor, queries: tf.Tensor, count: int) -> tf.Tensor:
    """For `[Q, 3]` queries, the `[Q, count]` nearest of their `[Q, C]` candidate rows of `points`."""
    places = tf.math.top_k(-squared_length(offsets_to(points, candidates, queries)), count).indices
    return tf.gather(candidates, places, batch_dims=1)


def median(values: tf.Tensor) -> tf.Tensor:
    """Along the last axis. Of two middle values it is the larger."""
    return tf.math.top_k(values, (tf.shape(values)[-1] + 1) // 2).values[..., -1]


def weighted_moments(offsets: tf.Tensor, weights: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The `[N, 3]` mean and `[N, 3, 3]` covariance of `[N, K, 3]` offsets with `[N, K]` weights."""
    weights /= tf.reduce_sum(weights, 1, keepdims=True)
    mean = tf.matmul(weights[:, None], offsets)
    second = tf.matmul(offsets * weights[..., None], offsets, transpose_a=True)
    return mean[:, 0], second - tf.matmul(mean, mean, transpose_a=True)
