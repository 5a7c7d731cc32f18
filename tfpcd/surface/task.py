"""The surface model behind the task contract."""

import functools
from collections.abc import Collection
from typing import cast

import keras
import numpy as np

from tfpcd.config import PRETRAINED
from tfpcd.datasets import Roster
from tfpcd.geometry.cloud import Cloud, Mesh
from tfpcd.runs.folder import open_run
from tfpcd.runs.migration import Format2Weight
from tfpcd.surface import format_2
from tfpcd.surface.examples import ScanExamples
from tfpcd.surface.network import CellNetwork
from tfpcd.surface.trained import TrainedUpsampler
from tfpcd.task import Task


class SurfaceTask(Task):
    """Learns the surface around each point from simulated scans."""

    trained_class = TrainedUpsampler

    def used_settings(self) -> Collection[str]:
        data = ["path", "generated_shapes", "validation_fraction", "test_fraction", "split_seed"]
        if self.config.data.path:
            data += ["classes", "official_split", "target_path", "columns"]
        return ["model.cells", *(f"data.{name}" for name in data)]

    def examples(self, known: Roster | None = None) -> ScanExamples:
        return ScanExamples(self.config.data, known, _mesh_with_shipped)

    def network(self, channels: int = 3) -> CellNetwork:
        return CellNetwork(self.config.model.cells.width, self.config.model.cells.stages)

    def format_2_weights(self, network: keras.Model) -> list[Format2Weight]:
        return format_2.stored_weights(self.config.model.cells.stages)

    def added_weights(self, network: keras.Model) -> dict[str, np.ndarray]:
        return format_2.added_weights(network)


@functools.cache
def shipped_model() -> TrainedUpsampler:
    """The model whose weights ship in the package."""
    run = open_run(PRETRAINED)
    return cast(TrainedUpsampler, SurfaceTask(run.config).load(run))


def _mesh_with_shipped(cloud: Cloud) -> Mesh:
    return shipped_model().mesh(cloud)
