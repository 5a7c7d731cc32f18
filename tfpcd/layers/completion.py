"""An anchor encoder for partial scans.

Shapes: B clouds, A anchors, H heads.
"""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from tfpcd.layers.anchors import PATCH, POOLED, REACHES, AnchorEncoder
from tfpcd.layers.dense import DenseBlock, perceptron
from tfpcd.ops.padding import fill_padding, padded

_STATE, _WIDTH, _HEAD_SIZE = 64, 128, 16
# What each head takes off an anchor's logit for its squared distance. Two heads reach the whole shape.
_NEARNESS = (0.0, 0.0, 4.0, 16.0)
# Logits are cosines times this, so that no growth of the weights can saturate the attention.
_SHARPNESS = 8.0


@keras.saving.register_keras_serializable("tfpcd")
class CompletionEncoder(AnchorEncoder):
    """`[B, N, C]` points on a part of a shape to a `[B, L]` latent of the whole, for `AnchorDecoder`.

    An anchor on the hidden side has no points to pool. So each anchor starts from a code of the whole input,
    and in every round it also attends to the other anchors (Vaswani et al., "Attention is all you need",
    2017). Its arguments are those of `AnchorEncoder`.
    """

    def build(self, input_shape: Sequence[int]) -> None:
        self._build_pooling(input_shape[-1])
        self.overview = perceptron(self.hidden[-1], (_WIDTH,), _STATE, gain=0.5)
        spread = keras.initializers.RandomNormal(stddev=0.5)
        self.identity = self.add_weight(
            shape=(self.anchors, _STATE), initializer=spread, name="identity", autocast=False
        )
        known = _STATE + POOLED
        heard = len(_NEARNESS) * _HEAD_SIZE
        self.attentions = [_Attention(known) for _ in REACHES]
        self.rounds = [perceptron(known + heard, (_WIDTH, _WIDTH), 3 + _STATE, gain=0.3) for _ in REACHES]
        self.summarise = perceptron(_STATE, (), self.latent // self.anchors - 3)

    @property
    def adam_weights(self) -> list[keras.Variable]:
        """The matrices that Muon leaves to Adam."""
        return [self.home, self.identity]

    def call(self, points: Any, lengths: Any = None, training: bool = False) -> tf.Tensor:
        points, lengths = padded(points, lengths)
        points, mask = fill_padding(tf.cast(points, tf.float32), lengths)
        outline = self._outline(points, training)
        anchors = self._first_anchors(outline)
        state = self.identity + self.overview(outline)[:, None]
        for reach, attend, update in zip(REACHES, self.attentions, self.rounds, strict=True):
            # Unlike in `AnchorEncoder`, nothing pulls an anchor to its points: it may belong behind them.
            pooled, _ = self._pool(points, mask, anchors, reach)
            known = tf.concat([state, pooled], -1)
            change = update(tf.concat([known, attend(known, anchors)], -1))
            anchors += PATCH * change[..., :3]
            state += change[..., 3:]
        return self._latent(anchors, state)


class _Attention(keras.layers.Layer):
    """What each anchor hears from the others, given `[B, A, channels]` and their `[B, A, 3]` places."""

    def __init__(self, channels: int, **kwargs: Any) -> None:
        super().__init__(autocast=False, **kwargs)
        self.project = _HiddenProjection(3 * len(_NEARNESS) * _HEAD_SIZE, None, batch_norm=False)
        self.project.build((None, channels))
        self.built = True

    def call(self, known: tf.Tensor, anchors: tf.Tensor) -> tf.Tensor:
        count, heads = known.shape[1], len(_NEARNESS)
        parts = tf.reshape(tf.cast(self.project(known), tf.float32), [-1, count, 3 * heads, _HEAD_SIZE])
        queries, keys, values = tf.split(tf.transpose(parts, [0, 2, 1, 3]), 3, axis=1)
        likeness = tf.matmul(tf.nn.l2_normalize(queries, -1), tf.nn.l2_normalize(keys, -1), transpose_b=True)
        # The squared distance, less the querying anchor's own square, which no softmax sees.
        apart = tf.reduce_sum(anchors**2, -1)[:, None] - 2 * tf.matmul(anchors, anchors, transpose_b=True)
        logits = _SHARPNESS * likeness - tf.constant(_NEARNESS)[:, None, None] * apart[:, None]
        heard = tf.matmul(tf.nn.softmax(logits), values)
        return tf.reshape(tf.transpose(heard, [0, 2, 1, 3]), [-1, count, heads * _HEAD_SIZE])


class _HiddenProjection(DenseBlock):
    """A block without an activation that is no output layer, so Muon updates it."""

    @property
    def adam_weights(self) -> list[keras.Variable]:
        return []
