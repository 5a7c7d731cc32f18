"""Reading PLY files, in ASCII and both byte orders.

The parser is our own because trimesh rounds ASCII map coordinates, and accepts files that are cut off.
"""

import re
import struct
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import numpy as np

from tfpcd.io import records
from tfpcd.io.attributes import Columns
from tfpcd.io.formats import Contents
from tfpcd.io.names import AXES, standard_names
from tfpcd.io.polygons import by_size, parse_polygons, triangulate

TYPE_NAMES = {"i1": "char", "u1": "uchar", "i2": "short", "u2": "ushort", "i4": "int", "u4": "uint"}
TYPE_NAMES |= {"f4": "float", "f8": "double"}
_TYPES = {name: code for code, name in TYPE_NAMES.items()}
_TYPES |= {np.dtype(code).name: code for code in (*TYPE_NAMES, "i8", "u8")}
_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_CORNERS = ("vertex_indices", "vertex_index")
_TABLES = ("vertex", "camera")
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


@dataclass
class _Body:
    """The columns of the vertices and the camera, the faces, and the count of rows beyond the header's."""

    tables: dict[str, Columns] = field(default_factory=dict)
    polygons: list[np.ndarray] = field(default_factory=list)
    surplus: int = 0


def read(path: Path) -> Contents:
    with path.open("rb") as file:
        is_ascii, elements, num_lines = _read_header(file)
        elements = [element for element in elements if element.count]
        if not any(element.name == "vertex" for element in elements):
            raise ValueError("it holds no points")
        body = _read_ascii(file, elements, num_lines + 1) if is_ascii else _read_binary(file, elements)
    contents = records.split_points(body.tables["vertex"])
    contents.faces = triangulate(contents.points, body.polygons)
    contents.surplus = body.surplus
    contents.metadata |= _viewpoint(body.tables.get("camera", {}))
    return contents


def _viewpoint(camera: Columns) -> dict[str, np.ndarray]:
    """PCL writes a camera at zero for any cloud, so that counts only for a sensor's own grid."""
    if not all(len(camera.get(f"view_p{axis}", ())) == 1 for axis in AXES):
        return {}
    position = np.stack([camera[f"view_p{axis}"] for axis in AXES], axis=1).astype(np.float64)
    is_known = position.any() or camera.get("viewporty", [1])[0] > 1
    return {"sensors": position} if is_known and np.isfinite(position).all() else {}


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


def _read_ascii(file: BinaryIO, elements: list[_Element], line: int) -> _Body:
    if len(elements) == 1:  # A plain cloud can be large, and needs no splitting into lines.
        columns = _ascii_table(records.rest_of(file), elements[0], line)
        count = elements[0].count
        surplus = len(next(iter(columns.values()))) - count
        return _Body({"vertex": {name: values[:count] for name, values in columns.items()}}, surplus=surplus)
    lines = list(filter(bytes.strip, file.read().splitlines()))
    body = _Body()
    for element in elements:
        rows, lines = lines[: element.count], lines[element.count :]
        if len(rows) < element.count:
            raise records.cut_off(element.count, len(rows), f"{element.name} rows")
        if element.name in _TABLES:
            body.tables[element.name] = _ascii_table(b"\n".join(rows), element, line)
        elif element.name == "face":
            before = list(element.types)[: list(element.types).index(element.corners())]
            if set(before) & set(element.lengths):
                rows = [_without(row, before, element) for row in rows]
                before = []
            body.polygons = parse_polygons(rows, skip=len(before))
        line += element.count
    body.surplus = len(lines)
    return body


def _without(row: bytes, names: list[str], element: _Element) -> bytes:
    """Drops the values of the named properties from an ASCII row."""
    words, kept = row.split(), []
    for name in element.types:
        size = 1 + int(words[0]) if name in element.lengths and words else 1
        kept += [] if name in names else words[:size]
        words = words[size:]
    return b" ".join(kept)


def _ascii_table(body: bytes | memoryview, element: _Element, line: int) -> Columns:
    from tfpcd.io.table import Form, as_type, read_table

    names = [name for name in element.types if name not in element.lengths]
    if not names:
        raise ValueError("its vertices need properties named x, y and z")
    if element.lengths:
        body = b"\n".join(_without(row, list(element.lengths), element) for row in bytes(body).splitlines())
    values = read_table(
        body, Form(["float" if element.types[n].kind == "f" else "number" for n in names], line)
    )
    if len(values[0]) < element.count:
        raise records.cut_off(element.count, len(values[0]))
    # Coordinates keep all their digits: writers declare `float` and then print more than it holds.
    return {
        name: column if standard in AXES else as_type(column, element.types[name])
        for name, standard, column in zip(names, standard_names(names), values, strict=True)
    }


def _read_binary(file: BinaryIO, elements: list[_Element]) -> _Body:
    last = max(index for index, element in enumerate(elements) if element.name in (*_TABLES, "face"))
    body = _Body()
    for element in elements[: last + 1]:
        if element.lengths:
            fields = _read_with_lists(file, element)
        else:
            dtype = np.dtype(list(element.types.items()))
            fields = records.columns_of(
                records.read_records(file, dtype, element.count, f"{element.name} rows")
            )
        if element.name in _TABLES:
            body.tables[element.name] = {
                n: np.asarray(v) for n, v in fields.items() if n not in element.lengths
            }
        elif element.name == "face":
            corners = fields[element.corners()]
            body.polygons = [corners] if isinstance(corners, np.ndarray) else by_size(corners)
    if last == len(elements) - 1:
        body.surplus = records.bytes_left(file) // sum(
            dtype.itemsize for dtype in elements[-1].types.values()
        )
    return body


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
        start = offset
        offset = offset + length * dtype.itemsize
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
