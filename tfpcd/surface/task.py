"""The surface model behind the task contract."""

import functools
from collections.abc import Collection
from typing import cast

import keras
import numpy as np

from tfpcd.config import PRETRAINED
from tfpcd.datasets import Roster
from tfpcd.geometry.cloud import Cloud, Mesh
from tfpcd.runs.checkpoint import read_checkpoint, values_of
from tfpcd.runs.folder import open_run
from tfpcd.runs.migration import Format2Weight
from tfpcd.surface.examples import ScanExamples
from tfpcd.surface.network import CellNetwork
from tfpcd.surface.trained import TrainedUpsampler
from tfpcd.task import Task
from tfpcd.weights import named_weights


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
        weights, stages = [], self.config.model.cells.stages
        for number in range(stages):
            stage = f"stages/{number}"
            weights += [
                Format2Weight(f"{stage}/embed"),
                Format2Weight(f"{stage}/mix", hidden_matrix=True),
                *_perceptron(f"{stage}/edges", hidden=1, output=False),
                *_perceptron(f"{stage}/gates", hidden=0),
                *_perceptron(f"{stage}/update", hidden=2, output=False),
                *_perceptron(f"{stage}/surface", hidden=0),
            ]
            if number < stages - 1:
                weights += _perceptron(f"{stage}/messages", hidden=0)
        return [
            *weights,
            Format2Weight("decoder/embed"),
            *_perceptron("decoder/outline", hidden=1),
            *_perceptron("decoder/condition", hidden=0),
            *_perceptron("decoder/network", hidden=2),
        ]

    def added_weights(self, network: keras.Model) -> dict[str, np.ndarray]:
        """The support stage's networks are the shipped ones. The cell network's new parts add nothing."""
        shipped = read_checkpoint(open_run(PRETRAINED).checkpoint).weights
        added = {name: values for name, values in shipped.items() if name.startswith(("gauge/", "linker/"))}
        for name, fresh in values_of(named_weights(network)).items():
            if name.startswith(("contents/blocks/1/", "decoder/bearing/")):
                added[name] = np.zeros_like(fresh)
            elif name.startswith("contents/"):
                added[name] = fresh
        return added


@functools.cache
def shipped_model() -> TrainedUpsampler:
    """The model whose weights ship in the package."""
    run = open_run(PRETRAINED)
    return cast(TrainedUpsampler, SurfaceTask(run.config).load(run))


def _mesh_with_shipped(cloud: Cloud) -> Mesh:
    return shipped_model().mesh(cloud)


def _perceptron(name: str, hidden: int, output: bool = True) -> list[Format2Weight]:
    """The weights of `hidden` layers, and of an output layer if one follows."""
    weights = []
    for block in range(hidden + 1 if output else hidden):
        weights += [
            Format2Weight(f"{name}/blocks/{block}/kernel", hidden_matrix=block < hidden),
            Format2Weight(f"{name}/blocks/{block}/bias"),
        ]
    return weights
