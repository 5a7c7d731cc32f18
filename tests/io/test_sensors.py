import numpy as np
import pytest

from tfpcd.io import read_cloud, write_cloud


def sensors(path):
    positions = read_cloud(path).metadata.get("sensors")
    return None if positions is None else positions.tolist()


@pytest.mark.parametrize(
    ("position", "height", "expected"),
    [((0, 0, 0), 1, None), ((0, 0, 0), 2, [[0, 0, 0]]), ((1, 2.5, -3), 1, [[1, 2.5, -3]])],
)
def test_a_viewpoint_of_zero_counts_only_for_a_grid(make, position, height, expected):
    rows, words = "1 2 3\n4 5 6\n", " ".join(map(str, position))
    pcd = f"FIELDS x y z\nWIDTH {2 // height}\nHEIGHT {height}\nVIEWPOINT {words} 1 0 0 0\nDATA ascii\n{rows}"
    ply = "ply\nformat {} 1.0\nelement vertex 2\n" + "".join(f"property float {axis}\n" for axis in "xyz")
    ply += "element camera 1\n" + "".join(f"property float view_p{axis}\n" for axis in "xyz")
    ply += "property float viewporty\nend_header\n"
    values = np.array([1, 2, 3, 4, 5, 6, *position, height], "<f4").tobytes()
    assert sensors(make("a.pcd", pcd)) == expected
    assert sensors(make("a.ply", f"{ply.format('ascii')}{rows}{words} {height}\n")) == expected
    assert sensors(make("b.ply", ply.format("binary_little_endian").encode() + values)) == expected


def test_pcd_keeps_the_viewpoint(tmp_path, make):
    cloud = read_cloud(
        make("a.pcd", "FIELDS x y z\nPOINTS 1\nVIEWPOINT 0 0.1 -2 0 1 0 0\nDATA ascii\n1 2 3\n")
    )
    write_cloud(tmp_path / "b.pcd", cloud)
    assert b"VIEWPOINT 0 0.1 -2 0 1 0 0\n" in (tmp_path / "b.pcd").read_bytes()
