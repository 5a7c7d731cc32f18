"""The auto-encoder's SavedModel."""

from typing import TYPE_CHECKING, Any

import numpy as np
import tensorflow as tf

from tfpcd.autoencoder.network import AutoEncoder, from_unit_frame
from tfpcd.layers.mlp import refusal
from tfpcd.serving.checking import Sample, sample_request
from tfpcd.serving.limits import (
    REQUEST_SPECS,
    Limits,
    checked,
    checked_answer,
    checked_points,
    checked_request,
    checked_shape,
    finite,
)

if TYPE_CHECKING:
    from tfpcd.autoencoder.trained import TrainedAutoEncoder

# Farther out, neighbouring float32 values are more than 1/256 of a shape's radius apart.
_MOST_RADII_FROM_ORIGIN = 2**15


def autoencoder_signatures(model: AutoEncoder, limits: Limits) -> dict[str, Any]:
    """`serving_default`, `encode` and `decode`."""
    points_spec = tf.TensorSpec([None, limits.input_points, model.channels], name="points")
    latent_spec = tf.TensorSpec([None, model.latent_size], name="latent")

    # Each half is traced once, and called by two signatures.
    @tf.function(input_signature=[points_spec], autograph=False)
    def encoded(points: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        latent, center, scale = model.encode(checked_points(points, limits))
        distance = tf.reduce_max(tf.abs(center), -1)
        is_resolved = tf.where(scale > 0, distance / scale, distance) <= _MOST_RADII_FROM_ORIGIN
        message = (
            "points lies too far from the origin for float32 to hold its shape. Subtract an origin first."
        )
        scale = checked(scale, is_resolved, message)
        message = "points has too few points: a shape needs at least 2 distinct ones."
        return checked(latent, scale > 0, message), center, scale

    @tf.function(input_signature=[latent_spec, *REQUEST_SPECS], autograph=False)
    def decoded(latent: tf.Tensor, num_points: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
        latent = checked_shape(latent, "latent", ["B", model.latent_size])
        count, seed = checked_request(tf.shape(latent)[0], num_points, seed, limits)
        if model.decoder.fixed_count:
            count = checked(count, count == model.decoder.num_points, refusal(model.decoder.num_points))
        return model.decode(finite(latent, "latent holds a value that is not finite."), count, seed)

    @tf.function(input_signature=[points_spec, *REQUEST_SPECS], autograph=False)
    def serving_default(points: tf.Tensor, num_points: tf.Tensor, seed: tf.Tensor) -> dict[str, tf.Tensor]:
        latent, center, scale = encoded(points)
        output = from_unit_frame(decoded(latent, num_points, seed), center, scale)
        return checked_answer(output_points=tf.cast(output, tf.float32))

    @tf.function(input_signature=[points_spec], autograph=False)
    def encode(points: tf.Tensor) -> dict[str, tf.Tensor]:
        latent, center, scale = (tf.cast(part, tf.float32) for part in encoded(points))
        return checked_answer(latent=latent, center=center, scale=scale)

    @tf.function(input_signature=[latent_spec, *REQUEST_SPECS], autograph=False)
    def decode(latent: tf.Tensor, num_points: tf.Tensor, seed: tf.Tensor) -> dict[str, tf.Tensor]:
        return checked_answer(output_points=decoded(latent, num_points, seed))

    return {"serving_default": serving_default, "encode": encode, "decode": decode}


def autoencoder_samples(model: "TrainedAutoEncoder", limits: Limits) -> dict[str, Sample]:
    """A sample for each signature."""
    size = limits.input_points or min(1024, limits.max_input_points or 1024)
    count = limits.num_points or min(model.network.decoder.num_points, limits.max_output_points or 1024)
    request = sample_request(size, count, model.network.channels, np.float32)
    points, seed = request["points"], request["seed"]
    latent, center, scale = model.encode(points)
    return {
        "serving_default": Sample(request, {"output_points": model.reconstruct(points, count, seed)}),
        "encode": Sample({"points": points}, {"latent": latent, "center": center, "scale": scale}),
        "decode": Sample(
            {"latent": latent, "num_points": request["num_points"], "seed": seed},
            {"output_points": model.decode(latent, count, seed)},
        ),
    }
