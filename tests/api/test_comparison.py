import numpy as np
import pytest

from tfpcd import UserError, api, read_cloud

GRID = np.array([(x, y, 0.0) for x in range(11) for y in range(11)]) + 5e6


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("grid.npy", GRID)
    np.save("lifted.npy", GRID + [0, 0, 0.002])
    corners = "".join(f"v {x} {y} {z}\n" for x, y, z in GRID[[0, 10, 120, 110]])
    (tmp_path / "square.obj").write_text(corners + "f 1 2 3 4\n")


def test_two_clouds_far_from_the_origin():
    counts = {"points_a": 121, "points_b": 121, "radius": 0.1, "accuracy": 1, "coverage": 1, "f_score": 1}
    distances = {"chamfer": 8e-6, "hausdorff": 0.002, "hd": 8e-6, "emd": 0.002}
    assert api.compare("lifted.npy", "grid.npy", emd=True) == pytest.approx(counts | distances, rel=1e-5)
    assert api.compare("lifted.npy", "grid.npy", radius=0.001)["f_score"] == 0


def test_a_cloud_against_a_mesh():
    scores = api.compare("lifted.npy", "square.obj", mesh_points=20_000, radius=0.5)
    assert (scores["surface_mean"], scores["surface_max"]) == pytest.approx((0.002, 0.002), rel=1e-5)
    assert scores["coverage"] == pytest.approx(np.pi / 4, abs=0.01)


def test_error_outputs(tmp_path):
    outputs = {"picture": "error.png", "error_cloud": "error.ply"}
    api.compare("lifted.npy", "square.obj", **outputs)
    cloud = read_cloud("error.ply")
    np.testing.assert_allclose(cloud.attributes["error"], 0.002, rtol=1e-5)
    assert cloud.attributes["color"].shape == (121, 3)
    assert (tmp_path / "error.png").read_bytes().startswith(b"\x89PNG")
    for option, path in outputs.items():
        with pytest.raises(UserError, match=f"{path} exists already"):
            api.compare("lifted.npy", "grid.npy", **{option: path})


@pytest.mark.parametrize("option", [{"radius": -1}, {"mesh_points": 0}, {"seed": -1}, {"picture": "a.jpg"}])
def test_bad_options(option):
    with pytest.raises(UserError, match=f"{next(iter(option))} must|a.jpg: it must be a .png"):
        api.compare("lifted.npy", "grid.npy", **option)
