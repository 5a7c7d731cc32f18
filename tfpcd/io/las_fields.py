"""Moving between attributes and the fields and extra bytes of LAS points."""

import re

import laspy
import numpy as np

from tfpcd.io import records
from tfpcd.io.attributes import Columns, fits, flatten, has_group, stretched
from tfpcd.io.names import AXES, GROUPS, free_name, standard_names

_MAX_NAME = 32


def decode(stored: np.ndarray, field: laspy.DimensionInfo) -> np.ndarray:
    """The values that extra bytes stand for: scaled, and NaN where they are marked as missing."""
    values = stored * field.scales + field.offsets if field.is_scaled else stored
    if field.no_data is not None and (is_missing := stored == field.no_data).any():
        return np.where(is_missing, np.nan, values)
    return values


def _encode(values: np.ndarray, field: laspy.DimensionInfo) -> np.ndarray | None:
    """The inverse of `decode`, for any field. None if the values do not fit it."""
    if values.shape[1:] != ((field.num_elements,) if field.num_elements > 1 else ()):
        return None
    dtype = np.dtype(np.uint8) if field.dtype is None else field.dtype.base
    if field.is_scaled:
        values = (values - field.offsets) / field.scales
        values = values if dtype.kind == "f" else np.rint(values)
    if field.no_data is not None and values.dtype.kind == "f":
        values = np.where(np.isnan(values), field.no_data, values)
    is_ready = field.dtype is not None and values.dtype == dtype
    if is_ready or dtype.kind == "f" or fits(values, field.min, field.max):
        return values.astype(dtype, copy=False)
    return None


def assign_fields(header: laspy.LasHeader, attributes: Columns, notes: list[str]) -> Columns:
    """What to store in each field. What has no field, or does not fit its field, gets extra bytes."""
    dimensions = list(header.point_format.dimensions)[3:]
    fields = dict(
        zip(standard_names([each.name for each in dimensions], taken=AXES), dimensions, strict=True)
    )
    # Extra bytes may hold several values a point.
    whole = {
        name: values
        for name, values in attributes.items()
        if name in fields and not (name in GROUPS and has_group(attributes, name))
    }
    others = flatten({name: values for name, values in attributes.items() if name not in whole}, taken=whole)
    columns: Columns = {}
    for name, values in (whole | others).items():
        if name in fields:
            if (stored := _encode(values, fields[name])) is not None:
                columns[fields[name].name] = stored
                continue
            notes.append(f"{name} does not fit its LAS field, so its exact values are in {name}_exact")
            if name == "intensity" and values.ndim == 1:
                columns[name] = np.rint(stretched(values) * 65535).astype(np.uint16)
            name += "_exact"
        for part, column in flatten({name: values}).items():
            columns[_add_extra_bytes(header, part, column, notes)] = column
    return columns


def _add_extra_bytes(header: laspy.LasHeader, name: str, values: np.ndarray, notes: list[str]) -> str:
    """Adds a dimension, and returns its name, which is in ASCII and short."""
    taken = {*header.point_format.dtype().names, *header.point_format.dimension_names, *AXES}
    short = free_name(re.sub(r"[^ -~]|:", "_", name)[:_MAX_NAME] or "unnamed", taken)
    if len(short) > _MAX_NAME:
        short = f"{short[: _MAX_NAME - 5]}_{len(taken)}"
    if short != name:
        notes.append(f"{name} is named {short} in the file")
    header.add_extra_dim(laspy.ExtraBytesParams(short, records.storage_type(values)))
    return short
