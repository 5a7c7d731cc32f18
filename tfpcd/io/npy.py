"""NumPy arrays: `(N, 3)` or wider, or structured with fields x, y and z."""

from collections.abc import Sequence
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from tfpcd.geometry.cloud import Cloud
from tfpcd.io.attributes import flatten, only_numbers, side_by_side
from tfpcd.io.formats import Contents
from tfpcd.io.names import AXES, complete_names
from tfpcd.io.records import columns_of, rounding_notes, split_points, write_records
from tfpcd.io.unnamed import name_columns

# Three rows that are longer than this are the x, y and z of many points, and not three points.
_MOST_CHANNELS = 16


def read(path: Path, names: Sequence[str] | None = None) -> Contents:
    try:
        # Mapping it checks the file's size and refuses pickles, before anything is allocated.
        np.lib.format.open_memmap(path, mode="r")
    except (ValueError, SyntaxError, TokenError, OverflowError, TypeError) as error:
        raise ValueError(f"it is not a whole NPY file of numbers ({error})") from error
    array = np.load(path)
    if array.dtype.names and array.ndim == 1:
        contents = split_points(columns_of(array))
        contents.metadata["structured"] = True
        return contents
    if array.ndim == 3 and len(array) == 1:
        array = array[0]
    if array.ndim != 2 or array.shape[1] < 3 or array.dtype.kind not in "iuf":
        raise ValueError(
            f"it holds {array.dtype} of shape {array.shape}, not numbers of shape (N, 3) or wider"
        )
    if names:
        return split_points(dict(zip(complete_names(names, array.shape[1]), array.T, strict=True)))
    if len(array) == 3 and array.shape[1] > _MOST_CHANNELS:
        raise ValueError(f"its shape is {array.shape}. Transpose it, so that each row is a point")
    extras = dict(list(name_columns(list(array.T)).items())[3:]) if len(array) else {}
    is_ready = array.shape[1] == 3 and array.dtype == np.float64 and array.flags.c_contiguous
    points = array if is_ready else side_by_side(list(array.T[:3]), np.float64)
    return Contents(points, extras, metadata={"float32": array.dtype == np.float32})


def write(path: Path, cloud: Cloud) -> list[str]:
    notes: list[str] = []
    extras = flatten(only_numbers(cloud.attributes, notes))
    columns = dict(zip(AXES, cloud.points.T, strict=True)) | extras
    header: dict[str, Any]
    if cloud.metadata.get("structured"):
        types = {name: values.dtype for name, values in columns.items()}
        header = {"descr": np.dtype(list(types.items())).descr, "shape": (len(cloud),)}
    else:
        types = dict.fromkeys(columns, np.dtype("<f8"))
        header = {"descr": "<f8", "shape": (len(cloud), len(columns))}
        if extras and cloud.metadata.get("format") != ".npy":
            notes.append(f"an array has no names for its columns, which are {', '.join(columns)}")
        notes += rounding_notes(extras)
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header | {"fortran_order": False})
        write_records(file, columns, types)
    return notes
