"""The channels that follow a point's coordinates and normal: what a run learned from, and a file's match."""

from typing import Any, NamedTuple

import numpy as np

from tfpcd.datasets import Dataset
from tfpcd.errors import UserError
from tfpcd.geometry.cloud import Cloud

_SHAPES_MEASURED = 256
# The values of white that colours are given with.
_WHITES = (1, 255, 65535)
# Three channels are normals if this share of their lengths is within the tolerance of 1.
_MOSTLY_UNIT, _UNIT_TOLERANCE = 0.95, 0.01
# A file is refused if more than this share of a channel lies far outside the values of training.
_MOST_OUT_OF_RANGE = 0.1


class Features(NamedTuple):
    """What a dataset's feature channels hold. A stack does not name them, so their values must tell.

    Attributes:
        low: The least value of each.
        high: The greatest.
        normals_first: Whether the first three form vectors of unit length.
    """

    low: list[float]
    high: list[float]
    normals_first: bool


def feature_facts(dataset: Dataset) -> dict[str, Any]:
    """The `features` of shapes spread over the dataset, as a run records them. Empty if it has none."""
    first = 3 if dataset.options["normals"] == "none" else 6
    if dataset.channels == first:
        return {}
    shapes = np.unique(np.linspace(0, len(dataset) - 1, _SHAPES_MEASURED).astype(int))
    values = np.concatenate([dataset.input(index)[:, first:] for index in shapes])
    is_unit = np.abs(np.linalg.norm(values[:, :3], axis=1) - 1) < _UNIT_TOLERANCE
    # Pure colours and one-hot labels have unit length too, but are never negative.
    are_normals = values.shape[1] >= 3 and is_unit.mean() > _MOSTLY_UNIT and values[:, :3].min() < 0
    return {"features": Features(values.min(0).tolist(), values.max(0).tolist(), bool(are_normals))._asdict()}


def feature_columns(cloud: Cloud, features: Features) -> np.ndarray:
    """The cloud's attributes as the `(N, F)` features that a run learned from, or a refusal."""
    count, attributes = len(features.low), dict(cloud.attributes)
    normals = attributes.pop("normal", None)
    columns = [normals] if features.normals_first and normals is not None else []
    # A file may hold more than the run takes, as long as it is plain which part that is.
    if _width(columns) == count:
        attributes = {}
    elif _width(columns) + 3 == count and "color" in attributes:
        attributes = {"color": attributes["color"]}
    for name, values in attributes.items():
        if name == "color" and values.dtype.kind == "u":
            start = _width(columns)
            values = _in_range(values, max(features.high[start : start + 3], default=1))
        columns.append(values.reshape(len(cloud), -1))

    if _width(columns) != count or any(column.dtype.kind not in "fiub" for column in columns):
        wanted = "normals" if features.normals_first and count == 3 else f"{count} numbers"
        has = ", ".join(cloud.attributes) or "nothing else"
        raise UserError(f"the run takes {wanted} after x, y and z, and the file has {has}")
    values = np.column_stack(columns).astype(np.float64)
    _check_ranges(values, features)
    return values


def _width(columns: list[np.ndarray]) -> int:
    return sum(column.shape[1] for column in columns)


def _in_range(colours: np.ndarray, highest: float) -> np.ndarray:
    """Integer colours in the range of training colours that reached `highest`."""
    white = next((white for white in _WHITES if highest <= white), _WHITES[-1])
    return colours * (white / np.iinfo(colours.dtype).max)


def _check_ranges(values: np.ndarray, features: Features) -> None:
    """Refuses values that lie farther outside those of training than those were from zero or each other."""
    usual_length = np.median(np.linalg.norm(values[:, :3], axis=1))
    if features.normals_first and abs(usual_length - 1) > _UNIT_TOLERANCE:
        raise UserError("the run takes normals after x, y and z, and the file has other values there")
    for column, low, high in zip(values.T, features.low, features.high, strict=True):
        margin = max(high - low, abs(low), abs(high)) or 1
        if np.mean((column < low - margin) | (column > high + margin)) > _MOST_OUT_OF_RANGE:
            raise UserError(
                f"it has values from {column.min():.3g} to {column.max():.3g} in a channel where the run "
                f"trained on {low:.3g} to {high:.3g}"
            )
