"""OFF meshes, with the COFF and NOFF forms and ModelNet's `OFF490 518 0` header."""

import codecs
import re
from pathlib import Path

import numpy as np

from tfpcd.io.formats import Contents
from tfpcd.io.polygons import parse_polygons, triangulate
from tfpcd.io.records import cut_off

_HEADER = re.compile(rb"\s*+(?:(?:ST)?(C?N?|NC)OFF)?\s*+(\d+)\s+(\d+)(?:[ \t]+\d+)?[ \t]*(?=[\r\n]|$)", re.I)


def read(path: Path) -> Contents:
    data = re.sub(rb"#[^\r\n]*", b"", path.read_bytes().removeprefix(codecs.BOM_UTF8))
    if not (header := _HEADER.match(data)):
        raise ValueError("it does not start with OFF and the counts of vertices and faces")
    form = (header[1] or b"").upper()
    num_vertices = int(header[2])
    num_faces = int(header[3])
    lines = list(filter(bytes.strip, data[header.end() :].splitlines()))
    if len(lines) < num_vertices:
        raise cut_off(num_vertices, len(lines), "vertices")
    if len(lines) < num_vertices + num_faces:
        raise cut_off(num_faces, len(lines) - num_vertices, "faces")

    rows = parse_vertices(lines[:num_vertices])
    points = np.ascontiguousarray(rows[:, :3])
    rest = rows[:, 3:]
    columns = {}
    if b"N" in form and rest.shape[1] >= 3:
        columns["normal"], rest = rest[:, :3], rest[:, 3:]
    if b"C" in form and rest.shape[1] >= 3:
        columns["color"] = rest[:, :3]
    polygons = parse_polygons(lines[num_vertices : num_vertices + num_faces])
    return Contents(
        points, columns, triangulate(points, polygons), surplus=len(lines) - num_vertices - num_faces
    )


def parse_vertices(lines: list[bytes]) -> np.ndarray:
    """Parses lines of three or more numbers. Values after the third are kept if every line has as many."""
    if not lines:
        return np.empty((0, 3))
    for columns in (None, (0, 1, 2)):
        try:
            rows = np.loadtxt(lines, ndmin=2, comments=None, usecols=columns)
            if rows.shape[1] >= 3 and len(rows) == len(lines):
                return rows
        except ValueError as error:
            if columns:
                raise ValueError(f"a vertex is not three numbers: {error}") from error
    raise ValueError("a vertex is not three numbers")
