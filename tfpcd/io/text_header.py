"""Finding a text file's header and first row, below any titles and comments."""

import re

from tfpcd.io.names import AXES, HOW_TO_NAME, length_unit, names_axes, standard_names
from tfpcd.io.table import as_text, show_quoted
from tfpcd.io.text_cells import DELIMITERS, Row, numbers, split


def find_header(
    lines: list[str], cells: dict[int, Row], delimiter: str, width: int, is_named: bool
) -> tuple[int, Row]:
    """The index of the first row's line, and the names of the nearest header above it, if any.

    Args:
        lines: The file's first lines.
        cells: The cells of those that are neither blank nor comments, by their index.
        delimiter: The character between the cells.
        width: The usual number of cells in a row.
        is_named: Whether the caller names the columns, so that the header need not.
    """
    starts = [index for index, row in cells.items() if _is_row(row, width)]
    # A line such as `Origin,1,2,3` looks like a row, but may stand above the header.
    limit = next((index for index in starts if numbers(cells[index][:1])), starts[0])
    for index in reversed(range(limit)):
        names = _names(lines[index], delimiter)
        if names and (index in cells or len(names) == width):
            start = next(i for i, row in cells.items() if i > index and numbers(row) and len(row) > 1)
            return start, _with_units(names, cells.get(index + 1, []))
    if header := _pandas_header([cells[index] for index in starts], delimiter, is_named):
        return starts[1], header

    above = next((row for index, row in reversed(cells.items()) if index < starts[0]), [])
    if len(above) == width and not numbers(above) and not is_named:
        places = {name: place for place, name in enumerate(standard_names(above))}
        is_misplaced = any(places.get(axis, place) != place for place, axis in enumerate(AXES))
        if is_misplaced or sum(map(bool, above)) > 3:
            listed = show_quoted(", ".join(above))[:100]
            raise ValueError(f"its header {listed!r} does not name columns x, y and z. {HOW_TO_NAME}")
    return starts[0], []


def _is_row(row: Row, width: int) -> bool:
    """A damaged row counts too, so that it is refused rather than taken for a title."""
    count = len(numbers(row))
    return count >= 2 and (len(row) == width or count == len(row) or len(numbers(row[:2])) == 2)


def _names(line: str, delimiter: str) -> Row:
    """The line's names, under whichever delimiter shows an x, a y and a z."""
    line = re.sub(r"^\s*(#|//)[#/]*(\s*\w+\s*[:=]\s)?", "", line)  # As in `//X,Y,Z` and `# columns: x y z`.
    line = re.sub(r" +(?=[(\[])", "", line) if delimiter == " " else line  # As in `x (m) y (m) z (m)`.
    for each in (delimiter, *DELIMITERS):
        cells = split(line, each)
        if names_axes(map(show_quoted, cells)):
            bare = (cell[1:-1].replace('""', '"') if cell[:1] == '"' else cell.strip("'") for cell in cells)
            return [as_text(cell.encode(errors="surrogateescape")) for cell in bare]
    return []


def _with_units(names: Row, below: Row) -> Row:
    """Adds to the names of x, y and z the units that the row below the header may give."""
    names = list(names)
    for place, (standard, cell) in enumerate(zip(standard_names(names), below, strict=False)):
        unit = length_unit("(" + cell.strip('"()[]') + ")")
        if unit and standard in AXES and not length_unit(names[place]):
            names[place] += f" ({unit})"
    return names


def _pandas_header(rows: list[Row], delimiter: str, is_named: bool) -> Row:
    """pandas heads the columns of an array `0,1,2`, after an empty cell if it writes its index."""
    first = [cell.strip('"') for cell in rows[0]]
    index = [] if first[0] else [""]
    width = len(first) - len(index)
    if len(rows) < 2 or width < 3 or first != [*index, *map(str, range(width))]:
        return []
    if index or not any(cell.lstrip("-").isdecimal() for row in rows[1:] for cell in row[:3]):
        return [*index, *AXES, *[""] * (width - 3)]
    if delimiter != " " and not is_named:
        raise ValueError("its first row could be a point, or pandas' header. Add x,y,z above it, or instead")
    return []
