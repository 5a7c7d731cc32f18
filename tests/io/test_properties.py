"""Seeded fuzzing of the parsers. Set TFPCD_FUZZ_ROUNDS for a longer search."""

import os
import random

import numpy as np
import pytest

from tfpcd.errors import UserError
from tfpcd.geometry.cloud import Mesh
from tfpcd.io import read_cloud, read_shape, write_cloud

ROUNDS = int(os.environ.get("TFPCD_FUZZ_ROUNDS", 100))
ROWS = "0 0 0.5\n1 0 0\n1 1 0\n0.7 0.2 0\n"
PLY = "ply\nformat {} 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\n"
PLY += "element face 2\nproperty list uchar uchar vertex_indices\nend_header\n"
SAMPLES = {
    "a.csv": b'Title\nx;y;z;r;g;b;kind\n1,5;2;3;4;5;6;"a b"\n# note\n7;8;9;1;2;3;c\n',
    "a.pts": b"2\n1 2 3 -4 5 6 7\n8 9 1 2 3 4 5\n1\n3 2 1 0 9 9 9\n",
    "a.ptx": b"1\n2\n" + b"1 0 0\n" * 4 + b"1 0 0 1\n" * 4 + b"1 2 3 0.5 7 8 9\n0 0 0 0.5 0 0 0\n",
    "a.off": f"COFF\n4 2 0\n{ROWS}3 0 1 2\n4 0 1 2 3\n".encode(),
    "a.obj": b"v 0 0 0 1 1 1\nv 1 0 0 1 0 1\nv 1 1 0 0 0 1\nvn 0 0 1\nf 1//1 2//1 3//1\nf -1 -2 -3 1\n",
    "ascii.ply": (PLY.format("ascii") + ROWS + "3 0 1 2\n4 0 1 2 3\n").encode(),
    "binary.ply": PLY.format("binary_big_endian").encode() + bytes(48) + bytes([3, 0, 1, 2, 4, 0, 1, 2, 3]),
    "a.pcd": b"FIELDS x y z rgb h\nSIZE 4 4 4 4 1\nTYPE F F F F U\n"
    b"COUNT 1 1 1 1 2\nPOINTS 1\nDATA ascii\n1 2 3 4 5 6\n",
}
PIECES = [
    b"",
    b"\n",
    b"\r",
    b" ",
    b",",
    b";",
    b'"',
    b"#",
    b"-",
    b"0",
    b"9" * 25,
    b"nan",
    b"1e999",
    b"\0",
    b"\xff",
    b"x",
]


def damage(data, rng):
    for _ in range(rng.randint(1, 3)):
        start, other = rng.randrange(len(data) + 1), rng.randrange(len(data) + 1)
        piece = rng.choice([*PIECES, rng.randbytes(1), data[other : other + 20]])
        data = data[:start] + piece + data[start + rng.choice([0, 1, 1, 1, 5, 40]) :]
    return data


@pytest.mark.filterwarnings("error", "ignore:Reading `.npy`")
@pytest.mark.parametrize("name", [*SAMPLES, "written.ply", "written.pcd", "written.npy"])
def test_a_damaged_file_gives_a_valid_shape_or_a_refusal(tmp_path, make, scan, name):
    if name not in SAMPLES:
        write_cloud(tmp_path / name, scan.take(np.arange(3)))
    data, rng = SAMPLES.get(name) or (tmp_path / name).read_bytes(), random.Random(0)
    read_shape(make(name, data))
    for _ in range(ROUNDS):
        try:
            shape = read_shape(make(name, damage(data, rng)))
        except UserError as error:
            assert name in str(error)
        else:
            points = shape.vertices if isinstance(shape, Mesh) else shape.points
            assert len(points) and np.isfinite(points).all()


@pytest.mark.parametrize("suffix", [".ply", ".pcd", ".las", ".laz", ".npy"])
def test_a_binary_file_cut_anywhere_is_refused(tmp_path, make, scan, suffix):
    write_cloud(tmp_path / f"whole{suffix}", scan)
    data = (tmp_path / f"whole{suffix}").read_bytes()
    for size in random.Random(0).sample(range(len(data) - 20), 25):
        with pytest.raises(UserError, match=f"cut{suffix}"):
            read_cloud(make(f"cut{suffix}", data[:size]))


def test_any_mix_of_text_habits_gives_the_same_values(make):
    rng = random.Random(0)
    for _ in range(ROUNDS):
        delimiter = rng.choice([",", ", ", ";", "; ", "\t", " ", "   ", " \t"])
        decimal = "." if "," in delimiter else rng.choice(".,")
        rows = [
            [round(rng.uniform(-1e6, 1e6), rng.randint(3, 6)) for _ in range(4)]
            for _ in range(rng.randint(1, 5))
        ]
        order = rng.sample(range(4), 4) if (has_header := rng.random() < 0.6) else range(4)
        lines = [delimiter.join(str(row[i]).replace(".", decimal) for i in order) for row in rows]
        if has_header:
            style = rng.choice([str.lower, str.upper, '"{}"'.format])
            lines.insert(0, rng.choice(["", "//", "# "]) + delimiter.join(style("xyzt"[i]) for i in order))
        for _ in range(rng.randint(0, 3)):
            lines.insert(rng.randint(0, len(lines)), rng.choice(["", "  ", "# 1, 2, 3", "// note"]))
        lines = rng.choice([[], ["Site survey"], ["Scan 7, 2020-01-02", ""]]) + lines
        text = rng.choice(["", "\ufeff"]) + rng.choice(["\n", "\r\n"]).join(lines) + rng.choice(["", "\n"])
        cloud = read_cloud(make("a.txt", text))
        assert np.column_stack([cloud.points, *cloud.attributes.values()]).tolist() == rows, text
