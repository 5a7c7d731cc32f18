"""From a config to its examples."""

from tfpcd.config import Config
from tfpcd.pipelines.batches import Examples
from tfpcd.pipelines.scans import ScanExamples
from tfpcd.pipelines.shapes import ShapeExamples


def load_examples(config: Config) -> Examples:
    """What the config's kind of model learns from."""
    return ScanExamples(config.data) if config.model.kind == "upsampler" else ShapeExamples(config.data)
