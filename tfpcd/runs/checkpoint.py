"""The checkpoint: weights, optimizer state and progress, as plain named arrays in one file."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.npyio import NpzFile

from tfpcd.errors import UserError
from tfpcd.files import atomic

Arrays = dict[str, np.ndarray]


@dataclass
class Progress:
    """How far a run has come.

    Attributes:
        step: Updates made.
        seconds: Time spent on them.
        history: A row of losses for each finished epoch.
        sums: Each loss summed over the current epoch, and the number of its `shapes`.
        best_step: The step after which the validation loss was lowest, or 0 before the first validation.
        best_loss: That loss.
        rate: The learning rate, if a callback has taken it over from the schedule.
        ended_early: Whether a callback has ended the run.
    """

    step: int = 0
    seconds: float = 0.0
    history: list[dict[str, float]] = field(default_factory=list)
    sums: dict[str, float] = field(default_factory=dict)
    best_step: int = 0
    best_loss: float | None = None
    rate: float | None = None
    ended_early: bool = False

    def add_step(self, sums: Mapping[str, float], seconds: float) -> None:
        self.step += 1
        self.seconds += seconds
        self.sums = {name: self.sums.get(name, 0.0) + value for name, value in sums.items()}

    def mean_losses(self) -> dict[str, float]:
        """Over the current epoch so far."""
        return {name: total / self.sums["shapes"] for name, total in self.sums.items() if name != "shapes"}

    def end_epoch(self, epoch: int, validation: Mapping[str, float]) -> None:
        losses = {f"validation_{name}": value for name, value in validation.items()}
        self.history.append({"epoch": epoch, "train_loss": self.mean_losses()["loss"], **losses})
        self.sums = {}


@dataclass
class Checkpoint:
    """The file's content.

    Attributes:
        progress: How far the run had come.
        weights: By the names of `tfpcd.weights.named_weights`.
        optimizer: Its `iteration`, and each trained weight's `momentum/<name>` and `velocity/<name>`.
        best: The weights with the lowest validation loss, unless those are `weights`.
    """

    progress: Progress
    weights: Arrays = field(default_factory=dict)
    optimizer: Arrays = field(default_factory=dict)
    best: Arrays = field(default_factory=dict)

    @property
    def kept_weights(self) -> Arrays:
        """The weights to use. Only training goes on from the latest."""
        return self.best or self.weights


def write_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    """Replaces the file. If that fails, the checkpoint that was there stays whole."""
    arrays = {f"weights/{name}": array for name, array in checkpoint.weights.items()}
    arrays |= {f"optimizer/{name}": array for name, array in checkpoint.optimizer.items()}
    arrays |= {f"best/{name}": array for name, array in checkpoint.best.items()}
    if not _finite(arrays.values()):
        raise FloatingPointError("A weight is not finite")
    progress = np.frombuffer(json.dumps(asdict(checkpoint.progress)).encode(), np.uint8)
    with atomic(path) as draft, draft.open("wb") as file:
        np.savez(file, allow_pickle=False, progress=progress, **arrays)
        file.flush()
        os.fsync(file.fileno())


def read_checkpoint(path: Path) -> Checkpoint:
    """The file's content. The arrays of a format 2 run are named by their positions: see `migration`."""
    if not path.exists():
        raise UserError(f"{path.parent} has no checkpoint yet. Train it first.")
    try:
        with path.open("rb") as stream, NpzFile(stream, allow_pickle=False) as file:
            progress = Progress(**json.loads(file["progress"].tobytes()))
            weights, optimizer, best = (
                _group(file, prefix) for prefix in ("weights/", "optimizer/", "best/")
            )
        if not _finite([*weights.values(), *optimizer.values(), *best.values()]):
            raise ValueError("it holds a number that is not finite")
    except Exception as error:  # Damaged zips and arrays raise errors of a dozen kinds.
        raise UserError(f"{path} is damaged: {error}") from None
    return Checkpoint(progress, weights, optimizer, best)


def values_of(variables: Mapping[str, Any]) -> Arrays:
    """The opposite of `assign`."""
    return {name: variable.numpy() for name, variable in variables.items()}


def assign(variables: Mapping[str, Any], arrays: Arrays, path: Path) -> None:
    """Gives each variable the array of its name, which came from `path`. All must match, both ways."""
    needed = {name: tuple(variable.shape) for name, variable in variables.items()}
    stored = {name: array.shape for name, array in arrays.items()}
    for name in needed | stored:
        if needed.get(name) != stored.get(name):
            raise UserError(
                f"{path} belongs to a network of another shape: "
                f"{name} is {stored.get(name, 'absent')} there, and {needed.get(name, 'absent')} here."
            )
    for name, variable in variables.items():
        variable.assign(arrays[name])


def _group(file: NpzFile, prefix: str) -> Arrays:
    return {key.removeprefix(prefix): file[key] for key in file if key.startswith(prefix)}


def _finite(arrays: Iterable[np.ndarray]) -> bool:
    return all(np.isfinite(array).all() for array in arrays)
