"""From a config to its examples."""

from tfpcd.autoencoder.examples import ShapeExamples
from tfpcd.config import Config
from tfpcd.surface.examples import ScanExamples
from tfpcd.training.batches import Examples


def load_examples(config: Config) -> Examples:
    """What the config's kind of model learns from."""
    return ScanExamples(config.data) if config.model.kind == "upsampler" else ShapeExamples(config.data)
