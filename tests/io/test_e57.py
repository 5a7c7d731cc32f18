import sys

import numpy as np
import pytest

from tfpcd.errors import UserError
from tfpcd.io import read_cloud

LINE = {"cartesianX": [1, 2], "cartesianY": [0, 0], "cartesianZ": [0, 0]}


def write_e57(path, *scans):
    """Each scan is its fields and a tree of its other numbers, which are stored in the order given."""
    pye57 = pytest.importorskip("pye57")
    lib = pye57.libe57
    with pye57.E57(str(path), "w") as file:
        image = file.image_file

        def structure(tree):
            node = lib.StructureNode(image)
            for name, value in tree.items():
                node.set(
                    name, structure(value) if isinstance(value, dict) else lib.FloatNode(image, float(value))
                )
            return node

        for fields, tree in scans:
            scan = structure(tree)
            points = lib.CompressedVectorNode(
                image, structure(dict.fromkeys(fields, 0)), lib.VectorNode(image, True)
            )
            scan.set("points", points)
            file.data3d.append(scan)
            arrays, buffers = (
                [np.array(values, float) for values in fields.values()],
                lib.VectorSourceDestBuffer(),
            )
            for name, array in zip(fields, arrays, strict=True):
                buffers.append(lib.SourceDestBuffer(image, name, array, len(array), True, True))
            writer = points.writer(buffers)
            writer.write(len(arrays[0]))
            writer.close()
    return path


def grey(values, top):
    channels = ("colorRed", "colorGreen", "colorBlue")
    limits = {f"{name}{end}": value for name in channels for end, value in (("Minimum", 0), ("Maximum", top))}
    return LINE | dict.fromkeys(channels, values), {"colorLimits": limits}


def test_colours_are_scaled_by_each_scans_limits(tmp_path):
    alone = read_cloud(write_e57(tmp_path / "a.e57", grey([0.2, 1], 1)))
    assert alone.attributes["color"].tolist() == [[51] * 3, [255] * 3]
    past = read_cloud(write_e57(tmp_path / "c.e57", grey([9, 60_000], 255)))
    assert past.attributes["color"][:, 0].tolist() == [9, 60_000]
    mixed = read_cloud(write_e57(tmp_path / "b.e57", grey([51, 255], 255), grey([819, 4095], 4095)))
    assert (mixed.attributes["color"][:, 0] / 257).tolist() == [51, 255, 51, 255]
    assert "sensors" not in mixed.metadata


def test_intensity_times_and_returns_are_kept_and_a_pose_is_read_by_name(tmp_path):
    fields = {
        "sphericalRange": [1, 9, 3],
        "sphericalAzimuth": [0, 0, np.pi / 2],
        "sphericalElevation": [0, 0, 0],
    }
    fields |= {"sphericalInvalidState": [0, 2, 0], "intensity": [-100, 0, 50], "timeStamp": [0.5, 0, 1.5]}
    fields |= {"returnIndex": [0, 0, 1], "returnCount": [1, 0, 2]}
    pose = {"rotation": {"x": 0, "y": 0, "z": 0, "w": 1}, "translation": {"z": 30, "y": 20, "x": 10}}
    tree = {"pose": pose, "intensityLimits": {"intensityMinimum": -100, "intensityMaximum": 100}}
    cloud = read_cloud(write_e57(tmp_path / "a.e57", (fields, tree)))
    np.testing.assert_allclose(cloud.points, [[11, 20, 30], [10, 23, 30]])
    assert cloud.metadata["sensors"].tolist() == [[10, 20, 30]]
    assert {name: values.tolist() for name, values in cloud.attributes.items()} == {
        "intensity": [0, 0.75],
        "gps_time": [0.5, 1.5],
        "return_number": [1, 2],
        "number_of_returns": [1, 2],
    }


def test_scans_are_placed_by_their_poses(tmp_path, make):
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
    assert cloud.metadata["sensors"].tolist() == [[0, 0, 0], [5_000_000.001, 0, 0]]
    with pytest.raises(UserError, match="cut.e57: .*not a whole E57"):
        read_cloud(make("cut.e57", (tmp_path / "é.e57").read_bytes()[:2000]))


def test_without_its_library_says_what_to_install(make, monkeypatch):
    monkeypatch.setitem(sys.modules, "pye57", None)
    with pytest.raises(UserError, match="pip install pye57"):
        read_cloud(make("a.e57", "ASTM-E57"))
