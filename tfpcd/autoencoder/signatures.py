"""The functions that a SavedModel exposes."""

from typing import Any

import tensorflow as tf

from tfpcd.autoencoder.network import from_unit_frame
from tfpcd.layers.mlp import refusal
from tfpcd.models import AutoEncoder, CellNetwork
from tfpcd.serving.limits import Limits, checked, checked_points, checked_request, checked_shape, finite
from tfpcd.surface.graph import upsample_in_graph

_REQUEST = [tf.TensorSpec([None], tf.int32, name) for name in ("num_points", "seed")]


def _answer(**outputs: tf.Tensor) -> dict[str, tf.Tensor]:
    message = "would not be finite: the request's values are too large."
    return {
        name: checked(value, tf.math.is_finite(tf.reduce_sum(value)), f"{name} {message}")
        for name, value in outputs.items()
    }


def autoencoder_signatures(model: AutoEncoder, limits: Limits) -> dict[str, Any]:
    """`serving_default`, `encode` and `decode`."""
    points_spec = tf.TensorSpec([None, limits.input_points, model.channels], name="points")
    latent_spec = tf.TensorSpec([None, model.latent_size], name="latent")

    # Each half is traced once, and called by two signatures.
    @tf.function(input_signature=[points_spec], autograph=False)
    def encoded(points: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        latent, center, scale = model.encode(checked_points(points, limits))
        message = "points has too few points: a shape needs at least 2 distinct ones."
        return checked(latent, scale > 0, message), center, scale

    @tf.function(input_signature=[latent_spec, *_REQUEST], autograph=False)
    def decoded(latent: tf.Tensor, num_points: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
        latent = checked_shape(latent, "latent", ["B", model.latent_size])
        count, seed = checked_request(tf.shape(latent)[0], num_points, seed, limits)
        if model.decoder.fixed_count:
            count = checked(count, count == model.decoder.num_points, refusal(model.decoder.num_points))
        return model.decode(finite(latent, "latent holds a value that is not finite."), count, seed)

    @tf.function(input_signature=[points_spec, *_REQUEST], autograph=False)
    def serving_default(points: tf.Tensor, num_points: tf.Tensor, seed: tf.Tensor) -> dict[str, tf.Tensor]:
        latent, center, scale = encoded(points)
        output = from_unit_frame(decoded(latent, num_points, seed), center, scale)
        return _answer(output_points=tf.cast(output, tf.float32))

    @tf.function(input_signature=[points_spec], autograph=False)
    def encode(points: tf.Tensor) -> dict[str, tf.Tensor]:
        latent, center, scale = (tf.cast(part, tf.float32) for part in encoded(points))
        return _answer(latent=latent, center=center, scale=scale)

    @tf.function(input_signature=[latent_spec, *_REQUEST], autograph=False)
    def decode(latent: tf.Tensor, num_points: tf.Tensor, seed: tf.Tensor) -> dict[str, tf.Tensor]:
        return _answer(output_points=decoded(latent, num_points, seed))

    return {"serving_default": serving_default, "encode": encode, "decode": decode}


def upsampler_signatures(network: CellNetwork, limits: Limits) -> dict[str, Any]:
    """`serving_default`, which densifies each row by itself."""
    points_spec = tf.TensorSpec([None, limits.input_points, 3], tf.float64, "points")

    @tf.function(input_signature=[points_spec, *_REQUEST], autograph=False)
    def serving_default(points: tf.Tensor, num_points: tf.Tensor, seed: tf.Tensor) -> dict[str, tf.Tensor]:
        points = checked_points(points, limits)
        count, seed = checked_request(tf.shape(points)[0], num_points, seed, limits)
        output = tf.map_fn(
            lambda row: upsample_in_graph(network, row[0], count, row[1]),
            (points, seed),
            fn_output_signature=tf.TensorSpec([None, 3], tf.float64),
            parallel_iterations=1,
        )
        return _answer(output_points=output)

    return {"serving_default": serving_default}
