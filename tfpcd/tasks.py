"""Loading a run for use."""

from tfpcd.autoencoder.trained import TrainedAutoEncoder
from tfpcd.errors import UserError
from tfpcd.files import PathLike
from tfpcd.layers import Decoder
from tfpcd.models import AutoEncoder, build_model
from tfpcd.runs.checkpoint import load_checkpoint
from tfpcd.runs.folder import open_run
from tfpcd.surface.trained import TrainedUpsampler

Trained = TrainedAutoEncoder | TrainedUpsampler


def load(run: PathLike, decoder: Decoder | None = None) -> Trained:
    """The model of a run folder, at its last checkpoint. No code in the folder is executed.

    Args:
        run: The folder, or "pretrained" for the shipped upsampler.
        decoder: An instance of your own decoder, for a run that was trained with one.
    """
    opened = open_run(run)
    network = build_model(opened.config, opened.channels, decoder)
    load_checkpoint(opened.checkpoint, weights=network.weights)
    if isinstance(network, AutoEncoder):
        return TrainedAutoEncoder(opened, network)
    return TrainedUpsampler(opened, network)


def as_model(run: PathLike | Trained) -> Trained:
    """`load`, but a model that is loaded already passes through, as one with a custom decoder must."""
    return run if isinstance(run, Trained) else load(run)


def load_autoencoder(run: PathLike | Trained) -> TrainedAutoEncoder:
    """`as_model`, for a command that needs an auto-encoder."""
    model = as_model(run)
    if not isinstance(model, TrainedAutoEncoder):
        raise UserError(f"{model.run.path} is an upsampler. Use it with `tfpcd upsample --model`.")
    return model


def load_upsampler(run: PathLike | Trained) -> TrainedUpsampler:
    """`as_model`, for a command that needs an upsampler."""
    model = as_model(run)
    if not isinstance(model, TrainedUpsampler):
        raise UserError(f"{model.run.path} is an auto-encoder. Use it with `tfpcd reconstruct`.")
    return model
