"""PLY files: read in ASCII and both byte orders, written in little-endian binary."""

import re
import struct
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import numpy as np

from tfpcd.geometry.cloud import Cloud
from tfpcd.io import records
from tfpcd.io.attributes import Columns, flatten, only_numbers, standard_names, with_8_bit_color
from tfpcd.io.formats import Contents
from tfpcd.io.polygons import by_size, parse_polygons, triangulate

_NAMES = {"i1": "char", "u1": "uchar", "i2": "short", "u2": "ushort", "i4": "int", "u4": "uint"}
_NAMES |= {"f4": "float", "f8": "double"}
_TYPES = {name: code for code, name in _NAMES.items()} | {np.dtype(c).name: c for c in (*_NAMES, "i8", "u8")}
_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_CORNERS = ("vertex_indices", "vertex_index")
_MAX_HEADER_BYTES = 1 << 20


@dataclass
class _Element:
    """`types` has each property's type. `lengths` has the type of the length of those that are lists."""

    name: str
    count: int
    types: dict[str, np.dtype] = field(default_factory=dict)
    lengths: dict[str, np.dtype] = field(default_factory=dict)

    def corners(self) -> str:
        for name in _CORNERS:
            if name in self.lengths and self.types[name].kind in "iu":
                return name
        raise ValueError("its faces have no list of integers named vertex_indices")


def read(path: Path) -> Contents:
    with path.open("rb") as file:
        is_ascii, elements, num_lines = _read_header(file)
        wanted = [
            i for i, element in enumerate(elements) if element.name in ("vertex", "face") and element.count
        ]
        if not any(elements[index].name == "vertex" for index in wanted):
            raise ValueError("it holds no points")
        if is_ascii:
            columns, polygons, surplus = _read_ascii(records.rest_of(file), elements, num_lines + 1)
        else:
            columns, polygons = _read_binary(file, elements[: wanted[-1] + 1])
            is_last = not any(element.count for element in elements[wanted[-1] + 1 :])
            row_bytes = sum(dtype.itemsize for dtype in elements[wanted[-1]].types.values())
            surplus = records.bytes_left(file) // row_bytes if is_last else 0
    contents = records.split_points(columns)
    contents.faces, contents.surplus = triangulate(contents.points, polygons), surplus
    return contents


def _read_header(file: BinaryIO) -> tuple[bool, list[_Element], int]:
    head = file.read(1 << 12)
    if b"end_header" not in head[:-80]:
        head += file.read(_MAX_HEADER_BYTES)
    end = re.search(rb"[\r\n][ \t]*end_header[ \t]*(\r\n|\n|\r|$)", head)
    lines = head[: end.end() if end else 20].decode("utf-8-sig", errors="replace").strip().splitlines()
    if not lines or lines[0].strip().lower() != "ply":
        raise ValueError("it does not start with the word ply")
    if not end:
        raise ValueError("its header has no end_header line")
    file.seek(end.end())

    order, elements = "", list[_Element]()
    for line in lines[1:-1]:
        match line.split():
            case ["format", name, *_] if name in _ORDERS:
                order = _ORDERS[name]
            case ["element", name, count] if order and count.isdecimal():
                elements.append(_Element(name, int(count)))
            case ["property", kind, name] if elements and kind in _TYPES and name not in elements[-1].types:
                elements[-1].types[name] = np.dtype(order + _TYPES[kind])
            case ["property", "list", length, kind, name] if (
                elements and kind in _TYPES and _TYPES.get(length, "f")[0] != "f"
            ):
                elements[-1].types[name] = np.dtype(order + _TYPES[kind])
                elements[-1].lengths[name] = np.dtype(order + _TYPES[length])
            case ["format" | "element" | "property", *_]:
                raise ValueError(f"its header line {line[:60]!r} is not valid")
    if any(element.count and not element.types for element in elements):
        raise ValueError("its header has an element without properties")
    return order == "=", elements, len(lines)


def _read_ascii(
    body: memoryview, elements: list[_Element], line: int
) -> tuple[Columns, list[np.ndarray], int]:
    elements = [element for element in elements if element.count]
    if len(elements) == 1:  # A plain cloud can be large, and needs no splitting into lines.
        columns, count = _ascii_vertices(body, elements[0], line), elements[0].count
        surplus = len(next(iter(columns.values()))) - count
        return {name: values[:count] for name, values in columns.items()}, [], surplus
    lines = list(filter(bytes.strip, bytes(body).splitlines()))
    columns, polygons = {}, []
    for element in elements:
        rows, lines = lines[: element.count], lines[element.count :]
        if len(rows) < element.count:
            raise records.cut_off(element.count, len(rows), f"{element.name} rows")
        if element.name == "vertex":
            columns = _ascii_vertices(b"\n".join(rows), element, line)
        elif element.name == "face":
            before = list(element.types)[: list(element.types).index(element.corners())]
            if set(before) & set(element.lengths):
                rows, before = [_without(row, before, element) for row in rows], []
            polygons = parse_polygons(rows, skip=len(before))
        line += element.count
    return columns, polygons, len(lines)


