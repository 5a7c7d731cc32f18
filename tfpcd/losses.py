"""The Chamfer distance.

Shapes: N and M points, D coordinates, and any leading batch dimensions.
"""

from typing import Any

import keras
import tensorflow as tf

from tfpcd.ops.checks import require
from tfpcd.ops.nearest import nearest_index
from tfpcd.ops.xla import compiling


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
    a, b = tf.convert_to_tensor(a), tf.convert_to_tensor(b)
    for name, cloud in (("a", a), ("b", b)):
        if (cloud.shape.rank or 0) < 2 or not cloud.shape[-1]:
            raise ValueError(f"{name} must have shape [..., points, coordinates], not {cloud.shape}.")
        if cloud.shape[-2] == 0:
            raise ValueError(f"{name} is empty: it has shape {cloud.shape}.")
    if a.shape[-1] != b.shape[-1]:
        raise ValueError(f"a and b must have equally many coordinates, not {a.shape[-1]} and {b.shape[-1]}.")
    try:
        batch = tf.broadcast_static_shape(a.shape[:-2], b.shape[:-2])
    except ValueError:
        raise ValueError(f"The batch dimensions of a {a.shape} and b {b.shape} do not broadcast.") from None

    dtype = tf.float64 if tf.float64 in (a.dtype, b.dtype) else tf.float32
    shape = tf.broadcast_dynamic_shape(tf.shape(a)[:-2], tf.shape(b)[:-2])
    a, a_lengths = _flatten(tf.cast(a, dtype), a_lengths, shape, "a")
    b, b_lengths = _flatten(tf.cast(b, dtype), b_lengths, shape, "b")
    distance = _chamfer(a.shape[-1], dtype)(a, b, a_lengths, b_lengths, bidirectional, squared)
    return tf.ensure_shape(tf.reshape(distance, shape), batch)


def _flatten(cloud: tf.Tensor, lengths: Any, batch: tf.Tensor, name: str) -> tuple[tf.Tensor, Any]:
    """Broadcasts a cloud and its lengths to `batch`, and makes that one dimension."""
    size, dims = tf.shape(cloud)[-2], cloud.shape[-1]
    if lengths is not None:
        lengths = tf.convert_to_tensor(lengths)
        if not lengths.dtype.is_integer:
            raise ValueError(f"{name}_lengths must be integers, not {lengths.dtype.name}.")
        lengths = tf.reshape(tf.broadcast_to(tf.cast(lengths, tf.int64), batch), [-1])
    cloud = tf.broadcast_to(cloud, tf.concat([batch, [size, dims]], 0))
    return tf.reshape(cloud, [tf.reduce_prod(batch), size, dims]), lengths


_TRACED: dict[tuple[int, tf.DType], Any] = {}


def _chamfer(dims: int, dtype: tf.DType) -> Any:
    """The graph for flat batches of any size."""
    if compiling():
        # A nested function's gradient would make XLA take the points for constants, and compile every call.
        return _flat_chamfer
    if (dims, dtype) not in _TRACED:
        _TRACED[dims, dtype] = tf.function(_flat_chamfer, reduce_retracing=True, autograph=False)
    return _TRACED[dims, dtype]


def _flat_chamfer(
    a: tf.Tensor, b: tf.Tensor, a_lengths: Any, b_lengths: Any, bidirectional: bool, squared: bool
) -> tf.Tensor:
    first, second = _Padded(a, a_lengths, "a"), _Padded(b, b_lengths, "b")
    distance = first.distance_to(second, squared)
    if bidirectional:
        distance += second.distance_to(first, squared)
    # The search passes over a point that is not finite. Zero times it is NaN, which no later step hides.
    return distance + tf.stop_gradient(sum(tf.reduce_sum(x.points * 0, [1, 2]) for x in (first, second)))


class _Padded:
    """`[B, N, D]` clouds, of which only the first `lengths` points count."""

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

    def distance_to(self, other: "_Padded", squared: bool) -> tf.Tensor:
        index = tf.minimum(nearest_index(self.points, other.searchable), other.lengths - 1)
        offsets = self.points - tf.gather(other.points, index, batch_dims=1)
        distances = tf.reduce_sum(offsets * offsets, -1)
        if not squared:
            touching = tf.equal(distances, 0)
            distances = tf.where(
                touching, distances, tf.sqrt(tf.where(touching, tf.ones_like(distances), distances))
            )
        if self.mask is not None:
            distances = tf.where(self.mask, distances, 0)
        return tf.reduce_sum(distances / tf.cast(self.lengths, distances.dtype), -1)


@keras.saving.register_keras_serializable("tfpcd")
class ChamferLoss(keras.losses.Loss):
    """`chamfer_distance` for `model.compile`. Channels of the target beyond the prediction's are ignored."""

    def __init__(self, squared: bool = True, name: str = "chamfer", **kwargs: Any) -> None:
        super().__init__(name=name, **kwargs)
        self.squared = squared

    def call(self, y_true: tf.Tensor, y_pred: tf.Tensor) -> tf.Tensor:
        return chamfer_distance(y_true[..., : y_pred.shape[-1]], y_pred, squared=self.squared)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "squared": self.squared}
