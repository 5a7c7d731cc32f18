"""The surface model of run format 2: the weights that it stored, and values for those that it lacked."""

import keras
import numpy as np

from tfpcd.config import PRETRAINED
from tfpcd.runs.checkpoint import read_checkpoint, values_of
from tfpcd.runs.folder import open_run
from tfpcd.runs.migration import Format2Weight
from tfpcd.weights import named_weights


def stored_weights(stages: int) -> list[Format2Weight]:
    """In the order in which they were stored, under today's names."""
    weights = []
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


def added_weights(network: keras.Model) -> dict[str, np.ndarray]:
    """The support stage's networks are the shipped ones. The cell network's new parts add nothing."""
    shipped = read_checkpoint(open_run(PRETRAINED).checkpoint).weights
    added = {name: values for name, values in shipped.items() if name.startswith(("gauge/", "linker/"))}
    for name, fresh in values_of(named_weights(network)).items():
        if name.startswith(("contents/blocks/1/", "decoder/bearing/")):
            added[name] = np.zeros_like(fresh)
        elif name.startswith("contents/"):
            added[name] = fresh
    return added


def _perceptron(name: str, hidden: int, output: bool = True) -> list[Format2Weight]:
    """The weights of `hidden` layers, and of an output layer if one follows."""
    weights = []
    for block in range(hidden + 1 if output else hidden):
        weights += [
            Format2Weight(f"{name}/blocks/{block}/kernel", hidden_matrix=block < hidden),
            Format2Weight(f"{name}/blocks/{block}/bias"),
        ]
    return weights
