"""Keras layers. Shapes: B clouds, N input points, M output points, C channels, L latent size."""

from tfpcd.layers.anchors import AnchorDecoder, AnchorEncoder
from tfpcd.layers.completion import CompletionEncoder
from tfpcd.layers.decoder import Decoder
from tfpcd.layers.dense import DenseBlock
from tfpcd.layers.mlp import MLPDecoder
from tfpcd.layers.pointnet import PointNetEncoder
from tfpcd.layers.sampling import NoiseAdd, NoiseAppend, NoiseDecoder, NoiseLearn

__all__ = [
    "AnchorDecoder",
    "AnchorEncoder",
    "CompletionEncoder",
    "Decoder",
    "DenseBlock",
    "MLPDecoder",
    "NoiseAdd",
    "NoiseAppend",
    "NoiseDecoder",
    "NoiseLearn",
    "PointNetEncoder",
]