def _without(row: bytes, names: list[str], element: _Element) -> bytes:
    """Drops the values of the named properties from an ASCII row."""
    words, kept = row.split(), []
    for name in element.types:
        size = 1 + int(words[0]) if name in element.lengths and words else 1
        kept += [] if name in names else words[:size]
        words = words[size:]
    return b" ".join(kept)


def _ascii_vertices(body: bytes | memoryview, element: _Element, line: int) -> Columns:
    from tfpcd.io.table import as_type, read_table

    names = [name for name in element.types if name not in element.lengths]
    if not names:
        raise ValueError("its vertices need properties named x, y and z")
    if element.lengths:
        body = b"\n".join(_without(row, list(element.lengths), element) for row in bytes(body).splitlines())
    kinds = ["float" if element.types[name].kind == "f" else "any" for name in names]
    values = read_table(body, kinds, first_line=line)
    if len(values[0]) < element.count:
        raise records.cut_off(element.count, len(values[0]))
    # Coordinates keep all their digits: writers declare `float` and then print more than it holds.
    return {
        name: column if standard in ("x", "y", "z") else as_type(column, element.types[name], name)
        for name, standard, column in zip(names, standard_names(names), values, strict=True)
    }


def _read_binary(file: BinaryIO, elements: list[_Element]) -> tuple[Columns, list[np.ndarray]]:
    columns: Columns = {}
    polygons: list[np.ndarray] = []
    for element in filter(lambda element: element.count, elements):
        if element.lengths:
            fields = _read_with_lists(file, element)
        else:
            dtype = np.dtype(list(element.types.items()))
            fields = records.columns_of(
                records.read_records(file, dtype, element.count, f"{element.name} rows")
            )
        if element.name == "vertex":
            columns = {name: np.asarray(v) for name, v in fields.items() if name not in element.lengths}
        elif element.name == "face":
            corners = fields[element.corners()]
            polygons = [corners] if isinstance(corners, np.ndarray) else by_size(corners)
    return columns, polygons


def _read_with_lists(file: BinaryIO, element: _Element) -> dict:
    """Reads all rows at once if their lists are as long as the first row's, and otherwise one by one."""
    start, data = file.tell(), file.read()
    first, size = _unpack(data, element, 1)
    layout: list[tuple] = []
    for name, dtype in element.types.items():
        if name in element.lengths:
            layout += [(f"{name} length", element.lengths[name]), (name, dtype, (len(first[name][0]),))]
        else:
            layout.append((name, dtype))
    if size * element.count <= len(data):
        rows = np.frombuffer(data, np.dtype(layout), element.count)
        if all((rows[f"{name} length"] == len(first[name][0])).all() for name in element.lengths):
            file.seek(start + rows.nbytes)
            return {name: rows[name].astype(dtype.newbyteorder("=")) for name, dtype in element.types.items()}
    fields, size = _unpack(data, element, element.count)
    file.seek(start + size)
    return fields


def _unpack(data: bytes, element: _Element, count: int) -> tuple[dict[str, list], int]:
    """The values of the first `count` rows, and the bytes that they take."""
    error = ValueError(f"the file ends before its {element.count:,} {element.name} rows do")
    if element.count * sum(element.lengths.get(n, t).itemsize for n, t in element.types.items()) > len(data):
        raise error
    fields: dict[str, list] = {name: [] for name in element.types}
    offset = 0

    def take(dtype: np.dtype, length: int) -> tuple:
        nonlocal offset
        start, offset = offset, offset + length * dtype.itemsize
        if not start <= offset <= len(data):
            raise error
        code = {"l": "q", "L": "Q"}.get(dtype.char, dtype.char) if dtype.itemsize == 8 else dtype.char
        return struct.unpack_from(f"{'>' if dtype.str[0] == '>' else '<'}{length}{code}", data, start)

    for _ in range(count):
        for name, dtype in element.types.items():
            is_list = name in element.lengths
            fields[name].append(
                take(dtype, take(element.lengths[name], 1)[0]) if is_list else take(dtype, 1)[0]
            )
    return fields, offset


def write(path: Path, cloud: Cloud) -> list[str]:
    notes: list[str] = []
    attributes = only_numbers(cloud.attributes, notes)
    if cloud.metadata.get("format") != ".ply":  # Most viewers show only 8-bit colours.
        attributes = with_8_bit_color(attributes, notes)
    extras = records.one_word_names(flatten(attributes))
    axes, axis_type = records.coordinate_columns(cloud)
    types = dict.fromkeys(axes, axis_type) | {name: records.storage_type(v) for name, v in extras.items()}
    types = {name: dtype if dtype.str[1:] in _NAMES else np.dtype("<f8") for name, dtype in types.items()}
    properties = "".join(f"property {_NAMES[dtype.str[1:]]} {name}\n" for name, dtype in types.items())
    with path.open("wb") as file:
        header = (
            f"ply\nformat binary_little_endian 1.0\nelement vertex {len(cloud)}\n{properties}end_header\n"
        )
        file.write(header.encode())
        records.write_records(file, axes | extras, types)
    return notes + records.rounding_notes(extras)
