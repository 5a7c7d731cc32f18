"""Rows of values as text, parsed and printed by Arrow. It serves every format that has such rows."""

import re
from collections.abc import Sequence
from typing import BinaryIO, Literal, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv

from tfpcd.io.records import chunks
from tfpcd.tables import unguard_formula

# "number" is integers or floats, whichever the values are. "any" may be text or true and false too.
Kind = Literal["float", "number", "text", "any"]

MISSING = ("", "NA", "N/A", "n/a", "#N/A", "null", "NULL", "None")
# What starts a comment. `#N/A` is a missing number and, after a row's first value, `#ff8000` is a colour.
COMMENT = r"(?:#(?!N/A)|//)"
END_COMMENT = rf"[ \t](?!#[0-9a-fA-F]{{6}}\b){COMMENT}"
# Quotes around this are two stray ones, such as ditto marks, and not a value that has line breaks.
ROW_IN_TEXT = re.compile(rb"\n[ \t]*(?:[-+]?[\d.]++[ \t,;|]++){3}")

_TYPES = {"float": pa.float64(), "text": pa.string()}
_QUOTED = re.compile(rb'"(?<![^\s,;|]")(?:[^"]|"")*+"(?![^\s,;|])')
_SIGNS, _STAND_INS = b" \t\r\n#/", b"\1\2\3\4\5\6"
_HIDE, _SHOW = bytes.maketrans(_SIGNS, _STAND_INS), bytes.maketrans(_STAND_INS, _SIGNS)
_FLOAT_INTEGERS = 2**53


class Form(NamedTuple):
    """How rows are written.

    Attributes:
        kinds: What each column holds.
        first_line: The number in the file of the first row's line, for messages.
        delimiter: The character between values. A space stands for any run of spaces and tabs.
        decimal: The decimal mark.
    """

    kinds: Sequence[Kind]
    first_line: int = 1
    delimiter: str = " "
    decimal: str = "."


def read_table(body: bytes | memoryview, form: Form) -> list[np.ndarray]:
    """Parses rows into columns. Comments and blank rows are skipped, and a missing number is NaN."""
    try:
        table = _parse(body, form)
        # Where fields could have shifted unseen, or a comment could pass for a row, tidy first.
        is_tidy = all(_is_numeric(c) and not (c.null_count and form.delimiter == " ") for c in table.columns)
    except pa.ArrowInvalid:
        is_tidy = False
    if not is_tidy:
        body = _tidy(bytes(body), form.delimiter)
        if not body.strip():
            return [np.empty(0) for _ in form.kinds]
        table = _parse_or_explain(body, form)
        # Parsing a column as floats finds the value that is not a number.
        is_bad = [kind == "number" and not _is_numeric(c) for kind, c in zip(form.kinds, table, strict=True)]
        if any(is_bad):
            table = _parse_or_explain(body, _with_kind(form, is_bad, "float"))

    columns = [_array(column) for column in table.columns]
    is_huge = [kind != "float" and _is_huge(c) for kind, c in zip(form.kinds, columns, strict=True)]
    if any(is_huge):
        digits = _parse(body, _with_kind(form, is_huge, "text"))
        for index in np.flatnonzero(is_huge).tolist():
            columns[index] = _exact_integers(_array(digits[index]), columns[index])
    if all(column.null_count for column in table.columns):  # Spreadsheets save an empty row as `,,`.
        filled = np.any([column.is_valid().to_numpy() for column in table.columns], axis=0)
        columns = [column[filled] for column in columns]
    return columns


def hide_quoted(data: bytes) -> bytes:
    """Puts stand-ins for the spaces, line breaks and comment signs within quoted values."""

    def hide(match: re.Match[bytes]) -> bytes:
        return match[0] if ROW_IN_TEXT.search(match[0]) else match[0].translate(_HIDE)

    return _QUOTED.sub(hide, data) if b'"' in data else data


def show_quoted(text: str) -> str:
    """The inverse of `hide_quoted`."""
    return text.translate(_SHOW)


def as_text(cell: bytes) -> str:
    """The text of a cell that passed through `hide_quoted`, without the padding around it."""
    data = cell.strip().translate(_SHOW)
    try:
        return unguard_formula(data.decode())
    except UnicodeDecodeError as error:
        raise ValueError(f"its text {data[:40]!r} is not UTF-8. Save it again as UTF-8") from error


