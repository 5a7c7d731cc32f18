"""An encoder and a decoder of whole shapes, working in the unit frame of their input."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import keras
import tensorflow as tf

from tfpcd.errors import UserError
from tfpcd.layers import Decoder
from tfpcd.losses import chamfer_distance
from tfpcd.ops import noise
from tfpcd.ops.chunks import map_chunks
from tfpcd.ops.padding import fill_padding, mean_over_points, padded

# The encoder sees at most this many points of a cloud, and this many at a time.
MAX_ENCODED_POINTS = 16384
# Values in the widest layer of one piece of a decoding. Smaller pieces lose to overhead, larger to the cache.
_VALUES_AT_ONCE = 2**21


def to_unit_frame(points: tf.Tensor, lengths: Any = None) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Centres `[B, N, C]` points on their mean and scales them into the unit sphere.

    With `[B]` `lengths`, only each cloud's first so many points count.

    Returns:
        The float32 points with their other channels as they were, and the float64 `[B, 3]` centre and
        `[B]` scale.
    """
    points, mask = fill_padding(tf.convert_to_tensor(points), lengths)
    xyz = tf.cast(points[..., :3], tf.float64)
    center = mean_over_points(xyz, mask)
    xyz -= center[:, None]
    scale = tf.sqrt(tf.reduce_max(tf.reduce_sum(xyz * xyz, -1), 1))
    unit = tf.cast(tf.math.divide_no_nan(xyz, scale[:, None, None]), tf.float32)
    return tf.concat([unit, tf.cast(points[..., 3:], tf.float32)], -1), center, scale


def from_unit_frame(points: tf.Tensor, center: tf.Tensor, scale: tf.Tensor) -> tf.Tensor:
    """Undoes `to_unit_frame`, in float64."""
    return tf.cast(points, tf.float64) * scale[:, None, None] + center[:, None]


@keras.saving.register_keras_serializable("tfpcd")
class AutoEncoder(keras.Model):
    """`[B, N, C]` points to `[B, M, 3]` points in the same frame.

    `call` is differentiable, and takes clouds of unequal sizes as ragged points or with `[B]` `lengths`.
    `encode` and `decode` are for inference: they work in chunks, without XLA.

    Args:
        encoder: From points to a `[B, L]` latent.
        decoder: From that latent to points.
        normalise: Whether the two work in the unit frame of each input, or on the points as they come.
    """

    def __init__(
        self, encoder: keras.layers.Layer, decoder: Decoder, normalise: bool = True, **kwargs: Any
    ) -> None:
        super().__init__(**{**kwargs, "autocast": False})
        self.encoder, self.decoder, self.normalise = encoder, decoder, normalise
        # What `score` lowers: from the targets and the outputs to `[B]` losses.
        self.objective: Callable[[tf.Tensor, tf.Tensor], tf.Tensor] = chamfer_distance

    def build(self, input_shape: Sequence[Any]) -> None:
        self.channels = input_shape[-1]
        latent = self.encoder(keras.KerasTensor((None, None, self.channels)))
        shape = getattr(latent, "shape", "several tensors")
        if len(shape) != 2 or not shape[-1]:
            raise UserError(f"The encoder must give one [B, L] latent with a fixed L, not {shape}.")
        self.latent_size = latent.shape[-1]
        self.decoder(latent)

    def call(
        self,
        points: Any,
        num_points: Any = None,
        seed: Any = None,
        training: bool = False,
        lengths: Any = None,
    ) -> tf.Tensor:
        points, lengths = padded(points, lengths)
        unit, center, scale = self.to_frame(points, lengths)
        sizes = {} if lengths is None else {"lengths": lengths}  # An encoder need not know the argument.
        latent = self.encoder(unit, training=training, **sizes)
        decoded = self.decoder(latent, num_points=num_points, seed=seed, training=training)
        return tf.cast(from_unit_frame(decoded, center, scale), tf.float32)

    def to_frame(self, points: tf.Tensor, lengths: Any = None) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """The points as the encoder takes them, and the centre and scale that lead back."""
        if self.normalise:
            return to_unit_frame(points, lengths)
        count = tf.shape(points)[0]
        return tf.cast(points, tf.float32), tf.zeros([count, 3], tf.float64), tf.ones([count], tf.float64)

    def score(self, batch: Mapping[str, tf.Tensor], training: bool) -> dict[str, tf.Tensor]:
        """The `[B]` losses of a batch of `input`, `target` and `seed`.

        What layers gave to `add_loss`, and their regularisers, count as in Keras: once for the batch's mean.
        """
        target = batch["target"]
        output = self(batch["input"], num_points=target.shape[1], seed=batch["seed"], training=training)
        distance = self.objective(target, output)
        terms = [tf.reduce_sum(tf.cast(term, tf.float32)) for term in self.losses]
        if not terms:
            return {"loss": distance}
        added = tf.fill(tf.shape(distance), tf.add_n(terms))
        return {"loss": distance + added, "added_loss": added}

    def encode(self, points: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """The `[B, L]` latent of `[B, N, C]` points, with the centre and scale of their frame."""
        unit, center, scale = self.to_frame(points)
        size = tf.shape(unit)[1]

        def subset() -> tf.Tensor:
            draws = noise.uniform(tf.constant([0]), tf.range(size), 1)[0, :, 0]
            return tf.gather(unit, tf.math.top_k(draws, MAX_ENCODED_POINTS).indices, axis=1)

        seen = tf.cond(size > MAX_ENCODED_POINTS, subset, lambda: unit)
        latent = map_chunks(
            lambda start, stop: tf.cast(self.encoder(seen[start:stop], training=False), tf.float32),
            tf.shape(seen)[0],
            MAX_ENCODED_POINTS // tf.shape(seen)[1],
        )
        return latent, center, scale

    def decode(self, latent: tf.Tensor, num_points: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
        """`[B, num_points, 3]` points in the unit frame, from `[B, L]` latents and `[B]` seeds."""
        latent = tf.cast(latent, self.decoder.compute_dtype) if self.decoder.autocast else latent
        if self.decoder.fixed_count:  # Its widest layer is its output, so pieces would save no memory.
            points = self.decoder.points(self.decoder.code(latent), seed, tf.range(num_points))
            return tf.cast(points, tf.float32)
        at_once = _VALUES_AT_ONCE // max([128, *(w.shape[-1] for w in self.decoder.weights if w.shape)])
        piece = tf.minimum(num_points, at_once)

        def some_shapes(first: tf.Tensor, last: tf.Tensor) -> tf.Tensor:
            code = self.decoder.code(latent[first:last])

            def some_points(start: tf.Tensor, stop: tf.Tensor) -> tf.Tensor:
                points = self.decoder.points(code, seed[first:last], tf.range(start, stop))
                # A piece is several whole shapes or a part of one, so flat pieces join in order.
                return tf.reshape(tf.cast(points, tf.float32), [-1, 3])

            return map_chunks(some_points, num_points, piece)

        batch = tf.shape(latent)[0]
        flat = map_chunks(some_shapes, batch, tf.maximum(at_once // piece, 1))
        return tf.reshape(flat, [batch, num_points, 3])

    def get_config(self) -> dict[str, Any]:
        parts = {name: keras.layers.serialize(getattr(self, name)) for name in ("encoder", "decoder")}
        return {**parts, "normalise": self.normalise, "name": self.name}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "AutoEncoder":
        parts = {name: keras.layers.deserialize(config[name]) for name in ("encoder", "decoder")}
        return cls(**parts, normalise=config.get("normalise", True), name=config["name"])
