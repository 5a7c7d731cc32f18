"""Writing XYZ, CSV, TSV, TXT, ASC and PTS files."""

import re
from pathlib import Path

import numpy as np

from tfpcd.geometry.cloud import Cloud
from tfpcd.geometry.crs import LONGITUDE_LATITUDE
from tfpcd.io.attributes import Columns, flatten, is_number, only_numbers, with_8_bit_color
from tfpcd.io.names import AXES, standard_names
from tfpcd.io.records import one_word_names
from tfpcd.io.table import ROW_IN_TEXT, write_rows
from tfpcd.io.unnamed import MAX_UNNAMED, may_start_with_ids, name_columns
from tfpcd.tables import guard_formula

_PTS_ATTRIBUTES = ("intensity", "color", "normal")
_CONTROL = re.compile(r"[\x00-\x08\x1a]")


def write(path: Path, cloud: Cloud) -> list[str]:
    notes: list[str] = []
    suffix = path.suffix.lower()
    delimiter = {".csv": ",", ".tsv": "\t"}.get(suffix, " ")
    extras = flatten(_for_pts(cloud.attributes, notes) if suffix == ".pts" else cloud.attributes)
    if delimiter == " ":
        extras = one_word_names(extras, notes)
    names = [*_axis_names(cloud, extras), *extras]
    columns = [*cloud.points.T, *map(_cells, extras.values())]

    header = delimiter.join(
        name if re.fullmatch(r"\w[\w .-]*\w|\w", name) else _quoted(name) for name in names
    )
    with path.open("wb") as file:
        if suffix == ".pts":
            file.write(f"{len(cloud)}\n".encode())
        elif delimiter != " ":
            file.write(f"{header}\n".encode())
        elif _needs_header(names, columns):
            file.write(f"# {header}\n".encode())  # As a comment, so that `np.loadtxt` still reads it.
        write_rows(file, columns, delimiter)
    return notes


def _axis_names(cloud: Cloud, extras: Columns) -> tuple[str, ...]:
    """Columns that were read as longitude and latitude keep saying so."""
    degrees = ("lon", "lat", "z")
    reads_back = standard_names([*degrees, *extras])[:3] == list(AXES) and not set(degrees) & set(extras)
    return degrees if reads_back and cloud.metadata.get("crs") == LONGITUDE_LATITUDE else AXES


def _needs_header(names: list[str], columns: list[np.ndarray]) -> bool:
    """Whether the rows alone would be read under other names, or refused."""
    if len(names) > MAX_UNNAMED or not all(map(is_number, columns)):
        return True
    is_by_place = names == [*AXES, *(f"column_{place}" for place in range(4, len(names) + 1))]
    starts_like_pandas = [values[0] for values in columns] == list(range(len(columns)))
    if starts_like_pandas or not is_by_place:
        return True
    named = name_columns(columns)
    return list(named) != names or may_start_with_ids(named)


def _cells(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind == "b":
        return values.astype(np.uint8)
    if values.dtype == np.float16:
        return values.astype(np.float32)
    if values.dtype.kind in "iuf":
        return values
    distinct, places = np.unique(values.astype(str), return_inverse=True)
    return np.array([_guarded(text) for text in distinct.tolist()], dtype=object)[places]


def _guarded(text: str) -> str:
    if _CONTROL.search(text) or ROW_IN_TEXT.search(text.encode()):
        raise ValueError(
            f"its text {text[:40]!r} has control characters, or a line that would read as a point"
        )
    return guard_formula(text)


def _quoted(name: str) -> str:
    return '"' + _guarded(name).replace('"', '""') + '"'


def _for_pts(attributes: Columns, notes: list[str]) -> Columns:
    """PTS has no header, so only what a reader can tell by position goes in."""
    attributes = with_8_bit_color(only_numbers(attributes, notes), notes)
    kept = [name for name in _PTS_ATTRIBUTES if name in attributes]
    others = [name for name in attributes if name not in kept]
    if others and all(name.startswith("column_") for name in others):
        return attributes
    if others:
        notes.append(
            f"PTS holds only intensity, colour and normals, so these were left out: {', '.join(others)}"
        )
    return {name: attributes[name] for name in kept}
