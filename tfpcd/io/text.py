"""XYZ, CSV, TSV, TXT, ASC and PTS files."""

import codecs
import csv
import re
from pathlib import Path

import numpy as np

from tfpcd.geometry.cloud import Cloud
from tfpcd.io.attributes import AXES, Columns, flatten, name_unnamed, only_numbers, with_8_bit_color
from tfpcd.io.formats import Contents
from tfpcd.io.records import cut_off, one_word_names, rest_of, split_points
from tfpcd.io.table import read_table, write_rows
from tfpcd.io.text_layout import find_layout

_HEAD_BYTES = 1 << 16
_HEAD_LINES = 200
_COUNT_LINE = re.compile(rb"\n[ \t]*(\d+)[ \t\r]*(?=\n)")


def read(path: Path) -> Contents:
    with path.open("rb") as file:
        data = rest_of(file)
    head = bytes(data[:_HEAD_BYTES])
    if b"\0" in head.rstrip(b"\0"):
        raise ValueError("it is not UTF-8 text. If it is UTF-16, save it again as UTF-8")
    raw = head.splitlines(keepends=True)[: -1 if len(data) > len(head) else None][:_HEAD_LINES]
    lines = [line.decode("utf-8-sig", errors="replace").rstrip("\r\n") for line in raw]
    layout = find_layout(lines)
    if any("\ufffd" in name for name in layout.names or ()):
        raise ValueError("its header is not UTF-8. Save it again as UTF-8")
    offset = sum(map(len, raw[: layout.start])) or len(codecs.BOM_UTF8) * head.startswith(codecs.BOM_UTF8)
    is_pts = path.suffix.lower() == ".pts"
    counts = [int(line) for line in lines[: layout.start] if is_pts and line.strip().isdecimal()][-1:]

    form = (layout.kinds, layout.delimiter, layout.decimal, layout.start + 1)
    try:
        columns = read_table(data[offset:], *form)
    except ValueError:
        if not counts:
            raise
        counts += map(int, _COUNT_LINE.findall(data[offset:]))  # Each further scan starts with its count.
        columns = read_table(_COUNT_LINE.sub(b"\n", data[offset:]), *form)
    if counts and sum(counts) != len(columns[0]):
        raise cut_off(sum(counts), len(columns[0]))
    while (
        len(columns) > 3
        and _is_empty(columns[-1])
        and (layout.names or ["column_"])[-1].startswith("column_")
    ):
        columns.pop()  # The rows end in a delimiter.
        layout.names = layout.names and layout.names[:-1]
    if layout.names:
        return split_points(dict(zip(layout.names, columns, strict=True)))
    if len(columns) > 3 and len(columns[0]) > 3 and (np.diff(columns[0][:1000]) == 1).all():
        raise ValueError("its first column looks like row numbers. Add a header line, such as: id x y z")
    return split_points(dict(zip(AXES, columns, strict=False)) | name_unnamed(columns[3:], is_pts))


def _is_empty(column: np.ndarray) -> bool:
    return column.dtype.kind == "f" and bool(np.isnan(column).all())


def write(path: Path, cloud: Cloud) -> list[str]:
    notes: list[str] = []
    suffix = path.suffix.lower()
    delimiter = {".csv": ",", ".tsv": "\t"}.get(suffix, " ")
    if suffix == ".pts":
        extras = _pts_columns(cloud.attributes, notes)
    elif delimiter == " ":
        extras = one_word_names(flatten(cloud.attributes))
    else:
        extras = flatten(cloud.attributes)
    columns = dict(zip(AXES, cloud.points.T, strict=True)) | extras

    with path.open("w", encoding="utf-8", newline="") as header:
        if suffix == ".pts":
            header.write(f"{len(cloud)}\n")
        elif delimiter != " ":
            csv.writer(header, delimiter=delimiter, lineterminator="\n").writerow(columns)
        elif not all(name == f"column_{index + 4}" for index, name in enumerate(extras)):
            header.write(f"# {' '.join(columns)}\n")  # As a comment, so that `np.loadtxt` still reads it.
    with path.open("ab") as file:
        write_rows(file, [_cells(values) for values in columns.values()], delimiter)
    return notes


def _cells(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind == "b":
        return values.astype(np.uint8)
    if values.dtype == np.float16:
        return values.astype(np.float32)
    return values if values.dtype.kind in "iuf" else values.astype(str)


def _pts_columns(attributes: Columns, notes: list[str]) -> Columns:
    """PTS has no header, so only what a reader can tell by position goes in."""
    attributes = with_8_bit_color(only_numbers(attributes, notes), notes)
    kept: list[str] = [name for name in ("intensity", "color", "normal") if name in attributes]
    if all(name.startswith("column_") or name in kept for name in attributes) and any(
        name not in kept for name in attributes
    ):
        kept = list(attributes)
    if lost := [name for name in attributes if name not in kept]:
        notes.append(
            f"PTS holds only intensity, colour and normals, so these were left out: {', '.join(lost)}"
        )
    return flatten({name: attributes[name] for name in kept})
