"""The auto-encoder as plain graphs for ONNX and LiteRT: in float32, and without loops or assertions."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tfpcd.autoencoder.network import AutoEncoder
from tfpcd.serving.limits import Limits

Tensors = dict[str, tf.Tensor]


def portable_functions(model: AutoEncoder, limits: Limits) -> dict[str, Any]:
    """The signatures of the SavedModel. If `limits` fix the count, they ignore their input `num_points`."""
    points_spec = tf.TensorSpec([None, limits.input_points, model.channels], name="points")
    latent_spec = tf.TensorSpec([None, model.latent_size], name="latent")
    request_specs = [tf.TensorSpec([None], tf.int32, name=name) for name in ("num_points", "seed")]

    def encode(points: tf.Tensor) -> Tensors:
        if not model.normalise:
            latent = tf.cast(model.encoder(points, training=False), tf.float32)
            shapes = tf.shape(points)[0]
            return {"latent": latent, "center": tf.zeros([shapes, 3]), "scale": tf.ones([shapes])}
        # Taking the first point off is exact for a shape far from the origin, where a sum is not.
        origin = points[:, :1, :3]
        xyz = points[..., :3] - origin
        mean = tf.reduce_mean(xyz, 1, keepdims=True)
        xyz -= mean
        scale = tf.sqrt(tf.reduce_max(tf.reduce_sum(xyz * xyz, -1), 1))
        unit = xyz / scale[:, None, None]
        if model.channels > 3:
            unit = tf.concat([unit, points[..., 3:]], -1)
        latent = tf.cast(model.encoder(unit, training=False), tf.float32)
        return {"latent": latent, "center": (origin + mean)[:, 0], "scale": scale}

    def decode(latent: tf.Tensor, num_points: tf.Tensor, seed: tf.Tensor) -> Tensors:
        indices = tf.range(limits.num_points or num_points[0])
        points = model.decoder.points(model.decoder.code(latent), seed, indices)
        return {"output_points": tf.cast(points, tf.float32)}

    def reconstruct(points: tf.Tensor, num_points: tf.Tensor, seed: tf.Tensor) -> Tensors:
        code = encode(points)
        unit = decode(code["latent"], num_points, seed)["output_points"]
        return {"output_points": unit * code["scale"][:, None, None] + code["center"][:, None]}

    def traced(function: Callable[..., Tensors], *specs: tf.TensorSpec) -> Any:
        return tf.function(function, input_signature=specs, autograph=False)

    return {
        "serving_default": traced(reconstruct, points_spec, *request_specs),
        "encode": traced(encode, points_spec),
        "decode": traced(decode, latent_spec, *request_specs),
    }
