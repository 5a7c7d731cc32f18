"""The fully connected decoder, the baseline of both papers."""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from tfpcd.layers.decoder import Decoder
from tfpcd.layers.dense import DenseBlock, Stack, output_block
from tfpcd.ops.checks import require


@keras.saving.register_keras_serializable("tfpcd")
class MLPDecoder(Decoder):
    """One output unit a coordinate, so always `num_points` points, whatever the seed.

    Args:
        hidden: Widths of the hidden layers.
        batch_norm: Whether they normalise.
        activation: "prelu" or "relu".
    """

    fixed_count = True

    def __init__(
        self, hidden: Sequence[int] = (32,), batch_norm: bool = True, activation: str = "prelu", **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.hidden = tuple(hidden)
        self.batch_norm = batch_norm
        self.activation = activation

    def build(self, input_shape: Sequence[int]) -> None:
        blocks = [
            DenseBlock(n, self.activation, self.batch_norm, dtype=self.dtype_policy) for n in self.hidden
        ]
        self.network = Stack(input_shape[-1], [*blocks, output_block(3 * self.num_points)])

    def points(self, code: Any, seed: tf.Tensor, indices: tf.Tensor, training: bool = False) -> tf.Tensor:
        require(tf.size(indices) == self.num_points, refusal(self.num_points))
        return tf.reshape(self.network(code, training=training), [-1, self.num_points, 3])


def refusal(count: int) -> str:
    """Why a decoder of a fixed count gives no other."""
    return (
        f"num_points must be {count}: the MLP decoder has one output unit a coordinate. "
        "A sampling decoder gives any count."
    )
