"""The cell network's layers. They work in each point's own frame.

Whatever they add to a position is scaled by the neighbourhood's extent along that axis. So flat stays flat
and straight stays straight, whatever the weights.

Shapes: N points, K neighbours, Q queries a point, W the width of a code.
"""

from typing import Any, NamedTuple

import keras
import tensorflow as tf

from tfpcd.layers.dense import DenseBlock, output_block, perceptron

EDGE_WIDTH, _HEADS, _QUERY_WIDTH = 32, 4, 48

# Errors are learned as the log of their sum with this floor, so that the smallest do not count the most.
ERROR_FLOOR = 0.01
# A typical expected error is the exponential of this, in spacings.
_TYPICAL_LOG_ERROR = -3
# A neighbourhood that is narrower than this many spacings is a line.
_LINE_WIDTH = 0.05
# A covariance root is a lower triangle. These are a typical cell's six entries, and their places in the
# matrix, where place 6 stands for a zero.
_TYPICAL_ROOT = [0.25, 0, 0.25, 0, 0, 0.1]
_LOWER_TRIANGLE = [[0, 6, 6], [1, 2, 6], [3, 4, 5]]


class Guess(NamedTuple):
    """What a round found: `[N, W]` state, `[N, 3]` foot and normal, and `[N, 2 EDGE_WIDTH]` messages.

    The first half of the messages is what a point asks of its neighbours, and the second what it tells them.
    """

    state: tf.Tensor
    foot: tf.Tensor
    normal: tf.Tensor
    messages: tf.Tensor


class Guide(NamedTuple):
    """What the decoder needs of N cells: `[3, N]` foot, normal and extent, and two `[N, C]` codes."""

    foot: tf.Tensor
    normal: tf.Tensor
    extent: tf.Tensor
    gain: tf.Tensor
    shift: tf.Tensor


class Landing(NamedTuple):
    """The `[3, Q, N]` move of each query to the surface, the normal there, and the logs of their errors."""

    move: tf.Tensor
    normal: tf.Tensor
    log_error: tf.Tensor
    log_angle: tf.Tensor


def normalise(state: tf.Tensor) -> tf.Tensor:
    return state * tf.math.rsqrt(tf.reduce_mean(state * state, -1, keepdims=True) + 1e-4)


class NeighbourEncoder(keras.layers.Layer):
    """One round of a PointNet over each neighbourhood, pooled by learned weights.

    Args:
        channels: Numbers that describe each neighbour.
        width: Size of the code.
        last: Whether no round follows, so that no messages are needed.
    """

    def __init__(self, channels: int, width: int, last: bool, **kwargs: Any) -> None:
        super().__init__(autocast=False, **kwargs)
        self.embed = self.add_weight(
            shape=(channels, EDGE_WIDTH), initializer="lecun_normal", name="embedding"
        )
        self.edges = perceptron(EDGE_WIDTH, (EDGE_WIDTH,))
        self.gates = perceptron(EDGE_WIDTH, (), _HEADS)
        self.update = perceptron(_HEADS * EDGE_WIDTH + width + 6, (width, width))
        self.mix = self.add_weight(shape=(width, width), initializer="glorot_uniform", name="mix")
        self.surface = perceptron(width, (), 6, gain=0.1)
        self.messages = None if last else perceptron(width, (), 2 * EDGE_WIDTH, gain=0.5)
        self.built = True

    @property
    def adam_weights(self) -> list[keras.Variable]:
        return [self.embed]

    def call(
        self, geometry: tf.Tensor, context: tf.Tensor, state: tf.Tensor, extent: tf.Tensor, carried: tf.Tensor
    ) -> Guess:
        """The next guess.

        Args:
            geometry: `[channels, N, K]`.
            context: What the last round's messages add to each neighbour's first layer.
            state: `[N, W]` from the last round.
            extent: `[N, 3]`.
            carried: `[N, W]`, to which this round adds.
        """
        channels, _, count = geometry.shape
        embedded = tf.matmul(tf.reshape(geometry, [channels, -1]), self.embed, transpose_a=True)
        embedded = tf.reshape(embedded, [-1, count, EDGE_WIDTH])
        edges = tf.cast(self.edges(tf.nn.relu(embedded + context)), tf.float32)
        gates = tf.sigmoid(self.gates(edges))
        gated_sums = tf.matmul(gates, edges, transpose_a=True)
        pooled = tf.reshape(gated_sums, [-1, _HEADS * EDGE_WIDTH]) * (2 / count)
        inputs = tf.concat([normalise(state), pooled, extent, 0.5 * tf.math.log(extent + 0.01)], -1)
        state = carried + tf.cast(self.update(inputs), tf.float32) @ self.mix
        code = normalise(state)
        foot, tilt = tf.split(self.surface(code), 2, -1)
        normal = tf.math.l2_normalize(2 * extent[:, 2:] * tilt + [0, 0, 1], -1)
        # The foot lies along the normal, which leans no further than the neighbourhood is thick.
        messages = self.messages(code) if self.messages else code[:, :0]
        return Guess(state, foot * extent[:, 2:], normal, messages)


