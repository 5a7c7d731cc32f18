"""What every loss does first: checking two batches of clouds, flattening them, and hiding their padding.

Shapes: B pairs, N and M points, D coordinates.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import tensorflow as tf

from tfpcd.ops.checks import require
from tfpcd.ops.xla import compiling


class Padded:
    """`[B, N, D]` clouds, of which only the first `lengths` points count.

    Attributes:
        points: With zeros for the padding.
        searchable: With infinity for the padding, which is then nobody's nearest.
        lengths: `[B, 1]` integers, or one for all.
        mask: `[B, N]`, true for the points that count, or None if all do.
    """

    def __init__(self, points: tf.Tensor, lengths: Any, name: str) -> None:
        size = tf.shape(points)[1]
        require(size > 0, f"{name} is empty.")
        self.points, self.searchable, self.lengths, self.mask = points, points, size, None
        if lengths is not None:
            possible = (lengths > 0) & (lengths <= tf.cast(size, tf.int64))
            require(possible, f"{name}_lengths must lie between 1 and the number of points,", size)
            self.lengths = tf.clip_by_value(tf.cast(lengths, tf.int32), 1, size)[:, None]
            self.mask = tf.range(size) < self.lengths
            self.points = tf.where(self.mask[..., None], points, 0)
            self.searchable = tf.where(self.mask[..., None], points, float("inf"))
            # XLA drops assertions.
            self.points += tf.cast(tf.where(possible, 0.0, float("nan")), points.dtype)[:, None, None]

    def masked(self, values: tf.Tensor) -> tf.Tensor:
        """`values[B, N]` with zeros for the padding."""
        return values if self.mask is None else tf.where(self.mask, values, 0)

    def shares(self, values: tf.Tensor) -> tf.Tensor:
        """What each of `values[B, N]` adds to its cloud's mean."""
        return self.masked(values) / tf.cast(self.lengths, values.dtype)

    def mean(self, values: tf.Tensor) -> tf.Tensor:
        """The `[B]` means of `values[B, N]` over the points that count."""
        return tf.reduce_sum(self.shares(values), -1)


def over_pairs(
    function: Callable[..., tf.Tensor], a: Any, b: Any, a_lengths: Any, b_lengths: Any, **options: float
) -> tf.Tensor:
    """Gives `function(first: Padded, second: Padded, **options)` any batch dimensions.

    The function returns `[B]` or `[B, N]`. That becomes NaN for a pair with a point that is not finite.
    """
    a, b = tf.convert_to_tensor(a), tf.convert_to_tensor(b)
    known_batch = _checked_batch_shape(a, b)
    dtype = tf.float64 if tf.float64 in (a.dtype, b.dtype) else tf.float32
    batch = tf.broadcast_dynamic_shape(tf.shape(a)[:-2], tf.shape(b)[:-2])
    flat_a, a_lengths = _flatten(tf.cast(a, dtype), a_lengths, batch, "a")
    flat_b, b_lengths = _flatten(tf.cast(b, dtype), b_lengths, batch, "b")

    # A nested function's gradient would make XLA take the points for constants, and compile every call.
    run = _run if compiling() else _traced(function, a.shape[-1], dtype)
    result = run(function, flat_a, flat_b, a_lengths, b_lengths, options)
    result = tf.reshape(result, tf.concat([batch, tf.shape(result)[1:]], 0))
    is_per_point = result.shape.rank == known_batch.rank + 1
    return tf.ensure_shape(result, [*known_batch, a.shape[-2]] if is_per_point else known_batch)


def _checked_batch_shape(a: tf.Tensor, b: tf.Tensor) -> tf.TensorShape:
    for name, cloud in (("a", a), ("b", b)):
        if (cloud.shape.rank or 0) < 2 or not cloud.shape[-1]:
            raise ValueError(f"{name} must have shape [..., points, coordinates], not {cloud.shape}.")
        if cloud.shape[-2] == 0:
            raise ValueError(f"{name} is empty: it has shape {cloud.shape}.")
    if a.shape[-1] != b.shape[-1]:
        raise ValueError(f"a and b must have equally many coordinates, not {a.shape[-1]} and {b.shape[-1]}.")
    try:
        return tf.broadcast_static_shape(a.shape[:-2], b.shape[:-2])
    except ValueError:
        raise ValueError(f"The batch dimensions of a {a.shape} and b {b.shape} do not broadcast.") from None


def _flatten(cloud: tf.Tensor, lengths: Any, batch: tf.Tensor, name: str) -> tuple[tf.Tensor, Any]:
    """Broadcasts a cloud and its lengths to `batch`, and makes that one dimension."""
    size = tf.shape(cloud)[-2]
    dims = cloud.shape[-1]
    if lengths is not None:
        lengths = tf.convert_to_tensor(lengths)
        if not lengths.dtype.is_integer:
            raise ValueError(f"{name}_lengths must be integers, not {lengths.dtype.name}.")
        lengths = tf.reshape(tf.broadcast_to(tf.cast(lengths, tf.int64), batch), [-1])
    cloud = tf.broadcast_to(cloud, tf.concat([batch, [size, dims]], 0))
    return tf.reshape(cloud, [tf.reduce_prod(batch), size, dims]), lengths


@cache
def _traced(*_kind: Any) -> Any:
    """A graph for flat batches of any size. Each kind has its own, so that only the sizes are relaxed."""
    return tf.function(_run, reduce_retracing=True, autograph=False)


def _run(
    function: Callable[..., tf.Tensor],
    a: tf.Tensor,
    b: tf.Tensor,
    a_lengths: Any,
    b_lengths: Any,
    options: dict[str, float],
) -> tf.Tensor:
    first, second = Padded(a, a_lengths, "a"), Padded(b, b_lengths, "b")
    result = function(first, second, **options)
    # A search passes over a point that is not finite. Zero times it is NaN, which no later step hides.
    spoiled = tf.stop_gradient(sum(tf.reduce_sum(cloud.points * 0, [1, 2]) for cloud in (first, second)))
    return result + (spoiled if result.shape.rank == 1 else spoiled[:, None])
