"""Working out from a text file's first lines how its rows are laid out. What is ambiguous is refused."""

import codecs
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from tfpcd.io.names import AXES, complete_names, is_label, standard_names
from tfpcd.io.table import COMMENT, MISSING, Form, Kind, hide_quoted
from tfpcd.io.text_cells import Row, find_delimiter, numbers, split
from tfpcd.io.text_header import find_header

_HEAD_BYTES, _HEAD_LINES, _VOTING_LINES = 1 << 16, 200, 20
_COMMENT = re.compile(rf"\s*{COMMENT}")
_CODE = re.compile(r"0\d+$|0[xX]|\d+[-:/]\d")  # As in `007`, `0x1F` and dates.
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_RASTER = re.compile(r"\s*(ncols\s+\d|cols:\s*\d|DSAA\s*$)", re.IGNORECASE)  # ESRI, GRASS and Surfer.


class Layout(NamedTuple):
    """What the first lines show.

    Attributes:
        form: How the rows are written.
        offset: The first row's first byte.
        names: The columns' names, if the file or the caller gives any.
        blank: The columns with neither a name nor a value, as when the rows end in a delimiter.
        above: The lines above the rows.
    """

    form: Form
    offset: int
    names: list[str] | None
    blank: list[int]
    above: list[str]


def find_layout(data: bytes | memoryview, given: Sequence[str] | None = None) -> Layout:
    """Finds the delimiter, header, first row and decimal mark. `given` names replace those of a header."""
    bom = len(codecs.BOM_UTF8) if data[:3] == codecs.BOM_UTF8 else 0
    head = _first_lines(data[bom:])
    # A title may be in any encoding. Names and values are checked when they are used.
    lines = [line.decode(errors="surrogateescape").rstrip("\r\n") for line in head]
    if any(map(_RASTER.match, lines)):
        raise ValueError("it is a raster of heights. Convert it to points, as with: gdal_translate -of XYZ")

    filled = {i: line for i, line in enumerate(lines) if line.strip(" \t,;|") and not _COMMENT.match(line)}
    delimiter = find_delimiter(list(filled.values())[-_VOTING_LINES:])
    cells = {index: split(line, delimiter) for index, line in filled.items()}
    width = Counter(len(row) for row in cells.values() if len(numbers(row)) >= 3).most_common(1)[0][0]
    start, header = find_header(lines, cells, delimiter, width, is_named=bool(given))

    rows = [row for index, row in cells.items() if index >= start and len(row) == width]
    columns = [[row[place] for row in rows] for place in range(width)]
    if header and not given and (any(header[width:]) or any(map(any, columns[len(header) :]))):
        raise ValueError(f"its header names {len(header)} columns, but its rows have {width} values")
    stated = given or header[:width]
    names = complete_names(stated or AXES, width)
    kinds, decimal = _types(dict(zip(standard_names(names), columns, strict=True)), delimiter)
    return Layout(
        form=Form(kinds, start + 1, delimiter, decimal),
        offset=bom + sum(map(len, head[:start])),
        names=names if stated else None,
        blank=[i for i in range(3, width) if not any(columns[i]) and not any(stated[i : i + 1])],
        above=lines[:start],
    )


def _first_lines(data: bytes | memoryview) -> list[bytes]:
    head = bytes(data[:_HEAD_BYTES])
    if b"\0" in head.rstrip(b"\0"):
        raise ValueError("it is not UTF-8 text. If it is UTF-16, save it again as UTF-8")
    lines = hide_quoted(head).splitlines(keepends=True)
    return (lines if len(head) == len(data) else lines[:-1])[:_HEAD_LINES]


def _types(columns: dict[str, Row], delimiter: str) -> tuple[list[Kind], str]:
    """What each column holds, and the decimal mark."""
    coordinates = [cell for axis in AXES for cell in columns[axis]]
    quotes_mean_text = not any(cell.startswith('"') for cell in coordinates)
    kinds = {name: _kind(name, cells, quotes_mean_text) for name, cells in columns.items()}
    others = [cell for name, cells in columns.items() if kinds[name] in ("number", "any") for cell in cells]
    return list(kinds.values()), _decimal(coordinates, others, delimiter)


def _kind(name: str, cells: Row, quotes_mean_text: bool) -> Kind:
    if name in AXES:
        return "float"
    if (quotes_mean_text and all(cell.startswith('"') for cell in cells)) or any(map(_CODE.match, cells)):
        return "text"
    filled = [cell for cell in cells if cell.strip('"') not in MISSING]
    # Among measurements, a word is a mistake. Among labels, it is one more label.
    return "number" if 2 * len(numbers(filled)) > len(filled) and not is_label(name) else "any"


def _decimal(coordinates: Row, others: Row, delimiter: str) -> str:
    """The decimal mark of the coordinates or, if those are whole, of the other numbers."""
    for cells in (coordinates, others):
        marked = [cell for cell in numbers(cells) if "." in cell or "," in cell]
        if not marked:
            continue
        mark = "," if any("," in cell for cell in marked) else "."
        # With three decimals, every coordinate has the mark. With thousands, the small ones lack it.
        could_group = (mark == "," or delimiter == ";") and all(map(_THOUSANDS.fullmatch, marked))
        if could_group and any(cell.strip('"-+').isdecimal() for cell in coordinates):
            raise ValueError(
                f"the mark in {marked[0]} could be for decimals or thousands. Save it without thousands "
                "separators, or with a fixed number of decimals"
            )
        return mark
    return "."
