"""What several methods make of the same inputs, coloured by error."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tfpcd.figures.clouds import draw_clouds
from tfpcd.files import PathLike, atomic
from tfpcd.metrics import cloud_distances


@dataclass(frozen=True)
class Comparison:
    """S shapes.

    Attributes:
        titles: One a shape.
        inputs: `(S, N, 3)`.
        targets: `(S, M, 3)`.
        outputs: `(S, M, 3)` by method.
        up: The axis that points up.
    """

    titles: Sequence[str]
    inputs: np.ndarray
    targets: np.ndarray
    outputs: Mapping[str, np.ndarray]
    up: str

    def draw(self, path: PathLike) -> None:
        """A row for the inputs, each method, and the targets unless they are the inputs."""
        rows = [("input", self.inputs, None)] + [
            (name, clouds, [cloud_distances(*pair) for pair in zip(clouds, self.targets, strict=True)])
            for name, clouds in self.outputs.items()
        ]
        if self.inputs.shape != self.targets.shape:
            rows.append(("target", self.targets, None))
        labels, clouds, errors = zip(*rows, strict=True)
        draw_clouds(
            path,
            [list(row) for row in clouds],
            titles=self.titles,
            row_labels=labels,
            values=errors,
            up=self.up,
        )

    def save(self, path: PathLike) -> None:
        """Writes the fields as arrays, with the outputs stacked in the order of `methods`."""
        arrays: dict[str, Any] = {"methods": list(self.outputs), "outputs": list(self.outputs.values())}
        with atomic(path) as draft, draft.open("wb") as file:
            np.savez(file, **vars(self) | arrays)

    @classmethod
    def load(cls, path: PathLike) -> "Comparison":
        with np.load(path) as file:
            outputs = dict(zip(file["methods"].tolist(), file["outputs"], strict=True))
            return cls(file["titles"].tolist(), file["inputs"], file["targets"], outputs, str(file["up"]))
