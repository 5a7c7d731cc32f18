"""The user's own encoder, decoder and loss in an auto-encoder: checking them, and recording what they are."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import keras
import tensorflow as tf

from tfpcd.errors import UserError
from tfpcd.layers import Decoder
from tfpcd.probing import function_record, layer_record, probe_input
from tfpcd.task import Parts

if TYPE_CHECKING:
    from tfpcd.autoencoder.network import AutoEncoder

# From `[B, M, 3]` targets and outputs to `[B]` losses.
Objective = Callable[[tf.Tensor, tf.Tensor], tf.Tensor]
_PROBED_SHAPES, _PROBED_POINTS = 4, 64


def check_kinds(parts: Parts) -> None:
    """Refuses a part that is not what its place needs."""
    if parts.encoder is not None and not isinstance(parts.encoder, keras.layers.Layer):
        raise UserError(f"encoder must be an instance of a Keras layer or model, not {parts.encoder!r}.")
    if parts.decoder is not None and not isinstance(parts.decoder, Decoder):
        raise UserError(f"decoder must be an instance of a tfpcd.layers.Decoder, not {parts.decoder!r}.")
    if parts.loss is not None and (isinstance(parts.loss, type) or not callable(parts.loss)):
        raise UserError(f"loss must be a function of (target, output) or a Keras loss, not {parts.loss!r}.")


def per_shape(loss: Any) -> Objective:
    """A Keras-style loss as one number a shape, whether it gives one a batch, a shape or a point."""
    unreduced = loss.call if isinstance(loss, keras.losses.Loss) else loss

    def objective(target: tf.Tensor, output: tf.Tensor) -> tf.Tensor:
        values = tf.cast(unreduced(target, output), tf.float32)
        if values.shape.rank == 0:
            return tf.fill(tf.shape(target)[:1], values)
        return tf.reduce_mean(values, list(range(1, values.shape.rank)))

    return objective


def build_inner_layers(network: "AutoEncoder") -> None:
    """Calls the network once, since layers inside a user's part may build only on first use."""
    network(probe_input(_PROBED_SHAPES, _PROBED_POINTS, network.channels), seed=0)


def part_records(parts: Parts, network: "AutoEncoder", training: bool) -> dict[str, Any]:
    """A record of each of the user's parts. Without `training`, only of what using the network needs."""
    points = tf.constant(probe_input(_PROBED_SHAPES, _PROBED_POINTS, network.channels))
    latent = tf.constant(probe_input(_PROBED_SHAPES, network.latent_size))
    encoder, decoder, records = network.encoder, network.decoder, {}
    if parts.encoder is not None:
        records["encoder"] = layer_record(encoder, lambda mode: encoder(points, training=mode), training)
    if parts.decoder is not None:
        records["decoder"] = layer_record(
            decoder, lambda mode: decoder(latent, seed=0, training=mode), training
        )
    if parts.loss is not None and training:
        # As many points as in training, in case the loss relies on that.
        target, output = (tf.constant(probe_input(2, decoder.num_points, 3, seed=seed)) for seed in (1, 2))
        records["loss"] = function_record(parts.loss, lambda: per_shape(parts.loss)(target, output))
    return records
