from pathlib import Path

import numpy as np
import pytest
import trimesh

from tfpcd import Cloud, UserError, write_cloud
from tfpcd.autoencoder.inputs import read_input
from tfpcd.config import Config, DataConfig
from tfpcd.runs.folder import Run

FLAT = np.random.default_rng(0).random((40, 3)) * [1, 1, 0]


def run(channels=3, **data):
    return Run(Path(), Config(data=DataConfig(**data)), channels, "")


def test_a_mesh_is_sampled_to_the_runs_input_size_with_its_normals(tmp_path):
    trimesh.creation.box().export(tmp_path / "box.stl")
    points, cloud = read_input(tmp_path / "box.stl", run(6, normals="mesh", input_points=50))
    assert points.shape == (50, 6) and np.array_equal(cloud.points, points[:, :3])
    assert np.allclose((points[:, :3] * points[:, 3:]).sum(1), 0.5)


@pytest.mark.parametrize(("normals", "expected"), [("mesh", [0, 0.6, 0.8]), ("estimated", [0, 0, 1])])
def test_normals_have_unit_length_as_in_training(tmp_path, normals, expected):
    write_cloud(tmp_path / "a.ply", Cloud(FLAT, {"normal": np.tile([0.0, 3, 4], (40, 1))}))
    assert np.allclose(read_input(tmp_path / "a.ply", run(6, normals=normals))[0][:, 3:], expected)


@pytest.mark.parametrize(
    ("points", "taker", "cause"),
    [
        (np.ones((5, 3)), run(), "fewer than 2 distinct"),
        (FLAT, run(6, normals="mesh"), "takes normals, and the file has none"),
        (FLAT, run(5), "takes 5 numbers a point, and it has 3"),
    ],
)
def test_an_unfit_file_is_named(tmp_path, points, taker, cause):
    write_cloud(tmp_path / "a.ply", points)
    with pytest.raises(UserError, match=f"a.ply.*{cause}"):
        read_input(tmp_path / "a.ply", taker)
