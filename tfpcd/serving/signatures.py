"""The functions that a SavedModel exposes."""

from dataclasses import dataclass
from typing import Any

import tensorflow as tf

from tfpcd.layers.mlp import refusal
from tfpcd.models import AutoEncoder
from tfpcd.models.autoencoder import from_unit_frame
from tfpcd.ops.checks import require


@dataclass(frozen=True)
class Limits:
    """The most points that one request may bring and ask for, over all its rows."""

    max_input_points: int = 1_000_000
    max_output_points: int = 4_000_000


def _check_points(points: tf.Tensor, limits: Limits) -> None:
    count = tf.shape(points)[0] * tf.shape(points)[1]
    require(count <= limits.max_input_points, f"points holds more than {limits.max_input_points} points.")
    require(count > 0, "points is empty.")
    require(tf.math.is_finite(points), "points holds a value that is not finite.")


def _count(rows: tf.Tensor, num_points: tf.Tensor, seed: tf.Tensor, limits: Limits) -> tf.Tensor:
    require(
        (tf.size(num_points) == rows) & (tf.size(seed) == rows), "num_points and seed need one value a row."
    )
    count = tf.reduce_max(num_points)
    require(num_points == count, "All rows must ask for the same num_points.")
    require(count >= 1, "num_points must be at least 1.")
    require(
        tf.cast(count, tf.int64) * tf.cast(rows, tf.int64) <= limits.max_output_points,
        f"num_points, over all rows, is above the limit of {limits.max_output_points}.",
    )
    return count


def autoencoder_signatures(model: AutoEncoder, limits: Limits) -> dict[str, Any]:
    """`serving_default`, `encode` and `decode`."""
    points_spec = tf.TensorSpec([None, None, model.channels], name="points")
    latent_spec = tf.TensorSpec([None, model.latent_size], name="latent")
    request = [tf.TensorSpec([None], tf.int32, name) for name in ("num_points", "seed")]

    def encoded(points: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        _check_points(points, limits)
        latent, center, scale = model.encode(points)
        require(scale > 0, "points has too few points: a shape needs at least 2 distinct ones.")
        return latent, center, scale

    def decoded(latent: tf.Tensor, num_points: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
        count = _count(tf.shape(latent)[0], num_points, seed, limits)
        if model.decoder.fixed_count:
            require(count == model.decoder.num_points, refusal(model.decoder.num_points))
        require(tf.math.is_finite(latent), "latent holds a value that is not finite.")
        return model.decode(latent, count, seed)

    @tf.function(input_signature=[points_spec, *request], autograph=False)
    def serving_default(points: tf.Tensor, num_points: tf.Tensor, seed: tf.Tensor) -> dict[str, tf.Tensor]:
        latent, center, scale = encoded(points)
        output = from_unit_frame(decoded(latent, num_points, seed), center, scale)
        return {"output_points": tf.cast(output, tf.float32)}

    @tf.function(input_signature=[points_spec], autograph=False)
    def encode(points: tf.Tensor) -> dict[str, tf.Tensor]:
        parts = zip(("latent", "center", "scale"), encoded(points), strict=True)
        return {name: tf.cast(part, tf.float32) for name, part in parts}

    @tf.function(input_signature=[latent_spec, *request], autograph=False)
    def decode(latent: tf.Tensor, num_points: tf.Tensor, seed: tf.Tensor) -> dict[str, tf.Tensor]:
        return {"output_points": decoded(latent, num_points, seed)}

    return {"serving_default": serving_default, "encode": encode, "decode": decode}
