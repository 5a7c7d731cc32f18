"""The checkpoint: weights, optimizer state and progress, as plain arrays in one file."""

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.npyio import NpzFile

from tfpcd.errors import UserError
from tfpcd.files import atomic


@dataclass
class Progress:
    """How far a run has come.

    Attributes:
        step: Updates made.
        seconds: Time spent on them.
        history: A row of losses for each finished epoch.
        sums: Each loss summed over the current epoch, and the number of its `shapes`.
    """

    step: int = 0
    seconds: float = 0.0
    history: list[dict[str, float]] = field(default_factory=list)
    sums: dict[str, float] = field(default_factory=dict)


def save_checkpoint(path: Path, progress: Progress, **groups: Sequence[Any]) -> None:
    """Writes each group of variables. If that fails, the checkpoint that was there stays whole."""
    arrays = {f"{name}/{i}": v.numpy() for name, variables in groups.items() for i, v in enumerate(variables)}
    if not _finite(arrays.values()):
        raise FloatingPointError("A weight is not finite")
    with atomic(path) as draft, draft.open("wb") as file:
        np.savez(file, progress=np.frombuffer(json.dumps(asdict(progress)).encode(), np.uint8), **arrays)
        file.flush()
        os.fsync(file.fileno())


def load_checkpoint(path: Path, **groups: Sequence[Any]) -> Progress:
    """Reads the progress, and assigns each group of variables."""
    if not path.exists():
        raise UserError(f"{path.parent} has no checkpoint yet. Train it first.")
    try:
        with path.open("rb") as stream, NpzFile(stream, allow_pickle=False) as file:
            progress = Progress(**json.loads(file["progress"].tobytes()))
            stored = {
                name: [file[f"{name}/{i}"] for i in range(sum(key.startswith(f"{name}/") for key in file))]
                for name in groups
            }
        if not _finite(array for arrays in stored.values() for array in arrays):
            raise ValueError("it holds a number that is not finite")
    except Exception as error:  # Damaged zips and arrays raise errors of a dozen kinds.
        raise UserError(f"{path} is damaged: {error}") from None
    for name, variables in groups.items():
        if [array.shape for array in stored[name]] != [tuple(variable.shape) for variable in variables]:
            raise UserError(f"The {name} arrays in {path} belong to a network of another shape.")
        for variable, array in zip(variables, stored[name], strict=True):
            variable.assign(array)
    return progress


def _finite(arrays: Iterable[np.ndarray]) -> bool:
    return all(np.isfinite(array).all() for array in arrays)
