"""The auto-encoder behind the task contract."""

from collections.abc import Callable, Collection
from dataclasses import fields, replace
from typing import Any

import keras

from tfpcd import layers
from tfpcd.autoencoder.examples import ShapeExamples
from tfpcd.autoencoder.features import feature_facts
from tfpcd.autoencoder.network import AutoEncoder
from tfpcd.autoencoder.own_parts import build_inner_layers, check_kinds, part_records, per_shape
from tfpcd.autoencoder.previews import Previews
from tfpcd.autoencoder.trained import TrainedAutoEncoder
from tfpcd.config import Config, DataConfig, flatten
from tfpcd.datasets import Roster
from tfpcd.errors import UserError
from tfpcd.progress import notice
from tfpcd.runs.migration import Format2Weight
from tfpcd.task import Parts, Task
from tfpcd.weights import named_weights

# The settings that only one kind of encoder or decoder reads.
_READ_ONLY_BY = {
    "model.encoder.activation": "pointnet",
    "model.decoder.noise_size": "noise_append",
    "model.decoder.variance_hidden": "noise_learn",
    "model.decoder.batch_norm": "mlp",
    "model.decoder.activation": "mlp",
}


class AutoEncoderTask(Task):
    """Learns to encode whole shapes, and to decode them into any number of points."""

    trained_class = TrainedAutoEncoder
    part_names = ("encoder", "decoder", "loss")

    def __init__(self, config: Config, parts: Parts | None = None) -> None:
        super().__init__(replace(config, data=replace(config.data, up=config.data.up_axis)), parts)
        check_kinds(self.parts)

    def used_settings(self) -> Collection[str]:
        idle = () if self.config.data.partial else ("crop_fraction", "view_elevation")
        data = [f"data.{setting.name}" for setting in fields(DataConfig) if setting.name not in idle]
        return [*data, "model.anchors", "model.encoder", "model.decoder"]

    def refuse_unused_settings(self, reference: Config | None = None) -> None:
        """A setting of another kind of layer is only named, so that one config can serve all kinds."""
        super().refuse_unused_settings(reference)
        settings, unchanged = flatten(self.config), flatten(reference or Config())
        for name, reader in _READ_ONLY_BY.items():
            section = name.rpartition(".")[0]
            kind = settings[f"{section}.kind"]
            if kind != reader and settings[name] != unchanged[name]:
                notice(f"{name} has no effect: only {reader} reads it, and {section}.kind is {kind}.")

    def examples(self, known: Roster | None = None) -> ShapeExamples:
        return ShapeExamples(self.config.data, known)

    def facts(self, examples: ShapeExamples) -> dict[str, Any]:
        return feature_facts(examples.dataset)

    def network(self, channels: int = 3) -> AutoEncoder:
        config, parts = self.config, self.parts
        for role in ("encoder", "decoder"):
            _check_custom(role, getattr(config.model, role).kind, is_given=role in parts.given())
        decoder = _decoder(config) if parts.decoder is None else parts.decoder
        decoder.num_points = config.data.num_points
        network = AutoEncoder(_encoder(config) if parts.encoder is None else parts.encoder, decoder)
        network.build((None, None, channels))
        if parts.loss is not None:
            network.objective = per_shape(parts.loss)
        if parts.encoder is not None or parts.decoder is not None:
            build_inner_layers(network)
        return network

    def part_records(self, network: AutoEncoder, training: bool) -> dict[str, Any]:
        return part_records(self.parts, network, training)

    def format_2_weights(self, network: keras.Model) -> list[Format2Weight]:
        # Format 2 kept a matrix from Muon by these words in its Keras path, in a user's decoder too.
        def is_hidden(weight: keras.Variable) -> bool:
            return weight.ndim == 2 and "output" not in weight.path and "embedding" not in weight.path.lower()

        return [Format2Weight(name, w.trainable, is_hidden(w)) for name, w in named_weights(network).items()]

    def previews(self, network: keras.Model, examples: ShapeExamples) -> Callable[[int], None]:
        return Previews(network, examples).write


def _check_custom(role: str, kind: str, is_given: bool) -> None:
    if is_given and kind != "custom":
        raise UserError(f'{role}= is for an auto-encoder whose model.{role}.kind is "custom".')
    if kind == "custom" and not is_given:
        raise UserError(
            f"model.{role}.kind is custom, and a run holds no code. Give the {role}'s import path as "
            f"--{role}, or from Python hand an instance to tfpcd.api.train or tfpcd.load as {role}=."
        )


def _encoder(config: Config) -> keras.layers.Layer:
    encoder = config.model.encoder
    if encoder.kind == "anchor":
        return layers.AnchorEncoder(encoder.hidden, encoder.latent, config.model.anchors)
    if encoder.kind == "completion":
        return layers.CompletionEncoder(encoder.hidden, encoder.latent, config.model.anchors)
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
    return layers.AnchorDecoder(decoder.hidden, config.model.anchors, num_points=count)
