"""The dataset and the split that a config's data section describes."""

from tfpcd.config import DataConfig
from tfpcd.datasets.cache import load_dataset
from tfpcd.datasets.splits import Split
from tfpcd.datasets.store import Dataset


def open_dataset(config: DataConfig) -> Dataset:
    return load_dataset(
        config.path,
        points_per_shape=config.points_per_shape,
        frame=config.frame,
        normals=config.normals,
        curvature=config.curvature_fraction > 0,
        columns=config.columns,
        generated_shapes=config.generated_shapes,
        target_path=config.target_path,
    )


def split_dataset(dataset: Dataset, config: DataConfig) -> Split:
    return dataset.split(
        validation=config.validation_fraction,
        test=config.test_fraction,
        seed=config.split_seed,
        official=config.official_split,
        classes=config.classes,
        balance=config.balance,
    )
