"""The cloud and mesh types."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tfpcd.errors import UserError


def _coordinates(values: Any, name: str) -> np.ndarray:
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise UserError(f"{name} must be an (N, 3) array of numbers: {error}") from error
    if array.ndim != 2 or array.shape[1] != 3:
        raise UserError(f"{name} must have shape (N, 3), not {array.shape}.")
    return array


def finite_points(values: Any, name: str, fewest: int = 0) -> np.ndarray:
    """`values` as contiguous `(N, 3)` float64 coordinates, or a refusal that names the argument."""
    points = np.ascontiguousarray(_coordinates(values, name))
    if len(points) < fewest:
        raise UserError(f"{name} must have shape (N, 3) with N at least {fewest}, not {points.shape}.")
    return check_finite(points, name)


def check_finite(points: np.ndarray, name: str) -> np.ndarray:
    """Refuses coordinates that are NaN or infinite, and returns any others."""
    if not np.isfinite(points).all():
        raise UserError(f"{name} holds coordinates that are not finite.")
    return points


@dataclass(eq=False)
class Cloud:
    """Points and what was measured at them.

    Attributes:
        points: `(N, 3)` float64 coordinates.
        attributes: Arrays of `N` rows each, by name. Files give `color` as `(N, 3)` uint8 or uint16,
            `normal` as `(N, 3)` floats, and `intensity`, `classification` and boolean `synthetic` as `(N,)`.
        metadata: What belongs to the file as a whole, such as its `crs` and a LAS header. `sensors` is the
            `(S, 3)` positions of the sensor, if they are known. With several, the attribute `scan` picks one.
    """

    points: np.ndarray
    attributes: dict[str, np.ndarray] = field(default_factory=dict)
    metadata: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.points = _coordinates(self.points, "points")
        self.attributes = {name: np.asarray(values) for name, values in self.attributes.items()}
        for name, values in self.attributes.items():
            if values.shape[:1] != (len(self),):
                raise UserError(f"Attribute {name!r} has shape {values.shape}, for {len(self)} points.")

    def __len__(self) -> int:
        return len(self.points)

    def take(self, rows: np.ndarray) -> "Cloud":
        """The cloud of the given rows, which may repeat."""
        attributes = {name: values[rows] for name, values in self.attributes.items()}
        return Cloud(self.points[rows], attributes, dict(self.metadata))


def as_cloud(scan: Any) -> Cloud:
    """A `Cloud` as it is, or the cloud of an `(N, 3)` array."""
    return scan if isinstance(scan, Cloud) else Cloud(scan)


@dataclass(eq=False)
class Mesh:
    """Triangles.

    Attributes:
        vertices: `(V, 3)` float64 coordinates.
        faces: `(F, 3)` integers that index the vertices, anticlockwise when seen from outside.
        colors: `(V, 3)` colours of the vertices, in the ranges of a cloud's `color`, or None.
        metadata: What belongs to the file as a whole, as in a cloud.
    """

    vertices: np.ndarray
    faces: np.ndarray
    colors: np.ndarray | None = None
    metadata: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.vertices = _coordinates(self.vertices, "vertices")
        self.faces = faces = np.asarray(self.faces)
        if faces.ndim != 2 or faces.shape[1] != 3 or faces.dtype.kind not in "iu":
            raise UserError(f"faces must be (F, 3) integers, not {faces.shape} {faces.dtype}.")
        if faces.size and not 0 <= faces.min() <= faces.max() < len(self.vertices):
            raise UserError(f"faces must index the {len(self.vertices)} vertices.")
        if self.colors is not None:
            self.colors = np.asarray(self.colors)
            if self.colors.shape != self.vertices.shape:
                raise UserError(f"colors must have shape {self.vertices.shape}, not {self.colors.shape}.")


def coordinates_of(shape: Cloud | Mesh) -> np.ndarray:
    """A cloud's points, or a mesh's vertices."""
    return shape.points if isinstance(shape, Cloud) else shape.vertices
