"""Moving between columns and the fixed-size binary records of PLY, PCD and NPY files."""

import mmap
import os
import re
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

import numpy as np

from tfpcd.geometry.crs import LONGITUDE_LATITUDE
from tfpcd.io.attributes import Columns, side_by_side
from tfpcd.io.formats import Contents
from tfpcd.io.names import AXES, free_name, is_longitude, length_unit, standard_names

_CHUNK_ROWS = 1 << 16


def chunks(count: int, size: int = _CHUNK_ROWS) -> Iterator[slice]:
    """Slices that cover `count` rows, small enough to be worked on in the processor's cache."""
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def bytes_left(file: BinaryIO) -> int:
    return os.fstat(file.fileno()).st_size - file.tell()


def rest_of(file: BinaryIO) -> memoryview:
    """The bytes that are left, mapped rather than copied."""
    return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))[file.tell() :]


def cut_off(promised: int, held: int, what: str = "points") -> ValueError:
    return ValueError(f"the header promises {promised:,} {what}, but the file holds {held:,}")


def read_records(file: BinaryIO, dtype: np.dtype, count: int, what: str = "points") -> np.ndarray:
    """Reads `count` records. It checks the file's size first, so a false header allocates nothing."""
    if count * dtype.itemsize > bytes_left(file):
        raise cut_off(count, bytes_left(file) // dtype.itemsize, what)
    return np.fromfile(file, dtype, count)


def check_no_more(file: BinaryIO, dtype: np.dtype, count: int, size: int) -> None:
    """Refuses a file whose next `size` bytes are records beyond its header's count. Zeros are padding."""
    if size >= dtype.itemsize and size % dtype.itemsize == 0 and any(file.read(dtype.itemsize)):
        raise cut_off(count, count + size // dtype.itemsize)


def columns_of(records: np.ndarray) -> Columns:
    """A view of each field, or a copy where the byte order is not the machine's."""
    fields = {name: records[name] for name in records.dtype.names or ()}
    return {name: v.astype(v.dtype.newbyteorder("="), copy=False) for name, v in fields.items()}


def split_points(columns: Columns) -> Contents:
    """Takes the coordinates out of named columns."""
    spelled = dict(zip(standard_names(columns), columns, strict=True))
    named = {name: columns[spelling] for name, spelling in spelled.items()}
    if not all(axis in named and named[axis].ndim == 1 for axis in AXES):
        raise ValueError(f"it needs fields named x, y and z, and has {', '.join(columns) or 'none'}")
    axes = [named.pop(axis) for axis in AXES]
    if any(axis.dtype.kind not in "iuf" for axis in axes):
        raise ValueError("its coordinates are not all numbers")
    points = side_by_side(axes, np.float64)
    metadata = {"float32": axes[0].dtype == np.float32}
    return Contents(points, named, metadata=metadata | _stated_crs([spelled[axis] for axis in AXES]))


def _stated_crs(names: list[str]) -> dict[str, Any]:
    """What the names of x, y and z say of their units. Lengths in two units are refused."""
    units = {length_unit(name) for name in names} | {"m" if is_longitude(names[0]) else None}
    if len(units - {None}) > 1:
        raise ValueError(
            f"its coordinates ({', '.join(names)}) have different units of length. Convert them to one, or "
            "to metres beside degrees"
        )
    return {"crs": LONGITUDE_LATITUDE} if is_longitude(names[0]) else {}


def bounds(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and highest coordinates. Column by column is several times quicker than `min(axis=0)`."""
    return np.array([axis.min() for axis in points.T]), np.array([axis.max() for axis in points.T])


def storage_type(values: np.ndarray) -> np.dtype:
    """The little-endian type for an attribute. 64-bit integers become 32-bit ones where they fit."""
    dtype = values.dtype
    if dtype.kind == "b":
        return np.dtype("u1")
    if dtype.kind == "f":
        return np.dtype("<f4" if dtype.itemsize <= 4 else "<f8")
    if dtype.itemsize == 8 and -(2**31) <= int(values.min()) <= int(values.max()) < 2**31:
        return np.dtype("<i4")
    return dtype.newbyteorder("<")


def one_word_names(columns: Columns, notes: list[str], reserved: Sequence[str] = ()) -> Columns:
    """Makes names fit a header whose words are separated by spaces, and in which `#` starts a comment."""
    result: Columns = {}
    for name, values in columns.items():
        word = re.sub(r"[\s\x00-\x1f]+|^#", "_", name)
        word = free_name(word if word.strip("_") else "unnamed", (*AXES, *reserved, *result))
        if word != name.replace(" ", "_"):
            notes.append(f"{name!r} is named {word} in the file")
        result[word] = values
    return result


def write_records(file: BinaryIO, columns: Columns, types: dict[str, np.dtype]) -> None:
    """Interleaves the columns a chunk at a time."""
    dtype = np.dtype([("", types[name], values.shape[1:]) for name, values in columns.items()])
    for rows in chunks(len(next(iter(columns.values())))):
        records = np.empty(rows.stop - rows.start, dtype)
        for field, values in zip(dtype.names or (), columns.values(), strict=True):
            records[field] = values[rows]
        file.write(records.view(np.uint8).data)


def rounding_notes(columns: Columns) -> list[str]:
    """A note for each column of integers that float64 cannot hold exactly."""
    return [
        f"the format has no 64-bit integers, so {name} was rounded"
        for name, values in columns.items()
        if values.dtype.kind in "iu"
        and values.itemsize == 8
        and max(int(values.max()), -int(values.min())) > 2**53
    ]
