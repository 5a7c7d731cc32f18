"""Wavefront OBJ meshes. All objects make one mesh, with the file's own vertices. Materials are not read."""

import codecs
import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from tfpcd.io.formats import Contents
from tfpcd.io.off import parse_vertices
from tfpcd.io.polygons import by_size, triangulate


def read(path: Path) -> Contents:
    data = path.read_bytes().removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    data = b"\n" + re.sub(rb"#.*", b"", data).replace(b"\\\n", b" ")
    rows = parse_vertices(_statements(data, b"v"))
    points = np.ascontiguousarray(rows[:, :3])
    columns = {"color": rows[:, 3:6]} if rows.shape[1] >= 6 else {}
    faces = _statements(data, b"f")
    if not faces and len(normals := _statements(data, b"vn")) == len(points):
        columns["normal"] = parse_vertices(normals)[:, :3]
    return Contents(points, columns, triangulate(points, _polygons(data, faces)) if faces else None)


def _statements(data: bytes, keyword: bytes) -> list[bytes]:
    return re.findall(rb"\n[ \t]*%b[ \t]+(\S.*)" % keyword, data)


def _polygons(data: bytes, faces: list[bytes]) -> list[np.ndarray]:
    """Indices count from 1, or backwards from the last vertex so far."""
    text = re.sub(rb"/\S*", b"", b"\n".join(faces))
    if b"-" not in text and text.strip():
        with suppress(ValueError):  # This is the quick way, for faces that are all of one size.
            rows = np.loadtxt(text.split(b"\n"), np.int64, ndmin=2, comments=None)
            if rows.shape[1] >= 3:
                return [rows - 1]
    try:
        polygons = [list(map(int, line.split())) for line in text.split(b"\n")]
    except ValueError as error:
        raise ValueError("a face has a corner that is not a whole number") from error
    if min(map(len, polygons)) < 3:
        raise ValueError("a face has fewer than three corners, so the file may be cut off")
    if b"-" in text:
        is_vertex = np.array(re.findall(rb"\n[ \t]*([vf])[ \t]+\S", data)) == b"v"
        counts = np.cumsum(is_vertex)[~is_vertex].tolist()
        polygons = [[i if i >= 0 else n + 1 + i for i in p] for p, n in zip(polygons, counts, strict=True)]
    return [group - 1 for group in by_size(polygons)]
