"""Writing PCD files, in binary, with the names and types that PCL loads."""

import math
from pathlib import Path

import numpy as np

from tfpcd.geometry.cloud import Cloud
from tfpcd.io import records
from tfpcd.io.attributes import Columns, fits, has_color, has_group, only_numbers, with_8_bit_color
from tfpcd.io.names import AXES
from tfpcd.io.pcd import NO_VIEWPOINT, PACKED
from tfpcd.io.precision import fits_float32

_NORMALS = ("normal_x", "normal_y", "normal_z")


def write(path: Path, cloud: Cloud) -> list[str]:
    notes: list[str] = []
    attributes = only_numbers(cloud.attributes, notes)
    if cloud.metadata.get("format") != ".pcd":
        attributes = with_8_bit_color(attributes, notes)
    extras = _pcl_fields(records.one_word_names(attributes, notes, reserved=PACKED))
    axes = dict(zip(AXES, cloud.points.T, strict=True))
    axis_type = np.dtype("<f4" if fits_float32(cloud) else "<f8")
    columns = axes | extras
    types = dict.fromkeys(axes, axis_type) | {name: records.storage_type(v) for name, v in extras.items()}
    if cloud.metadata.get("format") != ".pcd":
        types |= _pcl_types(extras)
    types |= {name: np.dtype("<f4") for name in extras if name in _NORMALS}
    header: dict[str, list] = {
        "VERSION": ["0.7"],
        "FIELDS": list(columns),
        "SIZE": [dtype.itemsize for dtype in types.values()],
        "TYPE": [dtype.kind.upper() for dtype in types.values()],
        "COUNT": [math.prod(values.shape[1:]) for values in columns.values()],
        "WIDTH": [len(cloud)],
        "HEIGHT": [1],
        "VIEWPOINT": _viewpoint_of(cloud),
        "POINTS": [len(cloud)],
        "DATA": ["binary"],
    }
    with path.open("wb") as file:
        file.write("".join(f"{key} {' '.join(map(str, words))}\n" for key, words in header.items()).encode())
        records.write_records(file, columns, types)
    return notes


def _viewpoint_of(cloud: Cloud) -> list[str]:
    """The sensor's position, if there is just one, and the orientation that a PCD source had."""
    sensors = np.ravel(cloud.metadata.get("sensors", ())).astype(np.float64)
    position = [
        np.format_float_positional(v, trim="-") for v in (sensors if len(sensors) == 3 else np.zeros(3))
    ]
    return position + cloud.metadata.get("viewpoint", NO_VIEWPOINT).split()[3:]


def _pcl_types(fields: Columns) -> dict[str, np.dtype]:
    """PCL fills a field of its point types only from a field of the very same type."""
    types: dict[str, np.dtype] = {}
    for name in fields.keys() & {"intensity", "curvature", "range"}:
        if fields[name].dtype.kind == "f" or fits(fields[name], -(2**24), 2**24):
            types[name] = np.dtype("<f4")
    if "label" in fields and fits(fields["label"], 0, 2**32 - 1):
        types["label"] = np.dtype("<u4")
    return types


def _pcl_fields(attributes: Columns) -> Columns:
    """Names and packs colours and normals as PCL does."""
    colored = has_color(attributes) and attributes["color"].dtype == np.uint8
    with_alpha = colored and np.ndim(attributes.get("alpha", 0)) == 1 and fits(attributes["alpha"], 0, 255)
    fields: Columns = {}
    for name, values in attributes.items():
        if name == "color" and colored:
            packed = np.zeros((len(values), 4), np.uint8)
            packed[:, 2::-1] = values
            packed[:, 3] = attributes["alpha"] if with_alpha else 0
            fields["rgba" if with_alpha else "rgb"] = packed.view("<u4" if with_alpha else "<f4")[:, 0]
        elif name in ("color", "normal") and has_group(attributes, name):
            parts = ("red", "green", "blue") if name == "color" else _NORMALS
            fields |= zip(parts, values.T, strict=True)
        elif not (name == "alpha" and with_alpha):
            fields[name] = values
    return fields
