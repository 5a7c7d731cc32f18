"""Working out from a text file's first lines how its rows are laid out. What is ambiguous is refused."""

import codecs
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from tfpcd.io.names import (
    AXES,
    HOW_TO_NAME,
    complete_names,
    is_label,
    length_unit,
    names_axes,
    standard_names,
)
from tfpcd.io.table import COMMENT, END_COMMENT, MISSING, Form, Kind, as_text, hide_quoted

HEAD_BYTES = 1 << 16
_HEAD_LINES, _VOTING_LINES = 200, 20
# A cell on a line of its own. A comma needs a digit after it: in `1, 2, 3` the commas separate.
_NUMBER = re.compile(
    r'^"?[-+]?(?:(?:\d+(?:\.\d*|,\d+)?|[.,]\d+)(?:e[-+]?\d+)?|nan|inf|infinity)"?$', re.I | re.M
)
_COMMENT = re.compile(rf"\s*{COMMENT}")
_CODE = re.compile(r"0\d+$|0[xX]|\d+[-:/]\d")  # As in `007`, `0x1F` and dates.
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_RASTER = re.compile(r"\s*(ncols\s+\d|cols:\s*\d|DSAA\s*$)", re.IGNORECASE)  # ESRI, GRASS and Surfer.
# The space comes before the comma, so that `1,5 2,5 3,5` is three numbers.
_DELIMITERS = ";\t| ,"

Row = list[str]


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
    head = bytes(data[:HEAD_BYTES])
    if b"\0" in head.rstrip(b"\0"):
        raise ValueError("it is not UTF-8 text. If it is UTF-16, save it again as UTF-8")
    bom = len(codecs.BOM_UTF8) if head.startswith(codecs.BOM_UTF8) else 0
    raw = hide_quoted(head[bom:]).splitlines(keepends=True)[: -1 if len(data) > len(head) else None]
    # A title may be in any encoding. Names and values are checked when they are used.
    lines = [line.decode(errors="surrogateescape").rstrip("\r\n") for line in raw[:_HEAD_LINES]]
    if any(map(_RASTER.match, lines)):
        raise ValueError("it is a raster of heights. Convert it to points, as with: gdal_translate -of XYZ")
    filled = {i: line for i, line in enumerate(lines) if line.strip(" \t,;|") and not _COMMENT.match(line)}
    delimiter = _delimiter(list(filled.values())[-_VOTING_LINES:])
    cells = {index: _split(line, delimiter) for index, line in filled.items()}
    width = Counter(len(row) for row in cells.values() if _numbers(row) >= 3).most_common(1)[0][0]

    start, header = _find_header(lines, cells, delimiter, width, is_named=bool(given))
    rows = [row for index, row in cells.items() if index >= start and len(row) == width]
    if header and not given and (any(header[width:]) or any(any(row[len(header) :]) for row in rows)):
        raise ValueError(f"its header names {len(header)} columns, but its rows have {width} values")
    names = complete_names(given or header[:width], width) if given or header else None

    standard = standard_names(names) if names else [*AXES, *[""] * (width - 3)]
    columns = [[row[index] for row in rows] for index in range(width)]
    coordinates = [cell for axis in AXES for cell in columns[standard.index(axis)]]
    quotes_mean_text = not any(cell.startswith('"') for cell in coordinates)
    kinds = [_kind(name, column, quotes_mean_text) for name, column in zip(standard, columns, strict=True)]
    numbers = [cell for kind, column in zip(kinds, columns, strict=True) if kind != "text" for cell in column]
    form = Form(kinds, start + 1, delimiter, _decimal(coordinates, numbers, delimiter))
    blank = [i for i in range(3, width) if not any(columns[i]) and not any((given or header)[i : i + 1])]
    return Layout(form, bom + sum(map(len, raw[:start])), names, blank, lines[:start])


def _split(line: str, delimiter: str) -> Row:
    """The line's cells, with their quotes."""
    if delimiter == " ":
        return re.findall(r"[^ \t]+", re.split(END_COMMENT, line)[0])
    if '"' not in line:
        return [cell.strip() for cell in line.split(delimiter)]
    mark = re.escape(delimiter)
    return [cell.strip() for cell in re.findall(rf'( *"(?:[^"]|"")*+" *|[^{mark}]*){mark}', line + delimiter)]


def _numbers(row: Row) -> int:
    return len(_NUMBER.findall("\n".join(row)))


def _delimiter(lines: list[str]) -> str:
    """The delimiter that makes rows of three or more numbers out of the most lines."""
    rows = {each: [_split(line, each) for line in lines] for each in _DELIMITERS}
    widths = {each: [len(row) for row in rows[each] if _numbers(row) >= 3] for each in _DELIMITERS}
    best = max(_DELIMITERS, key=lambda each: len(widths[each]))
    if not widths[best]:
        raise ValueError("it has no rows of three numbers, such as 1.5 2.0 3.5 or 1,5;2,0;3,5")
    return " " if best == "\t" and len(set(widths[best])) > 1 else best  # Such tabs only align the columns.


