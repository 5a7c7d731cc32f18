"""Auto-encoders that were trained outside tfpcd's loop, as Keras models or `.keras` files."""

from pathlib import Path
from typing import Any

import keras

from tfpcd.autoencoder.network import AutoEncoder
from tfpcd.autoencoder.trained import TrainedAutoEncoder
from tfpcd.config import load_config
from tfpcd.errors import UserError
from tfpcd.layers import Decoder
from tfpcd.runs.folder import Run


def read_keras_file(path: Path, own_parts: list[Any]) -> TrainedAutoEncoder:
    """The model in a `.keras` file. Keras' safe mode refuses any code in it.

    Args:
        path: The file.
        own_parts: Instances of the classes in it that Keras does not know.
    """
    classes = {type(part).__name__: type(part) for part in own_parts}
    try:
        model = keras.saving.load_model(path, classes, compile=False, safe_mode=True)
    except Exception as error:  # Damaged archives and unknown layers raise errors of many kinds.
        cause = " ".join(str(error).split())[:300]
        raise UserError(
            f"Cannot load {path}. If it holds a layer of your own, give it as --encoder or --decoder. {cause}"
        ) from None
    return trained_form(model, path)


def trained_form(model: keras.Model, path: Path | None = None) -> TrainedAutoEncoder:
    """`model` behind the interface of a run's model. It has no folder, and knows nothing of its data."""
    if not model.built:
        raise UserError(f"The model {model.name} has no weights yet. Train it first.")
    network = model if isinstance(model, AutoEncoder) else _split(model)
    config = load_config({"data.num_points": network.decoder.num_points})
    return TrainedAutoEncoder(Run(path or Path(model.name), config, network.channels, ""), network)


def _split(model: keras.Model) -> AutoEncoder:
    """The layers of a functional or sequential model as an `AutoEncoder`, which computes the same."""
    decoder = model.layers[-1] if model.layers else None
    if not isinstance(decoder, Decoder) or len(getattr(model, "inputs", ())) != 1:
        raise UserError(
            f"The model {model.name} must be a tfpcd.models.AutoEncoder, or a functional or sequential model "
            "with one input of points, whose last layer is a tfpcd.layers.Decoder."
        )
    channels = model.inputs[0].shape[-1]
    try:
        encoder = _without_last_layer(model, keras.Input((None, channels)))
    except (ValueError, TypeError) as error:
        raise UserError(f"The encoder of {model.name} must take any number of points: {error}") from None
    # The model was trained on points as they came, so no frame is put around it.
    network = AutoEncoder(encoder, decoder, normalise=False)
    network.build((None, None, channels))
    return network


def _without_last_layer(model: keras.Model, points: keras.KerasTensor) -> keras.Model:
    """A model from `points` to the latent, which shares its layers with `model`."""
    if isinstance(model, keras.Sequential):
        return keras.Sequential([points, *model.layers[:-1]])
    latents = []

    def call(layer: keras.layers.Layer, *arguments: Any, **options: Any) -> Any:
        if layer is model.layers[-1]:
            latents.append(arguments[0])
        return layer(*arguments, **options)

    clone = keras.models.clone_model(model, points, clone_function=lambda layer: layer, call_function=call)
    return keras.Model(clone.inputs[0], latents[0])
