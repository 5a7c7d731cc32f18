import json
import shutil

import numpy as np
import pytest

from tfpcd.datasets.sources import list_entries
from tfpcd.errors import UserError
from tfpcd.geometry.cloud import Cloud
from tfpcd.io import list_files, pair_outputs, read_cloud, write_cloud

RNG = np.random.default_rng(0)
ROWS = np.c_[RNG.normal(0, 20, (60, 3)), RNG.random(60), np.arange(60) % 32].astype("<f4")
FRAMES = {"000.bin": ROWS[:, :4].tobytes(), "top.PCD.bin": ROWS.tobytes()}
OTHERS = {
    "weights.bin": RNG.normal(size=400).astype("<f4").tobytes(),
    "indices.bin": np.arange(400, dtype="<u4").tobytes(),
    "doubles.bin": RNG.random(400).tobytes(),
    "whole doubles.bin": np.arange(400.0).tobytes(),
    "noise.bin": RNG.bytes(1600),
    "text.bin": b"1.5 2.5 3.5 4.5\n" * 100,
    "zeros.bin": bytes(1600),
    "empty.bin": b"",
    "data/my buffer.bin": RNG.random(1200).astype("<f4").tobytes(),
}


@pytest.mark.parametrize("name", FRAMES)
def test_a_frame_is_written_back_byte_for_byte(tmp_path, make, name):
    cloud = read_cloud(make(f"in/{name}", FRAMES[name]))
    assert cloud.points.tolist() == ROWS[:, :3].tolist()
    assert cloud.attributes["intensity"].tolist() == ROWS[:, 3].tolist()
    assert cloud.metadata["sensors"].tolist() == [[0, 0, 0]]
    [(_, target)] = pair_outputs(tmp_path / "in", tmp_path / "out")
    write_cloud(target, cloud)
    assert (tmp_path / "out" / name).read_bytes() == FRAMES[name]


def test_other_binary_files_are_not_taken_for_frames(tmp_path, make):
    scene = json.dumps({"buffers": [{"uri": "data/my%20buffer.bin"}]})
    for name, content in (FRAMES | OTHERS | {"scene.gltf": scene}).items():
        make(f"in/{name}", content)
    expected = ["000.bin", "scene.gltf", "top.PCD.bin"]
    assert [path.name for path in list_files(tmp_path / "in")] == expected
    archive = shutil.make_archive(tmp_path / "all", "zip", tmp_path / "in")
    assert [entry.name for entry in list_entries(archive)] == expected


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.bin", FRAMES["000.bin"][:-3], "cut off"),
        ("a.bin", FRAMES["top.PCD.bin"], "five in a .pcd.bin"),
        ("a.pcd.bin", FRAMES["000.bin"], "four columns go in a .bin"),
        ("a.bin", OTHERS["indices.bin"], "not those of a LiDAR frame"),
    ],
    ids=["cut off", "five columns", "four columns", "integers"],
)
def test_refusals(make, name, content, cause):
    with pytest.raises(UserError, match=cause):
        read_cloud(make(name, content))


def test_what_a_frame_cannot_hold_is_told_or_refused(tmp_path, capsys, scan):
    write_cloud(tmp_path / "a.bin", Cloud(np.eye(3), {"intensity": [-2, 0, 2], "kind": [1, 2, 3]}))
    assert read_cloud(tmp_path / "a.bin").attributes["intensity"].tolist() == [0, 0.5, 1]
    assert "left out: kind" in capsys.readouterr().err
    with pytest.raises(UserError, match="would round"):
        write_cloud(tmp_path / "map.bin", scan)
