"""PCL's PCD files: read in all three encodings and all versions, written in binary."""

import math
import re
import struct
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from tfpcd.geometry.cloud import Cloud
from tfpcd.io import records
from tfpcd.io.attributes import Columns, fits, has_color, has_group, only_numbers, with_8_bit_color
from tfpcd.io.formats import Contents
from tfpcd.io.names import AXES, free_name
from tfpcd.io.precision import fits_float32

_TYPES = {"f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"}
_MAX_HEADER_LINES = 1000
_NO_VIEWPOINT = "0 0 0 1 0 0 0"
_NORMALS = ("normal_x", "normal_y", "normal_z")
_PACKED = ("rgb", "rgba")
_MAX_COUNT = 1 << 16
_MAX_LZF_RATIO = 100  # Three bytes of LZF stand for at most 264.


def read(path: Path) -> Contents:
    with path.open("rb") as file:
        header, num_lines = _read_header(file)
        dtype, count = _record_type(header), _count(header)
        encoding = "".join(header["DATA"]).lower()
        if not count:
            raise ValueError("it holds no points")
        if encoding == "ascii":
            columns = _read_ascii(file, dtype, count, num_lines + 1)
        elif encoding == "binary":
            columns = records.columns_of(records.read_records(file, dtype, count))
            records.check_no_more(file, dtype, count, records.bytes_left(file))
        elif encoding == "binary_compressed":
            columns = _read_compressed(file, dtype, count)
        else:
            raise ValueError(f"its DATA is {encoding[:30]!r}, not ascii, binary or binary_compressed")
    contents = records.split_points(_unpack_color({k: v for k, v in columns.items() if k.strip("_")}))
    contents.metadata["float32"] = dtype[0] == np.float32
    contents.metadata |= _viewpoint(header)
    return contents


def _viewpoint(header: dict[str, list[str]]) -> dict[str, Any]:
    """PCL writes a position of zero for any cloud, so that counts only for a sensor's own grid."""
    words = header.get("VIEWPOINT", _NO_VIEWPOINT.split())
    try:
        position = np.array(words, np.float64).reshape(1, 7)[:, :3]
    except ValueError:
        return {}
    is_known = position.any() or _integers(header, "HEIGHT", [1])[0] > 1
    sensors = {"sensors": position} if is_known and np.isfinite(position).all() else {}
    return {"viewpoint": " ".join(words)} | sensors


def _read_header(file: BinaryIO) -> tuple[dict[str, list[str]], int]:
    header = {}
    for number in range(1, _MAX_HEADER_LINES):
        line = file.readline(1 << 16).decode("utf-8-sig", errors="replace")
        key, *values = re.split(r"(?:^|\s)#", line)[0].split() or [""]
        header[key.upper()] = values
        if key.upper() == "DATA":
            return header, number
    raise ValueError("it has no PCD header that ends in a DATA line")


def _integers(header: dict[str, list[str]], key: str, default: list[int]) -> list[int]:
    if key not in header:
        return default
    if len(header[key]) != len(default) or not all(value.isdecimal() for value in header[key]):
        raise ValueError(f"its {key} line must have {len(default)} whole number(s)")
    return [int(value) for value in header[key]]


def _count(header: dict[str, list[str]]) -> int:
    grid = _integers(header, "WIDTH", [0])[0] * _integers(header, "HEIGHT", [1])[0]
    count = _integers(header, "POINTS", [grid])[0]
    if grid > count:
        raise ValueError(f"its WIDTH and HEIGHT give {grid:,} points, but POINTS says {count:,}")
    return count


