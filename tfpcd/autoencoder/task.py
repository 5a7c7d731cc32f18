"""From a config to a built model."""

import keras

from tfpcd import layers
from tfpcd.autoencoder.network import AutoEncoder
from tfpcd.config import Config
from tfpcd.errors import UserError
from tfpcd.surface.network import CellNetwork


def build_model(
    config: Config, channels: int = 3, decoder: layers.Decoder | None = None
) -> AutoEncoder | CellNetwork:
    """The config's model, with fresh weights, for points of `channels` channels.

    `decoder` stands in for a decoder of the kind "custom".
    """
    if decoder is not None:
        if (config.model.kind, config.model.decoder.kind) != ("autoencoder", "custom"):
            raise UserError('decoder= is for an auto-encoder whose model.decoder.kind is "custom".')
        decoder.num_points = config.data.num_points
    if config.model.kind == "upsampler":
        return CellNetwork(config.model.cells.width, config.model.cells.stages)
    model = AutoEncoder(_encoder(config), decoder or _decoder(config))
    model.build((None, None, channels))
    if decoder is not None:
        decoder(keras.ops.zeros((1, model.latent_size)), seed=0)  # Layers inside it may build on first use.
    return model


def _encoder(config: Config) -> keras.layers.Layer:
    encoder = config.model.encoder
    if encoder.kind == "anchor":
        return layers.AnchorEncoder(encoder.hidden, encoder.latent, config.model.anchors)
    return layers.PointNetEncoder(encoder.hidden, encoder.latent, encoder.activation)


def _decoder(config: Config) -> layers.Decoder:
    decoder, count = config.model.decoder, config.data.num_points
    match decoder.kind:
        case "mlp":
            return layers.MLPDecoder(decoder.hidden, decoder.batch_norm, decoder.activation, num_points=count)
        case "noise_append":
            return layers.NoiseAppend(decoder.hidden, decoder.noise_size, num_points=count)
        case "noise_add":
            return layers.NoiseAdd(decoder.hidden, num_points=count)
        case "noise_learn":
            return layers.NoiseLearn(decoder.hidden, decoder.variance_hidden, num_points=count)
        case "anchor":
            return layers.AnchorDecoder(decoder.hidden, config.model.anchors, num_points=count)
    raise UserError(
        "model.decoder.kind is custom, and a run holds no code. From Python, hand an instance of the decoder "
        "to tfpcd.api.train or tfpcd.load as decoder=."
    )
