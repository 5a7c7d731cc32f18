"""Rows of numbers as text, parsed by Arrow. It serves text files and the ASCII forms of PLY and PCD."""

import re
from collections.abc import Sequence
from typing import BinaryIO

import numpy as np
import pyarrow as pa
from pyarrow import csv

from tfpcd.io.records import chunks

_MISSING = ["", "NA", "N/A", "n/a", "#N/A", "null", "NULL", "None"]
_TYPES = {"float": pa.float64(), "text": pa.string()}


def read_table(
    body: bytes | memoryview,
    kinds: Sequence[str],
    delimiter: str = " ",
    decimal: str = ".",
    first_line: int = 1,
) -> list[np.ndarray]:
    """Parses rows into columns. Comments and blank rows are skipped, and a missing number is NaN.

    Args:
        body: The rows, without a header.
        kinds: For each column, "float", "text", or "any" to tell integers, floats and text by the values.
        delimiter: The character between fields. A space stands for any run of spaces and tabs.
        decimal: The decimal mark.
        first_line: The number in the file of the body's first line, for messages.
    """
    try:
        table = _parse(body, kinds, delimiter, decimal)
        # Where fields could have shifted unseen, or a comment could pass for a row, tidy first.
        regular = not any(c.type == pa.string() or (c.null_count and delimiter == " ") for c in table.columns)
    except pa.ArrowInvalid:
        regular = False
    if not regular:
        body = _tidy(bytes(body), delimiter)
        if not body.strip():
            return [np.empty(0) for _ in kinds]
        try:
            table = _parse(body, kinds, delimiter, decimal)
        except pa.ArrowInvalid as error:
            raise ValueError(_explain(body, kinds, delimiter, decimal, first_line)) from error
    if all(column.null_count for column in table.columns):  # Spreadsheets save an empty row as `,,`.
        table = table.filter(np.any([c.is_valid().to_numpy() for c in table.columns], axis=0))
    return [_array(column) for column in table.columns]


def _parse(
    body: bytes | memoryview, kinds: Sequence[str], delimiter: str, decimal: str, locate: bool = False
) -> pa.Table:
    names = [str(index) for index in range(len(kinds))]
    return csv.read_csv(
        pa.BufferReader(pa.py_buffer(body)),
        csv.ReadOptions(column_names=names, use_threads=not locate and len(body) > 1 << 20),
        csv.ParseOptions(delimiter=delimiter),
        csv.ConvertOptions(
            column_types={
                name: _TYPES[kind] for name, kind in zip(names, kinds, strict=True) if kind != "any"
            },
            decimal_point=decimal,
            null_values=_MISSING,
            check_utf8=False,
        ),
    )


def _tidy(body: bytes, delimiter: str) -> bytes:
    """Removes comments, padding and empty rows, and keeps each row on its line."""
    body = b"\n" + body.rstrip(b"\0\x1a").replace(b"\r\n", b"\n").replace(b"\r", b"\n") + b"\n"
    if b"#" in body or b"//" in body:
        body = re.sub(rb"\n[ \t]*(#(?!N/A)|//)[^\n]*", b"\n", body)
        if delimiter == " ":
            body = re.sub(rb"[ \t](#(?!N/A)|//)[^\n]*", b"", body)
    if delimiter != " ":
        return re.sub(rb"\n[ \t%b]+(?=\n)" % delimiter.encode(), b"\n", body)[1:]
    codes = np.frombuffer(body.replace(b"\t", b" "), np.uint8)
    space = codes == ord(" ")
    space[1:] &= space[:-1] | (codes[:-1] == ord("\n"))
    return codes[~space].tobytes().replace(b" \n", b"\n")[1:]


def _explain(body: bytes, kinds: Sequence[str], delimiter: str, decimal: str, first_line: int) -> str:
    """Arrow's complaint about the first bad row, with that row's line in the file."""
    try:
        _parse(body, kinds, delimiter, decimal, locate=True)
        message = ""
    except pa.ArrowInvalid as error:
        message = str(error)
    if not (row := re.search(r"Row #(\d+)", message)):
        return f"its rows are not a table of numbers ({message[:100]!r})"
    ends = np.flatnonzero(np.frombuffer(body, np.uint8) == ord("\n"))
    filled = np.flatnonzero(np.diff(ends, prepend=-1) > 1)
    line = first_line + filled[min(int(row[1]), len(filled)) - 1]
    if count := re.search(r"Expected (\d+) columns, got (\d+)", message):
        return f"line {line} has {count[2]} values where {count[1]} are expected"
    value = message.partition("invalid value '")[2][:-1]
    return f"line {line} has {value[:40]!r} where a number such as 1234{decimal}5 is expected"


def _array(column: pa.ChunkedArray) -> np.ndarray:
    if pa.types.is_null(column.type):
        return np.full(len(column), np.nan)
    if pa.types.is_boolean(column.type) and not column.null_count:
        return np.array(column.to_pylist())
    if column.type in (pa.int64(), pa.float64()):
        return np.require(column.to_numpy(), requirements="W")
    cells = column.cast(pa.string()).cast(pa.binary()).to_pylist()
    if any(b"\n" in cell for cell in cells if cell):
        raise ValueError("a quoted value runs over several lines. A closing quote may be missing")
    try:
        return np.array([(cell or b"").decode().strip() for cell in cells], dtype=object)
    except UnicodeDecodeError as error:
        raise ValueError(f"its text {error.object[:40]!r} is not UTF-8. Save it again as UTF-8") from error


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


def as_type(values: np.ndarray, dtype: np.dtype, name: str) -> np.ndarray:
    """Converts parsed numbers to the type that a header declares, unless that would wrap or cut them."""
    if values.dtype.kind not in "iuf":
        raise ValueError(f"its field {name} holds values that are not numbers")
    converted = values.astype(dtype)
    return converted if dtype.kind == "f" or (converted == values).all() else values
