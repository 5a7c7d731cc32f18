"""Splitting a text file's first lines into cells."""

import re

from tfpcd.io.table import END_COMMENT

Row = list[str]

# The space comes before the comma, so that `1,5 2,5 3,5` is three numbers.
DELIMITERS = ";\t| ,"
# A cell on a line of its own. A comma needs a digit after it: in `1, 2, 3` the commas separate.
_NUMBER = re.compile(r'^"?([-+]?(?:(?:\d+(?:\.\d*|,\d+)?|[.,]\d+)(?:e[-+]?\d+)?|nan|inf))"?$', re.I | re.M)
# Digits in groups of three: twice, or once and then another mark for the decimals.
_GROUPED = re.compile(r"""[-+]?\d{1,3}([.,'\s])\d{3}(?:(?:\1\d{3})+(?:[.,]\d+)?|(?!\1)[.,]\d+)""")


def split(line: str, delimiter: str) -> Row:
    """The line's cells, with their quotes."""
    if delimiter == " ":
        return re.findall(r"[^ \t]+", re.split(END_COMMENT, line)[0])
    if '"' not in line:
        return [cell.strip() for cell in line.split(delimiter)]
    mark = re.escape(delimiter)
    return [cell.strip() for cell in re.findall(rf'( *"(?:[^"]|"")*+" *|[^{mark}]*){mark}', line + delimiter)]


def numbers(row: Row) -> Row:
    """The cells that are numbers, without their quotes."""
    return _NUMBER.findall("\n".join(row))


def find_delimiter(lines: list[str]) -> str:
    """The delimiter that makes rows of three or more numbers out of the most lines."""
    rows = {each: [split(line, each) for line in lines] for each in DELIMITERS}
    widths = {each: [len(row) for row in rows[each] if len(numbers(row)) >= 3] for each in DELIMITERS}
    best = max(DELIMITERS, key=lambda each: len(widths[each]))
    if not widths[best]:
        cells = (cell.strip('"') for each in ";\t|," for row in rows[each] if len(row) >= 3 for cell in row)
        if grouped := next(filter(_GROUPED.fullmatch, cells), None):
            raise ValueError(f"{grouped} has thousands separators. Save it again without them")
        raise ValueError("it has no rows of three numbers, such as 1.5 2.0 3.5 or 1,5;2,0;3,5")
    return " " if best == "\t" and len(set(widths[best])) > 1 else best  # Such tabs only align the columns.
