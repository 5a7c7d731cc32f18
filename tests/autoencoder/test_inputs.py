from pathlib import Path

import numpy as np
import pytest
import trimesh

from tfpcd import Cloud, UserError, write_cloud
from tfpcd.autoencoder.features import Features, feature_facts
from tfpcd.autoencoder.inputs import read_input
from tfpcd.config import Config, DataConfig
from tfpcd.datasets import load_dataset
from tfpcd.runs.folder import Run

FLAT = np.random.default_rng(0).random((40, 3)) * [1, 1, 0]
COLOURS = Features([0, 0, 0], [1, 1, 1], normals_first=False)


def run(channels=3, features=None, **data):
    facts = {"features": features._asdict()} if features else {}
    return Run(Path(), Config(data=DataConfig(**data)), channels, "", facts)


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
        (FLAT, run(6, COLOURS), "takes 3 numbers after x, y and z, and the file has nothing else"),
        (Cloud(FLAT, {"normal": FLAT}), run(6, COLOURS), "the file has normal"),
        (Cloud(FLAT, {"heat": 500 + FLAT[:, 0]}), run(4, Features([0], [1], False)), "trained on 0 to 1"),
        (FLAT, run(6, path="gone"), "does not record what its channels are"),
    ],
)
def test_an_unfit_file_is_named(tmp_path, points, taker, cause):
    write_cloud(tmp_path / "a.ply", points)
    with pytest.raises(UserError, match=f"a.ply.*{cause}"):
        read_input(tmp_path / "a.ply", taker)


@pytest.mark.parametrize("white", [1, 255])
def test_colours_come_in_the_range_that_the_run_trained_on(tmp_path, white):
    np.save(tmp_path / "stack.npy", np.random.default_rng(0).random((4, 50, 6)) * white)
    features = Features(**feature_facts(load_dataset(tmp_path / "stack.npy"))["features"])
    colours = np.tile(np.uint8([51, 102, 255]), (40, 1))
    write_cloud(tmp_path / "a.ply", Cloud(FLAT, {"normal": FLAT, "color": colours}))
    found = read_input(tmp_path / "a.ply", run(6, features))[0][:, 3:]
    assert np.allclose(found, white * np.array([0.2, 0.4, 1]))


def test_the_normals_of_a_mesh_do_not_stand_in_for_colours(tmp_path):
    trimesh.creation.box().export(tmp_path / "box.stl")
    with pytest.raises(UserError, match="box.stl.*the file has normal"):
        read_input(tmp_path / "box.stl", run(6, COLOURS))
