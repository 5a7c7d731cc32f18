import subprocess
import sys

import numpy as np
import pytest

from tfpcd.errors import UserError
from tfpcd.geometry.cloud import Cloud
from tfpcd.io import WRITABLE, read_cloud, records, write_cloud

FOR_MAPS = WRITABLE - {".bin", ".pcd.bin"}
NAMED = sorted(FOR_MAPS - {".npy", ".pts"})


@pytest.mark.parametrize("suffix", sorted(FOR_MAPS))
def test_map_coordinates_keep_their_millimetres(tmp_path, scan, suffix):
    write_cloud(tmp_path / f"é a{suffix.upper()}", scan.points)
    points = read_cloud(tmp_path / f"é a{suffix.upper()}").points
    np.testing.assert_allclose(points, scan.points, rtol=0, atol=5e-5 if "la" in suffix else 0)


@pytest.mark.parametrize("suffix", NAMED)
def test_attributes_come_back(tmp_path, capsys, scan, suffix):
    write_cloud(tmp_path / f"a{suffix}", scan)
    attributes = read_cloud(tmp_path / f"a{suffix}").attributes
    if "la" in suffix:
        attributes["color"] //= 257
    for name, values in scan.attributes.items():
        np.testing.assert_array_equal(attributes[name].astype(values.dtype), values)
    assert attributes["synthetic"].dtype == bool
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("suffix", [".ply", ".pcd", ".laz", ".csv", ".npy"])
def test_a_cloud_of_several_chunks(tmp_path, suffix):
    points = np.arange(3 * 210_000).reshape(-1, 3) / 4
    write_cloud(tmp_path / f"a{suffix}", points)
    np.testing.assert_allclose(read_cloud(tmp_path / f"a{suffix}").points, points, rtol=0, atol=1e-9)


def test_text_is_plain_for_other_programs(tmp_path):
    cloud = Cloud([[1, 2, 3.5], [4, 5, 6]], {"synthetic": [False, True], "two words": [[1, 2], [3, 4]]})
    write_cloud(tmp_path / "a.csv", cloud)
    write_cloud(tmp_path / "a.xyz", cloud)
    assert (
        tmp_path / "a.csv"
    ).read_text() == "x,y,z,synthetic,two words_0,two words_1\n1,2,3.5,0,1,2\n4,5,6,1,3,4\n"
    assert np.loadtxt(tmp_path / "a.xyz").tolist() == [[1, 2, 3.5, 0, 1, 2], [4, 5, 6, 1, 3, 4]]


@pytest.mark.parametrize("suffix", [".csv", ".xyz"])
def test_text_attributes_survive_in_text(tmp_path, suffix):
    write_cloud(tmp_path / f"a{suffix}", Cloud(np.eye(3), {"kind": ["old oak", 'a "b", c', "é"]}))
    assert read_cloud(tmp_path / f"a{suffix}").attributes["kind"].tolist() == ["old oak", 'a "b", c', "é"]


@pytest.mark.parametrize("suffix", [".ply", ".pcd", ".pts"])
@pytest.mark.parametrize(
    ("attributes", "lossy"),
    [
        ({"colors": [[1.0, 0.2, 0.0]]}, False),
        ({"Red": [255], "Green": [51], "Blue": [0]}, False),
        ({"color": np.array([[65535, 51 * 257, 0]], np.uint16)}, False),
        ({"color": np.array([[65535, 51 * 256 + 9, 0]], np.uint16)}, True),
    ],
)
def test_colours_of_any_range_become_8_bit(tmp_path, capsys, suffix, attributes, lossy):
    write_cloud(tmp_path / f"a{suffix}", Cloud([[1, 2, 3]], attributes))
    assert read_cloud(tmp_path / f"a{suffix}").attributes["color"].tolist() == [[255, 51, 0]]
    assert ("16 to 8 bits" in capsys.readouterr().err) == lossy


@pytest.mark.parametrize(
    ("suffix", "attributes", "note"),
    [
        (".pts", {"classification": [1]}, "left out: classification"),
        (".ply", {"kind": ["oak"]}, "left out: kind"),
        (".ply", {"time": [2**60 + 1]}, "time was rounded"),
        (".npy", {"intensity": [1]}, "x, y, z, intensity"),
        (".las", {"a" * 40: [1]}, f"is named {'a' * 32} "),
    ],
)
def test_losses_are_told(tmp_path, capsys, suffix, attributes, note):
    write_cloud(tmp_path / f"a{suffix}", Cloud([[1, 2, 3]], attributes))
    assert note in capsys.readouterr().err


@pytest.mark.parametrize(
    ("points", "cause"),
    [(np.zeros((0, 3)), "no points"), ([[np.nan, 0, 0]], "not finite"), ([[1, 2]], "shape")],
)
def test_bad_points_are_refused(tmp_path, points, cause):
    with pytest.raises(UserError, match=f"a.ply: .*{cause}"):
        write_cloud(tmp_path / "a.ply", points)


def test_a_file_is_replaced_only_on_request_and_only_whole(tmp_path, make, monkeypatch):
    path = make("a.ply", "mine")
    with pytest.raises(UserError, match="exists already"):
        write_cloud(path, np.eye(3))

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(UserError, match="a.ply: No space"):
        patch.setattr(records, "write_records", full_disk)
        write_cloud(path, np.eye(3), overwrite=True)
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "mine"
    write_cloud(path, np.eye(3), overwrite=True)
    assert len(read_cloud(path)) == 3


def test_importing_loads_no_format_library():
    heavy = {"tensorflow", "trimesh", "laspy", "pyarrow", "scipy"}
    code = f"import sys, tfpcd.io; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