def as_type(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Converts parsed numbers to the type that a header declares, unless that would wrap or cut them."""
    if values.dtype.kind == "O":
        raise ValueError("it has whole numbers that do not fit 64 bits")
    converted = values.astype(dtype)
    return converted if dtype.kind == "f" or (converted == values).all() else values


def write_rows(
    file: BinaryIO, columns: Sequence[np.ndarray], delimiter: str = " ", keyword: str = ""
) -> None:
    """Writes numbers with the fewest digits that read back exactly, and text in quotes.

    A `keyword` starts every row, for rows that hold only numbers.
    """
    quoting = "none" if keyword else "needed"
    options = csv.WriteOptions(
        include_header=False, batch_size=1 << 14, delimiter=delimiter, quoting_style=quoting
    )
    for rows in chunks(len(columns[0])):
        cells = [pa.repeat(keyword, rows.stop - rows.start)] if keyword else []
        cells += [values[rows] for values in columns]
        csv.write_csv(pa.table(cells, names=[""] * len(cells)), file, options)


def _parse(body: bytes | memoryview, form: Form, locate: bool = False) -> pa.Table:
    types = {str(index): _TYPES[kind] for index, kind in enumerate(form.kinds) if kind in _TYPES}
    names = [str(index) for index in range(len(form.kinds))]
    return csv.read_csv(
        pa.BufferReader(pa.py_buffer(body)),
        csv.ReadOptions(column_names=names, use_threads=not locate and len(body) > 1 << 20),
        csv.ParseOptions(delimiter=form.delimiter),
        csv.ConvertOptions(
            column_types=types, decimal_point=form.decimal, null_values=MISSING, check_utf8=False
        ),
    )


def _with_kind(form: Form, chosen: list[bool], kind: Kind) -> Form:
    return form._replace(kinds=[kind if each else old for each, old in zip(chosen, form.kinds, strict=True)])


def _tidy(body: bytes, delimiter: str) -> bytes:
    """Removes comments, padding and empty rows, and keeps each row on its line."""
    body = b"\n" + hide_quoted(body.rstrip(b"\0\x1a")).replace(b"\r\n", b"\n").replace(b"\r", b"\n") + b"\n"
    if b"#" in body or b"//" in body:
        body = re.sub(rf"\n[ \t]*{COMMENT}.*".encode(), b"\n", body)
        if delimiter == " ":
            body = re.sub(f"{END_COMMENT}.*".encode(), b"", body)
    if delimiter != " ":
        return re.sub(rb"\n[ \t%b]+(?=\n)" % delimiter.encode(), b"\n", body)[1:]
    codes = np.frombuffer(body.replace(b"\t", b" "), np.uint8)
    space = codes == ord(" ")
    space[1:] &= space[:-1] | (codes[:-1] == ord("\n"))
    return codes[~space].tobytes().replace(b" \n", b"\n")[1:]


def _parse_or_explain(body: bytes, form: Form) -> pa.Table:
    """Raises Arrow's complaint about the first bad row, with that row's line in the file."""
    for locate in (False, True):  # Arrow counts rows only when it works in one thread.
        try:
            return _parse(body, form, locate)
        except pa.ArrowInvalid as error:
            message = str(error)
    if not (row := re.search(r"Row #(\d+)", message)):
        raise ValueError(f"its rows are not a table of numbers ({message[:100]!r})")
    ends = np.flatnonzero(np.frombuffer(body, np.uint8) == ord("\n"))
    filled = np.flatnonzero(np.diff(ends, prepend=-1) > 1)
    line = form.first_line + filled[min(int(row[1]), len(filled)) - 1]
    if count := re.search(r"Expected (\d+) columns, got (\d+)", message):
        raise ValueError(f"line {line} has {count[2]} values where {count[1]} are expected")
    value = show_quoted(message.partition("invalid value '")[2][:-1])
    raise ValueError(f"line {line} has {value[:40]!r} where a number such as 1234{form.decimal}5 is expected")


def _is_numeric(column: pa.ChunkedArray) -> bool:
    return column.type in (pa.int64(), pa.float64(), pa.null())


def _array(column: pa.ChunkedArray) -> np.ndarray:
    if pa.types.is_null(column.type):
        return np.full(len(column), np.nan)
    if pa.types.is_boolean(column.type) and not column.null_count:
        return np.array(column.to_pylist())
    if _is_numeric(column):
        return np.require(column.to_numpy(), requirements="W")
    coded = column.cast(pa.string()).cast(pa.binary()).fill_null(b"").combine_chunks().dictionary_encode()
    cells = coded.dictionary.to_pylist()
    if any(b"\n" in cell for cell in cells):
        raise ValueError("a quoted value runs over several lines. A closing quote may be missing")
    return np.array([as_text(cell) for cell in cells], dtype=object)[coded.indices.to_numpy()]


def _is_huge(values: np.ndarray) -> bool:
    """Whether these could be integers that were rounded to fit a float."""
    return values.dtype.kind == "f" and np.fmax.reduce(np.abs(values), initial=0) >= _FLOAT_INTEGERS


def _exact_integers(cells: np.ndarray, floats: np.ndarray) -> np.ndarray:
    """Integers as uint64, or as text if that does not hold them. Other numbers stay floats."""
    if not all(cell in MISSING or re.fullmatch(r"[-+]?\d+", cell) for cell in cells):
        return floats
    try:
        return np.array([int(cell) for cell in cells], np.uint64)
    except (ValueError, OverflowError):
        return cells
