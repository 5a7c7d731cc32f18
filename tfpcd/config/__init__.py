"""The settings of a run."""

from tfpcd.config.reading import (
    dump_config,
    flatten,
    load_config,
    preset_names,
    read_settings,
    read_with_parents,
)
from tfpcd.config.schema import (
    PRETRAINED,
    CellConfig,
    Config,
    DataConfig,
    DecoderConfig,
    EncoderConfig,
    ModelConfig,
    TrainConfig,
)

__all__ = [
    "PRETRAINED",
    "CellConfig",
    "Config",
    "DataConfig",
    "DecoderConfig",
    "EncoderConfig",
    "ModelConfig",
    "TrainConfig",
    "dump_config",
    "flatten",
    "load_config",
    "preset_names",
    "read_settings",
    "read_with_parents",
]
