"""The default auto-encoder's layers. Its latent is A anchors, each the centre and form of a surface patch."""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from tfpcd.errors import UserError
from tfpcd.layers.decoder import Decoder
from tfpcd.layers.dense import perceptron
from tfpcd.ops import noise
from tfpcd.ops.padding import fill_padding, mean_over_points, padded

# The reach of an anchor in each round, as the deviation of a Gaussian in the unit frame.
REACHES = (0.1, 0.07, 0.05)
_POINT_FEATURES, _STATE, _WIDTH = 32, 48, 128
# What an anchor pools: its points' features, their centre, its own place, and how many they are.
POOLED = _POINT_FEATURES + 7
# Offsets from an anchor are about this long.
PATCH = 0.1
# What an anchor with less mass than this pools fades to zero.
_LEAST_MASS = 0.01


@keras.saving.register_keras_serializable("tfpcd")
class AnchorEncoder(keras.layers.Layer):
    """`[B, N, C]` points in the unit sphere to a `[B, L]` latent.

    A PointNet places the anchors, so that each has a like place in like shapes. Then, in a few rounds, the
    anchors share the points out softly, and each moves by what it pooled. Points reach the latent only
    through these pools. For clouds of unequal sizes, call it with `[B]` `lengths` or with ragged points.

    Args:
        hidden: Widths of the PointNet.
        latent: Size of the latent, a multiple of `anchors`.
        anchors: Their number.
    """

    def __init__(
        self, hidden: Sequence[int] = (32, 64, 128), latent: int = 1024, anchors: int = 64, **kwargs: Any
    ) -> None:
        super().__init__(**{**kwargs, "autocast": False})
        self.hidden = tuple(hidden)
        self.latent = latent
        self.anchors = anchors

    def build(self, input_shape: Sequence[int]) -> None:
        self._build_pooling(input_shape[-1])
        self.rounds = [perceptron(POOLED + _STATE, (_WIDTH, _WIDTH), 3 + _STATE, gain=0.3) for _ in REACHES]
        self.summarise = perceptron(_STATE, (), self.latent // self.anchors - 3)

    def _build_pooling(self, channels: int) -> None:
        self.pointnet = perceptron(channels, self.hidden[:-1], self.hidden[-1])
        self.place = perceptron(self.hidden[-1], (256, 256), self.anchors * 3, gain=0.1)
        spread = keras.initializers.RandomNormal(stddev=0.2)
        self.home = self.add_weight(
            shape=(self.anchors, 3), initializer=spread, name="embedding", autocast=False
        )
        self.describe = perceptron(channels, (_POINT_FEATURES, _POINT_FEATURES))

    @property
    def adam_weights(self) -> list[keras.Variable]:
        """The matrices that Muon leaves to Adam."""
        return [self.home]

    def call(self, points: Any, lengths: Any = None, training: bool = False) -> tf.Tensor:
        points, lengths = padded(points, lengths)
        points, mask = fill_padding(tf.cast(points, tf.float32), lengths)
        anchors = self._first_anchors(self._outline(points, training))
        state = tf.zeros([tf.shape(points)[0], self.anchors, _STATE])
        for reach, update in zip(REACHES, self.rounds, strict=True):
            pooled, pull = self._pool(points, mask, anchors, reach)
            change = update(tf.concat([state, pooled], -1))
            anchors += PATCH * (pull + change[..., :3])
            state += change[..., 3:]
        return self._latent(anchors, state)

    def _first_anchors(self, outline: tf.Tensor) -> tf.Tensor:
        return self.home + tf.reshape(self.place(outline), [-1, self.anchors, 3])

    def _pool(
        self, points: tf.Tensor, mask: tf.Tensor | None, anchors: tf.Tensor, reach: float
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """What each anchor learns of its share of the points, and the way to their centre, in patches."""
        xyz = points[..., :3]
        shares = _shares(xyz, anchors, reach)
        offsets = (xyz - tf.matmul(shares, anchors)) / PATCH
        described = tf.cast(self.describe(tf.concat([offsets, points[..., 3:]], -1)), tf.float32)

        # A mass of 1 is an even share of the points.
        mass = mean_over_points(shares, mask)[..., None] * self.anchors
        count = tf.cast(tf.shape(points)[1], tf.float32)
        if mask is not None:
            shares = shares * mask
            count = tf.reduce_sum(mask, 1, keepdims=True)
        weights = self.anchors / count / (mass + _LEAST_MASS)
        centres = tf.matmul(shares, xyz, transpose_a=True) * weights
        pull = (centres - anchors * mass / (mass + _LEAST_MASS)) / PATCH
        features = tf.matmul(shares, described, transpose_a=True) * weights
        return tf.concat([features, pull, anchors, mass - 1], -1), pull

    def _latent(self, anchors: tf.Tensor, state: tf.Tensor) -> tf.Tensor:
        return tf.reshape(tf.concat([anchors, PATCH * self.summarise(state)], -1), [-1, self.latent])

    def _outline(self, points: tf.Tensor, training: bool) -> tf.Tensor:
        if training:  # Only the points that win the max-pool need a backward pass.
            winners = tf.argmax(tf.stop_gradient(self.pointnet(points)), 1, tf.int32)
            peaks = tf.linalg.diag_part(self.pointnet(tf.gather(points, winners, batch_dims=1)))
        else:
            peaks = tf.reduce_max(self.pointnet(points), 1)
        return 4 * peaks

    def compute_output_shape(self, input_shape: Sequence[int]) -> tuple[int, ...]:
        return (input_shape[0], self.latent)


def _shares(points: tf.Tensor, anchors: tf.Tensor, reach: float) -> tf.Tensor:
    """`[B, N, A]`: how each point is shared among the anchors."""
    terms = tf.concat([anchors, -0.5 * tf.reduce_sum(anchors * anchors, -1, keepdims=True)], -1) / reach**2
    homogeneous = tf.pad(points, [[0, 0], [0, 0], [0, 1]], constant_values=1)
    return tf.nn.softmax(tf.matmul(homogeneous, terms, transpose_b=True))


@keras.saving.register_keras_serializable("tfpcd")
class AnchorDecoder(Decoder):
    """Folds a square onto each anchor's patch. Points go to the anchors in turn, and cover each evenly.

    Args:
        hidden: Widths of the layers applied to each point.
        anchors: The number of anchors in the latent.
    """

    def __init__(self, hidden: Sequence[int] = (32, 32), anchors: int = 64, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "autocast": False})
        self.hidden = tuple(hidden)
        self.anchors = anchors

    def build(self, input_shape: Sequence[int]) -> None:
        self.anchor_size, rest = divmod(input_shape[-1], self.anchors)
        if rest or self.anchor_size < 4:
            raise UserError(
                f"The anchor decoder needs a latent of {self.anchors} anchors times a whole number of 4 or "
                f"more, not {input_shape[-1]}. Change model.anchors or model.decoder.kind."
            )
        self.expand = perceptron(self.anchor_size, (_WIDTH, _WIDTH), 3 * self.hidden[0])
        self.fold = perceptron(self.hidden[0], self.hidden[1:], 3)

    def code(self, latent: tf.Tensor, training: bool = False) -> Any:
        """Each anchor's `[B, A, 3]` centre, and the `[B, A, 3, H]` first layer of its fold."""
        anchors = tf.reshape(tf.cast(latent, tf.float32), [-1, self.anchors, self.anchor_size])
        layer = self.expand(tf.concat([anchors[..., :3], anchors[..., 3:] / PATCH], -1))
        return anchors[..., :3], tf.reshape(layer, [-1, self.anchors, 3, self.hidden[0]])

    def points(self, code: Any, seed: tf.Tensor, indices: tf.Tensor, training: bool = False) -> tf.Tensor:
        centres, layer = code
        turns = tf.range(indices[0] // self.anchors, indices[-1] // self.anchors + 1)
        square = noise.even_square(seed, tf.range(self.anchors), turns[:, None, None])
        square = tf.pad(
            tf.transpose(4 * square - 2, [1, 2, 0, 3]), [[0, 0]] * 3 + [[0, 1]], constant_values=1
        )
        patches = centres[:, :, None] + PATCH * self.fold(tf.nn.relu(tf.matmul(square, layer)))
        shape = [tf.shape(centres)[0], tf.size(turns) * self.anchors, 3]
        skip = indices[0] % self.anchors
        return tf.reshape(tf.transpose(patches, [0, 2, 1, 3]), shape)[:, skip : skip + tf.size(indices)]
