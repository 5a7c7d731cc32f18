import sys

import numpy as np
import pytest

from tfpcd.errors import UserError
from tfpcd.io import read_cloud, write_cloud


@pytest.mark.parametrize(
    "array",
    [
        np.asfortranarray(np.arange(15, dtype=">f4").reshape(3, 5) ** 2),
        np.array([(1, 2, 3, 7)], [("x", "f8"), ("y", "f8"), ("z", "f8"), ("label", "i2")]),
    ],
    ids=["wide", "structured"],
)
def test_npy_is_written_back_as_it_came(tmp_path, array):
    np.save(tmp_path / "a.npy", array)
    write_cloud(tmp_path / "b.npy", read_cloud(tmp_path / "a.npy"))
    np.testing.assert_array_equal(np.load(tmp_path / "b.npy"), array)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros((5, 2)), r"shape \(5, 2\)"),
        (np.zeros((2, 5, 3)), r"shape \(2, 5, 3\)"),
        (np.zeros((3, 100)), "Transpose"),
        (np.zeros((0, 3)), "no points"),
        (np.array([{}]), "of numbers"),
    ],
)
def test_other_arrays_are_refused(tmp_path, array, cause):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(UserError, match=f"a.npy: .*{cause}"):
        read_cloud(tmp_path / "a.npy")


def test_e57_scans_are_placed_by_their_poses(tmp_path, make):
    pye57 = pytest.importorskip("pye57")
    scan = {"cartesianX": np.array([1.0, 2]), "cartesianY": np.zeros(2), "cartesianZ": np.zeros(2)}
    with pye57.E57(str(tmp_path / "é.e57"), "w") as file:
        colors = dict.fromkeys(["colorRed", "colorGreen", "colorBlue"], np.array([9, 255], np.uint8))
        file.write_scan_raw(scan | colors | {"intensity": np.array([0.25, 0.5])})
        quarter_turn = np.array([0.5**0.5, 0, 0, 0.5**0.5])
        file.write_scan_raw(scan, rotation=quarter_turn, translation=np.array([5_000_000.001, 0, 0]))
    cloud = read_cloud(tmp_path / "é.e57")
    expected = [[1, 0, 0], [2, 0, 0], [5_000_000.001, 1, 0], [5_000_000.001, 2, 0]]
    np.testing.assert_allclose(cloud.points, expected, rtol=0, atol=1e-6)
    assert cloud.attributes["intensity"].tolist() == [0.25, 0.5, 0, 0]
    assert cloud.attributes["color"][:, 1].tolist() == [9, 255, 0, 0]
    assert cloud.attributes["scan"].tolist() == [0, 0, 1, 1]
    with pytest.raises(UserError, match="cut.e57: .*not a whole E57"):
        read_cloud(make("cut.e57", (tmp_path / "é.e57").read_bytes()[:2000]))


def test_e57_without_its_library_says_what_to_install(make, monkeypatch):
    monkeypatch.setitem(sys.modules, "pye57", None)
    with pytest.raises(UserError, match="pip install pye57"):
        read_cloud(make("a.e57", "ASTM-E57"))
