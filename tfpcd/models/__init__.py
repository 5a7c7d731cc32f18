"""The networks that `train` fits, built from a config."""

from tfpcd.autoencoder.network import AutoEncoder
from tfpcd.autoencoder.task import build_model
from tfpcd.surface.network import CellNetwork

__all__ = ["AutoEncoder", "CellNetwork", "build_model"]
