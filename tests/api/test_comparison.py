import laspy
import numpy as np
import pyproj
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from tfpcd import Cloud, Mesh, UserError, api, read_cloud, write_cloud, write_mesh
from tfpcd.alignment import move
from tfpcd.cli.main import main
from tfpcd.geometry.sampling import sample_surface

GRID = np.array([(x, y, 0.0) for x in range(11) for y in range(11)]) + 5e6
STATISTICS = ("mean", "rms", "median", "p95", "max")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("grid.npy", GRID)
    np.save("lifted.npy", GRID + [0, 0, 0.002])
    corners = "".join(f"v {x} {y} {z}\n" for x, y, z in GRID[[0, 110, 120, 10]])
    (tmp_path / "square.obj").write_text(corners + "f 1 2 3 4\n")


def write_hills(path, crs, origin, metres_per_unit, lift=0):
    x, y = np.random.default_rng(0).uniform(0, 100, (2, 2000))
    metric = np.column_stack([x, y, 5 * np.sin(x / 9 + y * y / 900) + lift])
    header = laspy.LasHeader(version="1.4", point_format=6)
    header.offsets, header.scales = origin, 1e-4 / np.broadcast_to(metres_per_unit, 3)
    if crs:
        header.add_crs(pyproj.CRS(crs))
    file = laspy.LasData(header)
    file.x, file.y, file.z = (metric / metres_per_unit + origin).T
    file.write(path)


def test_two_clouds_far_from_the_origin():
    counts = {"points_a": 121, "points_b": 121, "radius": 0.1, "accuracy": 1, "coverage": 1, "f_score": 1}
    distances = {"chamfer": 8e-6, "hd": 8e-6} | dict.fromkeys(("hausdorff", "emd", *STATISTICS), 0.002)
    assert api.compare("lifted.npy", "grid.npy", emd=True) == pytest.approx(counts | distances, rel=1e-5)
    assert api.compare("lifted.npy", "grid.npy", radius=0.001)["f_score"] == 0


def test_a_cloud_against_a_mesh():
    scores = api.compare("lifted.npy", "square.obj", mesh_points=20_000, radius=0.5)
    assert (scores["surface_mean"], scores["surface_max"]) == pytest.approx((0.002, 0.002), rel=1e-5)
    assert scores["coverage"] == pytest.approx(np.pi / 4, abs=0.01)
    assert api.compare("lifted.npy", "square.obj", radius=0.003)["accuracy"] == 1


def test_distances_to_a_mesh_are_exact_on_either_side():
    assert api.compare("square.obj", "square.obj")["hausdorff"] < 1e-8


def test_a_bump_and_a_dent_differ():
    heights = np.zeros(121)
    heights[[30, 90]] = 0.3, -0.4
    np.save("dented.npy", GRID + np.outer(heights, [0, 0, 1]))
    scores = api.compare("dented.npy", "square.obj", error_cloud="error.ply")
    expected = {"mean": 0.7 / 121, "rms": 0.5 / 11, "median": 0, "p95": 0, "max": 0.4, "accuracy": 119 / 121}
    expected |= {"signed_min": -0.4, "signed_max": 0.3}
    assert {name: scores[name] for name in expected} == pytest.approx(expected, abs=1e-8)
    attributes = read_cloud("error.ply").attributes
    np.testing.assert_allclose(attributes["error"], heights, atol=1e-8)
    red, green, blue = range(3)
    assert attributes["color"][[30, 0, 90]].argmax(1).tolist() == [red, green, blue]


def test_error_outputs(tmp_path):
    outputs = {"picture": "error.png", "error_cloud": "error.ply"}
    api.compare("lifted.npy", "grid.npy", **outputs)
    cloud = read_cloud("error.ply")
    np.testing.assert_allclose(cloud.attributes["error"], 0.002, rtol=1e-5)
    assert cloud.attributes["color"].shape == (121, 3)
    assert (tmp_path / "error.png").read_bytes().startswith(b"\x89PNG")
    for option, path in outputs.items():
        with pytest.raises(UserError, match=f"{path} exists already"):
            api.compare("lifted.npy", "grid.npy", **{option: path})


