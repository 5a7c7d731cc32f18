"""Leica's PTX: scans as text, each under ten lines that give its grid and its pose."""

import codecs
import re
from pathlib import Path

import numpy as np

from tfpcd.io.attributes import side_by_side, standardize
from tfpcd.io.formats import Contents
from tfpcd.io.records import chunks, cut_off, rest_of
from tfpcd.io.scans import Scan, join_scans
from tfpcd.io.table import Form, read_table

# The grid's columns and rows, the scanner's position, its three axes, and a matrix for points as rows.
_HEADER_WIDTHS = [1, 1, 3, 3, 3, 3, 4, 4, 4, 4]
_FIELDS = ("intensity", "red", "green", "blue", "nx", "ny", "nz")
_ROW_WIDTHS = (3, 4, 7, 10)
_NO_RETURN = re.compile(rb"^[ \t]*(?:-?0(?:\.0*)?[ \t]+){3}.*", re.MULTILINE)


def read(path: Path) -> Contents:
    with path.open("rb") as file:
        data = rest_of(file)
    data = data[len(codecs.BOM_UTF8) :] if data[:3] == codecs.BOM_UTF8 else data
    starts, numbers = _lines(data)
    scans, line = [], 0
    while line < len(numbers):
        first = line + len(_HEADER_WIDTHS)
        header = bytes(data[starts[line] : starts[min(first, len(numbers))]])
        count, position, matrix = _parse_header(header, numbers[line])
        if first + count > len(numbers):
            raise cut_off(count, len(numbers) - first)
        line = first + count
        if count:
            scans.append(_scan(_rows(data[starts[first] : starts[line]], numbers[first]), position, matrix))
    return join_scans(scans)


def _lines(data: memoryview) -> tuple[np.ndarray, np.ndarray]:
    """Where each line with values starts, then the file's end; and those lines' numbers."""
    codes = np.frombuffer(data, np.uint8)
    breaks = [
        rows.start + 1 + np.flatnonzero(codes[rows] == ord("\n")) for rows in chunks(len(codes), 1 << 20)
    ]
    starts = np.concatenate([[0], *breaks, [len(codes)]])
    is_filled = np.ones(len(starts) - 1, bool)
    for index in np.flatnonzero(np.diff(starts) < len("0 0 0\n")):
        is_filled[index] = bool(bytes(data[starts[index] : starts[index + 1]]).strip())
    return starts[np.append(is_filled, True)], np.flatnonzero(is_filled) + 1


def _parse_header(header: bytes, line: int) -> tuple[int, np.ndarray, np.ndarray]:
    """The count of rows, the scanner's position, and the 4 x 4 matrix."""
    error = ValueError(f"line {line} does not start the ten lines of a scan's size and pose")
    words = header.split()
    widths = [len(row.split()) for row in header.splitlines() if row.strip()]
    if widths != _HEADER_WIDTHS or not (words[0].isdigit() and words[1].isdigit()):
        raise error
    try:
        values = np.array([float(word) for word in words[2:]])
    except ValueError:
        raise error from None
    return int(words[0]) * int(words[1]), values[:3], values[-16:].reshape(4, 4)


def _rows(body: bytes | memoryview, line: int) -> list[np.ndarray]:
    def parse(rows: bytes | memoryview) -> list[np.ndarray]:
        first = re.search(rb"\S.*", rows)
        width = len(first[0].split()) if first else 3
        if width not in _ROW_WIDTHS:
            raise ValueError(f"its rows have {width} values, not x, y, z, intensity and perhaps colour")
        return read_table(rows, Form(["float" if column < 4 else "number" for column in range(width)], line))

    try:
        return parse(body)
    except ValueError:  # Some scanners write no colour for a beam without a return.
        return parse(_NO_RETURN.sub(b"", body))


def _scan(columns: list[np.ndarray], position: np.ndarray, matrix: np.ndarray) -> Scan:
    rotation = matrix[:3, :3]
    translation = matrix[3, :3]
    has_return = (columns[0] != 0) | (columns[1] != 0) | (columns[2] != 0)
    columns = [values[has_return] for values in columns]
    attributes = standardize(dict(zip(_FIELDS, columns[3:], strict=False))) if has_return.any() else {}
    if "normal" in attributes:
        attributes["normal"] = attributes["normal"] @ rotation
    # Points that were placed already have no matrix, but their scanner has its position.
    sensor = translation if translation.any() else position
    return Scan(side_by_side(columns[:3]) @ rotation + translation, attributes, sensor)
