"""Working out from a text file's first lines how its rows are laid out."""

import csv
import re
from collections import Counter
from dataclasses import dataclass

from tfpcd.io.attributes import AXES, free_name, standard_names

_NUMBER = re.compile(r"[-+]?((\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?|nan|inf(inity)?)", re.IGNORECASE)
_COMMENT = re.compile(r"\s*(#(?!N/A)|//)[#/]*")
# The space comes before the comma, so that `1,5 2,5 3,5` is three numbers.
_DELIMITERS = ";\t| ,"


@dataclass
class Layout:
    """`start` is the index of the first row's line. `names` is None if there is no header."""

    start: int
    delimiter: str
    decimal: str
    names: list[str] | None
    kinds: list[str]


def _fields(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        line = re.split(r"\s(?:#(?!N/A)|//)", line)[0].replace("\t", " ").strip()
    return [field.strip() for field in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]


def _numbers(fields: list[str]) -> int:
    # In `1, 2, 3` the commas separate. They are not decimal marks.
    return sum(bool(_NUMBER.fullmatch(field)) and field[-1] != "," for field in fields)


def _delimiter(lines: list[str]) -> str | None:
    """The delimiter that makes rows of three or more numbers out of the most lines."""
    sample = lines[-20:]
    rows = {each: [_fields(line, each) for line in sample] for each in _DELIMITERS}
    votes = {each: sum(_numbers(row) >= 3 for row in rows[each]) for each in _DELIMITERS}
    best = max(_DELIMITERS, key=votes.__getitem__)
    if best == "\t" and len({len(row) for row in rows["\t"] if _numbers(row) >= 3}) > 1:
        return " "  # The tabs only align the columns.
    return best if votes[best] else None


def _header(line: str, delimiter: str) -> list[str]:
    """The line's names, under whichever delimiter shows an x, a y and a z."""
    line = re.sub(r"^\s*(#|//)[#/]*(\s*\w+\s*[:=]\s)?", "", line)  # As in `//X,Y,Z` and `# columns: x y z`.
    line = re.sub(r" +(?=[(\[])", "", line) if delimiter == " " else line
    for each in (delimiter, *_DELIMITERS):
        names = [name.strip("'") for name in _fields(line, each)]
        if set(AXES) <= set(standard_names(names)):
            return names
    return []


def find_layout(lines: list[str]) -> Layout:
    """Finds the delimiter, decimal mark, header and first row, below any title and comments."""
    filled = [index for index, line in enumerate(lines) if line.strip(" \t,;|") and not _COMMENT.match(line)]
    delimiter = _delimiter([lines[index] for index in filled])
    if delimiter is None:
        raise ValueError("it has no rows of three numbers, such as 1.5 2.0 3.5 or 1,5;2,0;3,5")
    rows = {index: _fields(lines[index], delimiter) for index in filled}
    full = [row for row in rows.values() if _numbers(row) >= 3]
    width = Counter(map(len, full)).most_common(1)[0][0]

    start, names = _start_and_names(lines, rows, delimiter, width)
    if names:
        names = _distinct(names, full, width)

    commas = any("," in field and _NUMBER.fullmatch(field) for row in full for field in row)
    axes = [standard_names(names).index(axis) for axis in AXES] if names else [0, 1, 2]
    kinds = ["float" if i in axes else _kind([row[i] for row in full if i < len(row)]) for i in range(width)]
    return Layout(start, delimiter, "," if commas else ".", names, kinds)


def _kind(cells: list[str]) -> str:
    """Dates and codes such as `007` stay text."""
    return "text" if any(re.match(r"0\d+$|\d+[-:/]\d", cell) for cell in cells) else "any"


def _start_and_names(
    lines: list[str], rows: dict[int, list[str]], delimiter: str, width: int
) -> tuple[int, list[str] | None]:
    """The first row's line, and the nearest header above it."""
    starts = [index for index, row in rows.items() if _is_row(row, width)]
    # A line such as `Origin,1,2,3` looks like a row, but may stand above the header.
    limit = next((index for index in starts if _numbers(rows[index][:1])), starts[0])
    for index in reversed(range(limit)):
        names = _header(lines[index], delimiter)
        if names and (index in rows or len(names) == width):
            return next(i for i, row in rows.items() if i > index and _numbers(row) and len(row) > 1), names

    above = next((row for index, row in reversed(rows.items()) if index < starts[0]), [])
    if len(above) == width and not _numbers(above):
        misplaced = any(
            name in AXES and AXES.index(name) != i for i, name in enumerate(standard_names(above))
        )
        if misplaced or sum(map(bool, above)) > 3:
            raise ValueError(f"its header ({', '.join(above)[:100]}) does not name columns x, y and z")
    return starts[0], None


def _is_row(row: list[str], width: int) -> bool:
    """A damaged row counts too, so that it is refused rather than taken for a title."""
    count = _numbers(row)
    return count >= 2 and (len(row) == width or count == len(row) or _numbers(row[:2]) == 2)


def _distinct(found: list[str], rows: list[list[str]], width: int) -> list[str]:
    """One distinct name a column. Only empty fields may make the header and the rows differ in length."""
    if any(found[width:]) or any(any(row[len(found) :]) for row in rows if len(row) == width):
        raise ValueError(f"its header names {len(found)} columns, but its rows have {width} values")
    names: list[str] = []
    for place, name in enumerate((found + [""] * width)[:width]):
        names.append(free_name(name or f"column_{place + 1}", names))
    return names
