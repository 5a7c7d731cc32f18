import struct

import lzf
import numpy as np
import pytest

from tfpcd.errors import UserError
from tfpcd.geometry.cloud import Cloud
from tfpcd.io import read_cloud, write_cloud

ENCODINGS = ["ascii", "binary", "binary_compressed"]
ORANGE = 0x00FF8001


def pcd(encoding, promised=4):
    """An organised 2 x 2 cloud with padding, a histogram and one missing point."""
    header = "# .PCD\nVERSION .5\nFIELDS X Y Z _ rgb _ bins\nSIZE 4 4 4 1 4 1 2\nTYPE F F F U F U I\n"
    header += "COUNT 1 1 1 1 1 1 2\nWIDTH 2\nHEIGHT 2\nVIEWPOINT 1 2 3 1 0 0 0\n"
    header += f"POINTS {promised}\nDATA {encoding}\n"
    rows = [(x, 2, 3, 0, ORANGE, 0, (-1, 5)) for x in (1, np.nan, 4, 8)]
    records = np.array(rows, "f4,f4,f4,u1,u4,u1,(2,)i2")
    if encoding == "ascii":
        return header + "".join(f"{row[0]} 2 3 0 {np.uint32(ORANGE).view('f4')!s} 0 -1 5\n" for row in rows)
    if encoding == "binary":
        return header.encode() + records.tobytes() + b"\0" * 7
    plain = b"".join(records[name].tobytes() for name in records.dtype.names)
    packed = lzf.compress(plain, 1000)
    return header.encode() + struct.pack("<II", len(packed), len(plain)) + packed


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_each_encoding_reads_and_writes_back(make, tmp_path, encoding):
    original = read_cloud(make("a.pcd", pcd(encoding)))
    write_cloud(tmp_path / "b.pcd", original)
    assert original.metadata["dropped"] == 1
    for cloud in (original, read_cloud(tmp_path / "b.pcd")):
        assert cloud.points.tolist() == [[1, 2, 3], [4, 2, 3], [8, 2, 3]]
        assert {name: values[2].tolist() for name, values in cloud.attributes.items()} == {
            "color": [255, 128, 1],
            "bins": [-1, 5],
        }
        assert cloud.metadata["viewpoint"] == "1 2 3 1 0 0 0"


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_false_count_is_refused(make, encoding):
    with pytest.raises(UserError, match="a.pcd: .*1,000,000,000,000 points"):
        read_cloud(make("a.pcd", pcd(encoding, promised=10**12)))


def test_ascii_keeps_map_coordinates_and_reads_colour_printed_as_an_integer(make):
    text = f"COLUMNS x y z rgba\nPOINTS 1\nDATA ascii\n5000000.001 2 3 {0x80000000 + ORANGE}\n"
    cloud = read_cloud(make("a.pcd", text))
    assert cloud.points.tolist() == [[5_000_000.001, 2, 3]]
    assert cloud.attributes["color"].tolist() == [[255, 128, 1]]
    assert cloud.attributes["alpha"].tolist() == [128]


@pytest.mark.parametrize(("shift", "sizes"), [(0.1, b"SIZE 4 4 4"), (5_000_000.1, b"SIZE 8 8 8")])
def test_a_float32_source_stays_float32_while_that_is_enough(make, tmp_path, shift, sizes):
    source = read_cloud(make("a.pcd", pcd("binary")))
    write_cloud(tmp_path / "b.pcd", Cloud(source.points + shift, metadata=source.metadata))
    assert sizes in (tmp_path / "b.pcd").read_bytes()


def test_fields_are_named_as_pcl_names_them(tmp_path, scan):
    write_cloud(tmp_path / "a.pcd", scan)
    assert b"FIELDS x y z intensity rgb normal_x normal_y normal_z " in (tmp_path / "a.pcd").read_bytes()


def test_a_missing_point_does_not_cost_the_others_their_colour(make):
    text = f"FIELDS x y z rgb\nTYPE F F F U\nPOINTS 2\nDATA ascii\n1 2 3 {ORANGE}\nnan nan nan nan\n"
    assert read_cloud(make("a.pcd", text)).attributes["color"].tolist() == [[255, 128, 1]]


@pytest.mark.parametrize(("size", "place"), [(1, 300), (3000, 2000)], ids=["metres", "millimetres"])
def test_pcls_own_types_are_used_where_they_are_enough(tmp_path, size, place):
    points = np.random.default_rng(0).random((9, 3)) * size + place
    write_cloud(tmp_path / "a.pcd", Cloud(points, {"intensity": np.arange(9), "label": np.arange(9)}))
    assert b"SIZE 4 4 4 4 4\nTYPE F F F F U\n" in (tmp_path / "a.pcd").read_bytes()


def test_points_beyond_the_count_are_refused(make):
    with pytest.raises(UserError, match="promises 2 points, but the file holds 3"):
        read_cloud(make("a.pcd", b"FIELDS x y z\nPOINTS 2\nDATA binary\n" + np.ones(9, "<f4").tobytes()))