def _find_header(
    lines: list[str], cells: dict[int, Row], delimiter: str, width: int, is_named: bool
) -> tuple[int, Row]:
    """The index of the first row's line, and the names of the nearest header above it."""
    starts = [index for index, row in cells.items() if _is_row(row, width)]
    # A line such as `Origin,1,2,3` looks like a row, but may stand above the header.
    limit = next((index for index in starts if _numbers(cells[index][:1])), starts[0])
    for index in reversed(range(limit)):
        names = _names(lines[index], delimiter)
        if names and (index in cells or len(names) == width):
            below = (i for i, row in cells.items() if i > index and _numbers(row) and len(row) > 1)
            start = next(below)
            return start, _with_units(names, [row for i, row in cells.items() if index < i < start])
    if header := _pandas_header([cells[index] for index in starts], delimiter, is_named):
        return starts[1], header

    above = next((row for index, row in reversed(cells.items()) if index < starts[0]), [])
    if len(above) == width and not _numbers(above) and not is_named:
        misplaced = any(
            name in AXES and AXES.index(name) != i for i, name in enumerate(standard_names(above))
        )
        if misplaced or sum(map(bool, above)) > 3:
            raise ValueError(
                f"its header {', '.join(above)[:100]!r} does not name columns x, y and z. {HOW_TO_NAME}"
            )
    return starts[0], []


def _is_row(row: Row, width: int) -> bool:
    """A damaged row counts too, so that it is refused rather than taken for a title."""
    count = _numbers(row)
    return count >= 2 and (len(row) == width or count == len(row) or _numbers(row[:2]) == 2)


def _pandas_header(rows: list[Row], delimiter: str, is_named: bool) -> Row:
    """pandas heads the columns of an array `0,1,2`, after an empty cell if it writes its index."""
    index = [""] if not rows[0][0].strip('"') else []
    width = len(rows[0]) - len(index)
    if (
        len(rows) < 2
        or width < 3
        or [cell.strip('"') for cell in rows[0]] != [*index, *map(str, range(width))]
    ):
        return []
    if index or not any(cell.lstrip("-").isdecimal() for row in rows[1:] for cell in row[:3]):
        return [*index, *AXES, *[""] * (width - 3)]
    if delimiter != " " and not is_named:
        raise ValueError(
            "its first row could be a point, or pandas' header. Put x,y,z above it or in its place"
        )
    return []


def _names(line: str, delimiter: str) -> Row:
    """The line's names, under whichever delimiter shows an x, a y and a z."""
    line = re.sub(r"^\s*(#|//)[#/]*(\s*\w+\s*[:=]\s)?", "", line)  # As in `//X,Y,Z` and `# columns: x y z`.
    line = re.sub(r" +(?=[(\[])", "", line) if delimiter == " " else line  # As in `x (m) y (m) z (m)`.
    for each in (delimiter, *_DELIMITERS):
        cells = _split(line, each)
        if names_axes(cells):
            bare = (cell[1:-1].replace('""', '"') if cell[:1] == '"' else cell.strip("'") for cell in cells)
            return [as_text(cell.encode(errors="surrogateescape")) for cell in bare]
    return []


def _with_units(names: Row, below: list[Row]) -> Row:
    """Adds to the names of x, y and z the units that a row below the header gives."""
    units = next((row for row in below if len(row) == len(names)), [""] * len(names))
    units = [unit.strip('"()[]') for unit in units]
    return [
        f"{name} ({unit})"
        if standard in AXES and length_unit(f"({unit})") and not length_unit(name)
        else name
        for name, standard, unit in zip(names, standard_names(names), units, strict=True)
    ]


def _kind(name: str, cells: Row, quotes_mean_text: bool) -> Kind:
    if name in AXES:
        return "float"
    if (quotes_mean_text and all(cell.startswith('"') for cell in cells)) or any(map(_CODE.match, cells)):
        return "text"
    filled = [cell for cell in cells if cell.strip('"') not in MISSING]
    # Among measurements, a word is a mistake. Among labels, it is one more label.
    return "number" if 2 * _numbers(filled) > len(filled) and not is_label(name) else "any"


def _decimal(coordinates: Row, numbers: Row, delimiter: str) -> str:
    """The decimal mark of the coordinates or, if those are whole, of the other numbers."""
    for cells in (coordinates, numbers):
        marked = [cell.strip('"') for cell in _NUMBER.findall("\n".join(cells)) if "." in cell or "," in cell]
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
