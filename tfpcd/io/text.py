"""Reading XYZ, CSV, TSV, TXT, ASC and PTS files."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tfpcd.io.formats import Contents
from tfpcd.io.names import HOW_TO_NAME
from tfpcd.io.records import cut_off, rest_of, split_points
from tfpcd.io.table import read_table
from tfpcd.io.text_layout import Layout, find_layout
from tfpcd.io.unnamed import MAX_UNNAMED, may_start_with_ids, name_columns

_COUNT_LINE = re.compile(rb"\n[ \t]*(\d+)[ \t\r]*(?=\n)")


def read(path: Path, names: Sequence[str] | None = None) -> Contents:
    with path.open("rb") as file:
        data = rest_of(file)
    layout = find_layout(data, names)
    is_pts = path.suffix.lower() == ".pts"
    counts = [int(line) for line in layout.above if is_pts and line.strip().isdecimal()]
    body = data[layout.offset :]
    columns = _read_counted(body, layout, counts[-1]) if counts else read_table(body, layout.form)
    while len(columns) - 1 in layout.blank and columns[-1].dtype.kind == "f" and np.isnan(columns[-1]).all():
        columns.pop()
    if layout.names:
        return split_points(dict(zip(layout.names, columns, strict=False)))
    if len(columns) > MAX_UNNAMED:
        raise ValueError(f"its {len(columns)} columns could be a grid of heights. {HOW_TO_NAME}")
    named = name_columns(columns, is_pts)
    if not counts and may_start_with_ids(named):
        raise ValueError(f"its first column could be x, or ids or row numbers. {HOW_TO_NAME}")
    return split_points(named)


def _read_counted(body: memoryview, layout: Layout, count: int) -> list[np.ndarray]:
    """The rows of a PTS file, in which each scan starts with its count."""
    try:
        columns = read_table(body, layout.form)
    except ValueError:
        count += sum(map(int, _COUNT_LINE.findall(body)))
        columns = read_table(_COUNT_LINE.sub(b"\n", body), layout.form)
    if count != len(columns[0]):
        raise cut_off(count, len(columns[0]))
    return columns
