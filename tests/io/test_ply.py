import struct

import numpy as np
import pytest
import trimesh

from tfpcd.errors import UserError
from tfpcd.geometry.cloud import Cloud
from tfpcd.io import read_cloud, read_shape, write_cloud

FORMATS = ["ascii", "binary_little_endian", "binary_big_endian"]
XYZ = "property float x\nproperty float y\nproperty float z\n"
SQUARE = [("fff", 0, 0, 0), ("fff", 1, 0, 0), ("fff", 1, 1, 0), ("fff", 0, 1, 0)]


def ply(form, header, rows):
    """Each row is a `struct` format and its values."""
    head = f"ply\nformat {form} 1.0\ncomment café\n{header}end_header\n".encode()
    if form == "ascii":
        return head + "".join(" ".join(map(str, row[1:])) + " \r\n" for row in rows).encode()
    return head + b"".join(struct.pack((">" if "big" in form else "<") + row[0], *row[1:]) for row in rows)


@pytest.mark.parametrize("form", FORMATS)
def test_doubles_and_extra_properties(make, form):
    header = "element camera 1\nproperty int id\nelement vertex 2\nproperty short scalar_Intensity\n"
    header += XYZ.replace("float", "float64")
    header += "".join(f"property uchar diffuse_{channel}\n" for channel in ("red", "green", "blue"))
    rows = [("i", 9), ("hdddBBB", -7, 5_000_000.001, 2, 3, 1, 2, 3), ("hdddBBB", 300, 4, 5, 6, 255, 0, 9)]
    cloud = read_cloud(make("a.PLY", ply(form, header, rows)))
    assert cloud.points.tolist() == [[5_000_000.001, 2, 3], [4, 5, 6]]
    assert cloud.attributes["color"].tolist() == [[1, 2, 3], [255, 0, 9]]
    assert cloud.attributes["intensity"].tolist() == [-7, 300]
    assert cloud.attributes["intensity"].dtype == np.int16


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize(
    ("polygons", "faces"),
    [
        ([[0, 1, 2], [0, 2, 3]], [[0, 1, 2], [0, 2, 3]]),
        ([[3, 2, 1], [0, 1, 2, 3]], [[3, 2, 1], [0, 1, 2], [0, 2, 3]]),
    ],
)
def test_faces_among_other_lists(make, form, polygons, faces):
    header = f"element vertex 4\n{XYZ}property list uchar int views\nelement face 2\n"
    header += "property list uchar float uv\nproperty list uchar int vertex_index\nproperty uchar flag\n"
    rows = [(f"fffB{i}i", *row[1:], i, *range(i)) for i, row in enumerate(SQUARE)]
    rows += [(f"BffB{len(p)}iB", 2, 0.5, 0.5, len(p), *p, 7) for p in polygons]
    mesh = read_shape(make("a.ply", ply(form, header, rows)))
    assert mesh.vertices.tolist() == [list(row[1:]) for row in SQUARE]
    assert mesh.faces.tolist() == faces


@pytest.mark.parametrize("form", FORMATS)
def test_rows_beyond_the_header_are_told(make, capsys, form):
    header = f"element vertex 3\n{XYZ}element face 0\nproperty list uchar int vertex_indices\n"
    cloud = read_shape(make("a.ply", ply(form, header, SQUARE)))
    assert isinstance(cloud, Cloud) and len(cloud) == 3
    assert "left out 1 row" in capsys.readouterr().err


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize(
    ("vertices", "faces", "corner", "cause"),
    [
        (10**12, 1, 2, "promises 1,000,000,000,000"),
        (4, 10**12, 2, "1,000,000,000,000 face"),
        (4, 1, 4, "not among"),
    ],
)
def test_false_headers_and_faces_are_refused(make, form, vertices, faces, corner, cause):
    header = f"element vertex {vertices}\n{XYZ}element face {faces}\nproperty list uchar int vertex_indices\n"
    with pytest.raises(UserError, match=f"a.ply: .*{cause}"):
        read_shape(make("a.ply", ply(form, header, [*SQUARE, ("Biii", 3, 0, 1, corner)])))


def test_another_library_reads_what_is_written(tmp_path, scan):
    write_cloud(tmp_path / "a.ply", scan)
    other = trimesh.load(tmp_path / "a.ply")
    np.testing.assert_array_equal(other.vertices, scan.points)
    np.testing.assert_array_equal(other.colors[:, :3], scan.attributes["color"])
