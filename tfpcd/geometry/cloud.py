"""The cloud and mesh types."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass(eq=False)
class Cloud:
    """Points and what was measured at them.

    Attributes:
        points: `(N, 3)` float64 coordinates.
        attributes: Arrays of `N` rows each, by name.
        metadata: What belongs to the file as a whole, such as a LAS header with its CRS.
    """

    points: np.ndarray
    attributes: dict[str, np.ndarray] = field(default_factory=dict)
    metadata: dict[str, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.points)

    def take(self, rows: np.ndarray) -> "Cloud":
        """The cloud of the given rows, which may repeat."""
        attributes = {name: values[rows] for name, values in self.attributes.items()}
        return Cloud(self.points[rows], attributes, dict(self.metadata))


@dataclass(eq=False)
class Mesh:
    """Triangles: `(V, 3)` float64 `vertices`, and `(F, 3)` integer `faces` that index them."""

    vertices: np.ndarray
    faces: np.ndarray
