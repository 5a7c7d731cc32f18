"""The networks that `train` fits, built from a config."""

from tfpcd.models.autoencoder import AutoEncoder
from tfpcd.models.building import build_model
from tfpcd.models.cells import CellNetwork

__all__ = ["AutoEncoder", "CellNetwork", "build_model"]
