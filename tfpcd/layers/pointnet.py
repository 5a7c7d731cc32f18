"""The PointNet encoder."""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from tfpcd.layers.dense import DenseBlock, Stack
from tfpcd.ops.padding import fill_padding, padded
from tfpcd.ops.xla import compiling, kernel


@kernel
def _peak_gradient(upstream: tf.Tensor, features: tf.Tensor, peak: tf.Tensor) -> tf.Tensor:
    winners = tf.cast(tf.equal(features, peak[:, None]), features.dtype)
    return winners * (upstream / tf.reduce_sum(winners, 1))[:, None]


@tf.custom_gradient
def _max_pool(features: tf.Tensor) -> Any:
    """The maximum over points, with its gradient in one kernel."""
    peak = tf.reduce_max(features, 1)
    return peak, lambda upstream: _peak_gradient(upstream, features, peak)


@keras.saving.register_keras_serializable("tfpcd")
class PointNetEncoder(keras.layers.Layer):
    """`[B, N, C]` points to a `[B, L]` latent: one network on each point, then the maximum over points.

    For clouds of unequal sizes, call it with `[B]` `lengths` or with ragged points.

    Args:
        hidden: Widths of the hidden layers.
        latent: Size of the latent.
        activation: "prelu" or "relu".
    """

    def __init__(
        self, hidden: Sequence[int] = (64, 256), latent: int = 64, activation: str = "prelu", **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.hidden = tuple(hidden)
        self.latent = latent
        self.activation = activation

    def build(self, input_shape: Sequence[int]) -> None:
        widths = (*self.hidden, self.latent)
        blocks = [DenseBlock(units, self.activation, dtype=self.dtype_policy) for units in widths]
        self.network = Stack(input_shape[-1], blocks)

    def call(self, points: Any, lengths: Any = None, training: bool = False) -> tf.Tensor:
        points, mask = fill_padding(*padded(points, lengths))
        if mask is not None and training:
            # Batch norm must not count the padding, so the network gets the other points as one list.
            places = tf.where(mask[..., 0] > 0)
            rows = self.network(tf.gather_nd(points, places), training=True)
            return tf.math.unsorted_segment_max(rows, places[:, 0], tf.shape(points)[0])
        features = self.network(points, training=training)
        if compiling():
            # XLA may compute the features twice and round them differently. A gradient that looks for the
            # maximum's value then finds nothing, and is silently zero.
            winners = tf.one_hot(tf.argmax(features, 1), tf.shape(features)[1], axis=1, dtype=features.dtype)
            return tf.reduce_sum(features * winners, 1)
        return _max_pool(features) if training else tf.reduce_max(features, 1)

    def compute_output_shape(self, input_shape: Sequence[int]) -> tuple[int, ...]:
        return (input_shape[0], self.latent)