def test_the_printed_motion_lays_a_scan_in_map_coordinates_on_its_design(capsys):
    wedge = trimesh.convex.convex_hull([[0, 0, 0], [3, 0, 0], [0, 2, 0], [0.3, 0.5, 1]])
    design = Mesh(wedge.vertices, wedge.faces)
    points = sample_surface(design, 500, np.random.default_rng(0))[0]
    turn = Rotation.from_euler("y", 140, degrees=True)
    scan = Cloud(turn.apply(points) + 5e6, {"normal": np.tile(turn.apply([0, 0, 1]), (500, 1))})
    write_mesh("design.obj", design)
    write_cloud("scan.ply", scan)
    assert main(["compare", "scan.ply", "design.obj", "--align", "--error_cloud", "error.ply"]) == 0
    scores, matrix = capsys.readouterr().out.split("motion")
    assert "140.0" in scores
    motion = np.array(matrix.split(), float).reshape(4, 4)
    np.testing.assert_allclose(move(scan.points, motion), points, atol=1e-6)
    moved = read_cloud("error.ply")
    np.testing.assert_allclose(moved.points, points, atol=1e-6)
    np.testing.assert_allclose(moved.attributes["normal"][:, 2], 1, atol=1e-6)


@pytest.mark.parametrize(
    ("crs", "origin", "metres_per_unit"),
    [("EPSG:4326", [10, 60, 0], [55_800, 111_412, 1]), ("EPSG:26910+8228", [5e5, 4e6, 0], [1, 1, 0.3048])],
)
def test_degrees_and_heights_in_feet_are_measured_in_metres(crs, origin, metres_per_unit):
    write_hills("ground.las", crs, origin, metres_per_unit)
    write_hills("raised.las", crs, origin, metres_per_unit, lift=0.1)
    scores = api.compare("raised.las", "ground.las")
    assert scores["unit"] == "metre"
    assert (scores["median"], scores["radius"]) == pytest.approx((0.1, 1), rel=0.01)
    aligned = api.compare("raised.las", "ground.las", align=True)
    assert aligned["shift"] == pytest.approx(0.1, rel=0.01) and aligned["max"] < 0.002
    moved = move(read_cloud("raised.las").points, np.array(aligned["motion"]))
    assert np.abs((moved - read_cloud("ground.las").points) * metres_per_unit).max() < 0.002


def test_a_local_scan_is_aligned_to_a_survey_in_degrees():
    write_hills("survey.las", "EPSG:4326", [10, 60, 0], [55_800, 111_412, 1])
    write_hills("local.las", None, [200, 200, 0], 1)
    assert api.compare("local.las", "survey.las", align=True, error_cloud="placed.ply")["max"] < 0.01
    assert api.compare("placed.ply", "survey.las")["max"] < 0.01


def test_different_crss_are_refused():
    write_hills("zone10.las", "EPSG:32610", [5e5, 4e6, 0], 1)
    write_hills("zone11.las", "EPSG:32611", [5e5, 4e6, 0], 1)
    with pytest.raises(UserError, match="zone10.las and zone11.las are in different .* 10N.* 11N"):
        api.compare("zone10.las", "zone11.las")


@pytest.mark.parametrize("option", [{"radius": -1}, {"mesh_points": 0}, {"seed": -1}, {"picture": "a.jpg"}])
def test_bad_options(option):
    with pytest.raises(UserError, match=f"{next(iter(option))} must|a.jpg: it must be a .png"):
        api.compare("lifted.npy", "grid.npy", **option)


def test_columns_name_those_of_a_text_file(tmp_path):
    (tmp_path / "a.csv").write_text("1,0.25,0.5,0.5\n2,0.5,0.25,0.5\n")
    (tmp_path / "b.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    assert api.compare(tmp_path / "a.csv", tmp_path / "b.obj", columns="id,x,y,z")["max"] == 0.5