def _record_type(header: dict[str, list[str]]) -> np.dtype:
    names = header.get("FIELDS") or header.get("COLUMNS") or []
    kinds = header.get("TYPE", ["F"] * len(names))
    if not names or len(kinds) != len(names):
        raise ValueError("its header needs a FIELDS line, and one TYPE for each field")
    sizes, counts = _integers(header, "SIZE", [4] * len(names)), _integers(header, "COUNT", [1] * len(names))
    fields: dict[str, tuple] = {}
    for name, kind, size, count in zip(names, kinds, sizes, counts, strict=True):
        if f"{kind.lower()}{size}" not in _TYPES or not 0 < count <= _MAX_COUNT:
            raise ValueError(
                f"its field {name} has TYPE {kind}, SIZE {size} and COUNT {count}, which PCD lacks"
            )
        fields[free_name(name, fields)] = (f"<{kind.lower()}{size}", (count,) if count > 1 else ())
    return np.dtype([(name, *field) for name, field in fields.items()])


def _read_ascii(file: BinaryIO, dtype: np.dtype, count: int, line: int) -> Columns:
    from tfpcd.io.table import Form, Kind, as_type, read_table

    widths = {name: math.prod(dtype[name].shape) for name in dtype.names or ()}
    kinds: list[Kind] = []
    for name, width in widths.items():
        kinds += ["float" if dtype[name].base.kind == "f" else "number"] * width
    values = read_table(records.rest_of(file), Form(kinds, line))
    if len(values[0]) != count:
        raise records.cut_off(count, len(values[0]))
    columns = {}
    for name, width in widths.items():
        column, values = np.stack(values[:width], axis=1) if width > 1 else values[0], values[width:]
        if name.lower() in AXES:  # They keep all their digits: writers declare float32 and then print more.
            columns[name] = column
        elif name.lower() in _PACKED and fits(np.nan_to_num(column), -(2**31), 2**32):
            # PCL prints the bits as an integer even for TYPE F, and others print `nan` for a missing point.
            columns[name] = np.nan_to_num(column).astype(np.int64).astype(np.uint32)
        else:
            columns[name] = as_type(column, dtype[name].base)
    return columns


def _read_compressed(file: BinaryIO, dtype: np.dtype, count: int) -> Columns:
    import lzf

    damaged = ValueError(
        f"its compressed data is cut off, or is not the {count:,} points that the header promises"
    )
    if records.bytes_left(file) < 8:
        raise damaged
    packed, size = struct.unpack("<II", file.read(8))
    if packed > records.bytes_left(file) or size != count * dtype.itemsize or size > packed * _MAX_LZF_RATIO:
        raise damaged
    try:
        data = lzf.decompress(file.read(packed), size)
    except ValueError as error:
        raise damaged from error
    if data is None or len(data) != size:
        raise damaged
    fields = {name: field[:2] for name, field in (dtype.fields or {}).items()}
    columns = {
        name: np.frombuffer(data, kind, count, start * count) for name, (kind, start) in fields.items()
    }
    return {name: v if name in AXES else v.copy() for name, v in columns.items()}


def _unpack_color(columns: Columns) -> Columns:
    result = {}
    for name, values in columns.items():
        if name.lower() in _PACKED and values.ndim == 1 and values.itemsize == 4:
            channels = values[:, None].view(np.uint8)
            result["color"] = np.stack([channels[:, 2], channels[:, 1], channels[:, 0]], axis=1)
            if name.lower() == "rgba":
                result["alpha"] = channels[:, 3]
        else:
            result[name] = values
    return result


def write(path: Path, cloud: Cloud) -> list[str]:
    notes: list[str] = []
    attributes = only_numbers(cloud.attributes, notes)
    if cloud.metadata.get("format") != ".pcd":
        attributes = with_8_bit_color(attributes, notes)
    extras = _pcl_fields(records.one_word_names(attributes, notes, reserved=_PACKED))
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
    return position + cloud.metadata.get("viewpoint", _NO_VIEWPOINT).split()[3:]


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
            packed[:, 2::-1], packed[:, 3] = values, attributes["alpha"] if with_alpha else 0
            fields["rgba" if with_alpha else "rgb"] = packed.view("<u4" if with_alpha else "<f4")[:, 0]
        elif name in ("color", "normal") and has_group(attributes, name):
            parts = ("red", "green", "blue") if name == "color" else _NORMALS
            fields |= zip(parts, values.T, strict=True)
        elif not (name == "alpha" and with_alpha):
            fields[name] = values
    return fields
