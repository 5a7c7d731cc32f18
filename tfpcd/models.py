"""The Keras models, for use in training code of your own."""

from tfpcd.autoencoder.network import AutoEncoder
from tfpcd.surface.network import CellNetwork

__all__ = ["AutoEncoder", "CellNetwork"]