class CellDecoder(keras.layers.Layer):
    """Decodes a point's code into its cell, and moves any point near that cell onto the surface."""

    def __init__(self, width: int, **kwargs: Any) -> None:
        super().__init__(autocast=False, **kwargs)
        self.outline = perceptron(width, (64,), 10, gain=0.1)
        self.condition = perceptron(width, (), 2 * _QUERY_WIDTH, gain=0.7)
        self.embed = self.add_weight(shape=(7, _QUERY_WIDTH), initializer="he_normal", name="embedding")
        self.network = perceptron(_QUERY_WIDTH, (_QUERY_WIDTH, _QUERY_WIDTH), 6, gain=0.1)
        self.bearing = output_block(4, gain=1e-3)
        self.bearing.build((None, _QUERY_WIDTH))
        self.built = True

    @property
    def adam_weights(self) -> list[keras.Variable]:
        return [self.embed]

    def call(self, code: tf.Tensor, extent: tf.Tensor) -> tuple[tf.Tensor, ...]:
        """The cell's `[N]` log area, `[N, 3]` mean, `[N, 3, 3]` covariance root, and its gain and shift."""
        log_area, mean, root = tf.split(self.outline(code), [1, 3, 6], -1)
        root = tf.gather(tf.pad(root + _TYPICAL_ROOT, [[0, 0], [0, 1]]), _LOWER_TRIANGLE, axis=1)
        gain, shift = tf.split(self.condition(code), 2, -1)
        return log_area[:, 0], mean * extent, root * extent[..., None], 1 + gain, shift

    def project(self, queries: tf.Tensor, guide: Guide) -> Landing:
        """Moves `[3, Q, N]` queries onto the surface. Coordinates come first, for speed."""
        foot, normal, extent = guide.foot[:, None], guide.normal[:, None], guide.extent[:, None]
        offsets = queries - foot
        height = tf.reduce_sum(offsets * normal, 0)
        inputs = tf.concat([2 * offsets, 4 * height * normal, tf.reduce_sum(offsets * offsets, 0)[None]], 0)
        embedded = tf.matmul(tf.reshape(inputs, [7, -1]), self.embed, transpose_a=True)
        embedded = tf.reshape(embedded, [queries.shape[1], -1, _QUERY_WIDTH])
        hidden = tf.nn.relu(embedded * guide.gain + guide.shift)
        *hidden_blocks, last_block = self.network.blocks
        for block in hidden_blocks:
            hidden = block(hidden)
        outputs = _outputs_first([last_block, self.bearing], hidden)
        free, lift, hold, log_error, tilt, log_ratio = tf.split(outputs, [3, 1, 1, 1, 3, 1])

        _, width, thickness = tf.unstack(extent)
        move = extent * free + normal * (thickness * (lift + 2 * hold * height) - height)
        onto_line = offsets[1] * tf.exp(-tf.square(width / _LINE_WIDTH))
        move -= tf.stack([0 * onto_line, onto_line, 0 * onto_line])
        log_error = log_error[0] + _TYPICAL_LOG_ERROR
        bearing = tf.math.l2_normalize(normal + 4 * thickness * tilt, 0)
        return Landing(move, bearing, log_error, tf.stop_gradient(log_error) + log_ratio[0])


def _outputs_first(blocks: list[DenseBlock], hidden: tf.Tensor) -> tf.Tensor:
    """Plain dense layers on `[Q, N, C]` inputs, in one product, as `[outputs, Q, N]`."""
    kernel, bias = tf.concat([b.kernel for b in blocks], 1), tf.concat([b.bias for b in blocks], 0)
    rows = tf.reshape(tf.cast(hidden, tf.float32), [-1, hidden.shape[-1]])
    outputs = tf.matmul(kernel, rows, transpose_a=True, transpose_b=True) + bias[:, None]
    return tf.reshape(outputs, [kernel.shape[1], hidden.shape[0], -1])
