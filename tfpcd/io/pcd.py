"""Reading PCL's PCD files, in all three encodings and all versions.

The parser is our own because pypcd4 rounds ASCII map coordinates, and accepts files that are cut off.
"""

import math
import re
import struct
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from tfpcd.io import records
from tfpcd.io.attributes import Columns, fits
from tfpcd.io.formats import Contents
from tfpcd.io.names import AXES, free_name

_TYPES = {"f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"}
_MAX_HEADER_LINES = 1000
NO_VIEWPOINT = "0 0 0 1 0 0 0"
PACKED = ("rgb", "rgba")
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
    words = header.get("VIEWPOINT", NO_VIEWPOINT.split())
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
        column = np.stack(values[:width], axis=1) if width > 1 else values[0]
        values = values[width:]
        if name.lower() in AXES:  # They keep all their digits: writers declare float32 and then print more.
            columns[name] = column
        elif name.lower() in PACKED and fits(np.nan_to_num(column), -(2**31), 2**32):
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
        if name.lower() in PACKED and values.ndim == 1 and values.itemsize == 4:
            channels = values[:, None].view(np.uint8)
            result["color"] = np.stack([channels[:, 2], channels[:, 1], channels[:, 0]], axis=1)
            if name.lower() == "rgba":
                result["alpha"] = channels[:, 3]
        else:
            result[name] = values
    return result
