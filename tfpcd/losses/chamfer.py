"""Losses that pair each point with its nearest in the other cloud.

Shapes: N and M points, D coordinates, and any leading batch dimensions.
"""

from typing import Any

import tensorflow as tf

from tfpcd.losses.pairs import Padded, over_pairs
from tfpcd.ops.nearest import nearest_index


def chamfer_distance(
    a: Any,
    b: Any,
    *,
    a_lengths: Any = None,
    b_lengths: Any = None,
    bidirectional: bool = True,
    squared: bool = True,
) -> tf.Tensor:
    """The mean squared distance from each point of `a` to its nearest in `b`, plus that from `b` to `a`.

    Args:
        a: `[..., N, D]`.
        b: `[..., M, D]`. The batch dimensions of the two broadcast.
        a_lengths: `[...]` integers. Only each cloud's first so many points count.
        b_lengths: The same for `b`.
        bidirectional: If false, only the distance from `a` to `b`.
        squared: If false, the mean of the distances themselves.

    Returns:
        `[...]`, float64 if an input is and otherwise float32. NaN where a point that counts is not finite.

    Raises:
        ValueError: The shapes do not fit, or a cloud has no points.
        tf.errors.InvalidArgumentError: A length is below 1 or above its cloud's size, or a cloud whose size
            is known only when the graph runs has no points.
    """
    return over_pairs(_chamfer, a, b, a_lengths, b_lengths, bidirectional=bidirectional, squared=squared)


def point_distances(
    a: Any, b: Any, *, a_lengths: Any = None, b_lengths: Any = None, squared: bool = True
) -> tf.Tensor:
    """The `[..., N]` squared distance from each point of `a` to its nearest in `b`, and 0 for padding.

    The arguments and errors are those of `chamfer_distance`.
    """
    return over_pairs(_point_distances, a, b, a_lengths, b_lengths, squared=squared)


def density_aware_chamfer(
    a: Any, b: Any, *, a_lengths: Any = None, b_lengths: Any = None, alpha: float = 1000.0
) -> tf.Tensor:
    """A Chamfer distance that also punishes uneven density, and that far points cannot dominate.

    This is the loss of Wu et al. 2021, "Density-aware Chamfer distance", as their code computes it. A point
    at distance d from its nearest scores `1 - exp(-alpha * d**2) * fair / count`. There `count` is how many
    points share that nearest, and `fair` is how many would if they were spread evenly. The result is the mean
    of the two directions' mean scores.

    Args:
        a: `[..., N, D]`. It and the next three are as in `chamfer_distance`, and so are the errors.
        b: `[..., M, D]`.
        a_lengths: `[...]` integers.
        b_lengths: `[...]` integers.
        alpha: The default is for scoring shapes of unit size. Points more than about `2 / sqrt(alpha)` from
            the other cloud get almost no gradient, so training needs a smaller value, such as 40.

    Returns:
        `[...]`. For clouds of one size it lies between 0, for equal clouds, and 1.
    """
    if not 0 < alpha < float("inf"):
        raise ValueError(f"alpha must be positive, not {alpha}.")
    return over_pairs(_density_aware, a, b, a_lengths, b_lengths, alpha=float(alpha))


def _nearest(own: Padded, other: Padded) -> tuple[tf.Tensor, tf.Tensor]:
    """Each point's `[B, N]` squared distance to its nearest, and that one's index.

    The search has no gradient and the distances are then computed again, so memory is linear.
    """
    index = tf.minimum(nearest_index(own.points, other.searchable), other.lengths - 1)
    offsets = own.points - tf.gather(other.points, index, batch_dims=1)
    return tf.reduce_sum(offsets * offsets, -1), index


def _distances(own: Padded, other: Padded, squared: bool) -> tf.Tensor:
    squares, _ = _nearest(own, other)
    if squared:
        return squares
    # The root's slope at 0 is infinite, and would make the gradient NaN.
    touching = tf.equal(squares, 0)
    return tf.where(touching, squares, tf.sqrt(tf.where(touching, tf.ones_like(squares), squares)))


def _point_distances(own: Padded, other: Padded, squared: bool) -> tf.Tensor:
    return own.masked(_distances(own, other, squared))


def _chamfer(first: Padded, second: Padded, bidirectional: bool, squared: bool) -> tf.Tensor:
    distance = first.mean(_distances(first, second, squared))
    if bidirectional:
        distance += second.mean(_distances(second, first, squared))
    return distance


def _density_aware(first: Padded, second: Padded, alpha: float) -> tf.Tensor:
    def one_way(own: Padded, other: Padded) -> tf.Tensor:
        squares, index = _nearest(own, other)
        batch, size = tf.shape(other.points)[0], tf.shape(other.points)[1]
        in_batch = index + size * tf.range(batch)[:, None]
        counts = tf.math.unsorted_segment_sum(own.masked(tf.ones_like(squares)), in_batch, batch * size)
        count = tf.maximum(tf.gather(counts, in_batch), 1)
        fair = tf.cast(own.lengths / other.lengths, squares.dtype)
        return own.mean(1 - tf.exp(-alpha * squares) * fair / count)

    return (one_way(first, second) + one_way(second, first)) / 2
