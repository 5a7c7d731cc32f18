"""Batches of clouds of unequal sizes.

Such a batch is a `tf.RaggedTensor`, or `[B, N, C]` points of which only each cloud's first `lengths` count.
"""

from typing import Any

import tensorflow as tf

from tfpcd.ops.checks import require


def padded(points: Any, lengths: Any = None) -> tuple[tf.Tensor, tf.Tensor | None]:
    """Either kind of batch as dense points and their lengths. Those are None if every point counts."""
    if not isinstance(points, tf.RaggedTensor):
        return points, lengths
    if lengths is not None:
        raise ValueError("Ragged points know their lengths, so lengths must be None.")
    return points.to_tensor(), points.row_lengths()


def fill_padding(points: tf.Tensor, lengths: Any) -> tuple[tf.Tensor, tf.Tensor | None]:
    """Replaces the padding, whatever it holds, by copies of each cloud's first point. No maximum sees those.

    Returns:
        The points, and a `[B, N, 1]` mask of their type that is 1 for the points that count. Without
        `lengths`, the points as they are and None.
    """
    if lengths is None:
        return points, None
    size = tf.shape(points)[1]
    lengths = tf.cast(lengths, tf.int32)
    require((lengths > 0) & (lengths <= size), "lengths must lie between 1 and the number of points,", size)
    counts = tf.sequence_mask(lengths, size)[..., None]
    return tf.where(counts, points, points[:, :1]), tf.cast(counts, points.dtype)


def mean_over_points(values: tf.Tensor, mask: tf.Tensor | None) -> tf.Tensor:
    """The `[B, C]` means of `[B, N, C]` values over the points that count."""
    if mask is None:
        return tf.reduce_mean(values, 1)
    mask = tf.cast(mask, values.dtype)
    return tf.reduce_sum(values * mask, 1) / tf.reduce_sum(mask, 1)
