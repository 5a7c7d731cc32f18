"""`denoise` and `normals` with default settings."""

import numpy as np
import pytest
import trimesh
from plain_scans import grid, hills, off_sphere, random_sphere, sphere, terrain, with_noise

import tfpcd
from tfpcd.geometry.sampling import sample_surface
from tfpcd.surface import tiles


def angles(normals, truth):
    return np.degrees(np.arccos(np.sum(normals * truth, 1).clip(-1, 1)))


@pytest.mark.parametrize(
    ("count", "spacings", "left"), [(3000, 0.3, 0.35), (8000, 1, 0.2), (20_000, 3, 0.12)]
)
def test_noise_of_any_size_is_found_and_removed(count, spacings, left):
    deviation = spacings * (4 * np.pi / count) ** 0.5
    noisy = with_noise(sphere(count), deviation)
    clean = tfpcd.denoise(tfpcd.Cloud(noisy))
    assert off_sphere(clean.points).mean() < left * off_sphere(noisy).mean()
    assert clean.metadata["noise"] == pytest.approx(deviation, rel=0.2)
    assert clean.attributes["outlier"].mean() < 0.005
    # The rows keep their order: each point moved by about its own distance from the surface.
    assert np.linalg.norm(clean.points - noisy, axis=1).mean() < 1.2 * off_sphere(noisy).mean()


def test_the_steps_of_a_voxel_grid_are_smoothed_away():
    side = 0.06
    centres = side * np.unique(np.round(sphere(60_000) / side), axis=0)
    assert off_sphere(tfpcd.denoise(centres)).mean() < 0.12 * off_sphere(centres).mean()
    assert (np.sum(tfpcd.normals(centres) * centres, 1) > 0.9).all()


def test_a_clean_scan_stays_where_it_is():
    np.testing.assert_allclose(tfpcd.denoise(sphere(2000)), sphere(2000), atol=1e-6)


def test_the_clean_half_of_a_scan_keeps_its_detail():
    scan = grid(np.arange(160), np.arange(80), 0.3)
    ripples = np.sin(scan[:, 1] * 0.8) * (scan[:, 0] < 80)
    scan[:, 2] = ripples + np.random.default_rng(0).normal(0, 2, len(scan)) * (scan[:, 0] >= 80)
    clean = tfpcd.denoise(scan)
    rippled, flat = scan[:, 0] < 60, scan[:, 0] > 100
    assert np.linalg.norm(clean - scan, axis=1)[rippled].mean() < 0.02
    assert np.abs(clean[flat, 2]).mean() < 0.3


def test_the_sides_of_a_noisy_wall_stay_apart_and_face_away_from_each_other():
    wall = trimesh.creation.box([1, 1, 0.05])
    scan = with_noise(
        sample_surface(tfpcd.Mesh(wall.vertices, wall.faces), 16_000, np.random.default_rng(0))[0], 0.01
    )
    inner = np.abs(scan[:, :2]).max(1) < 0.45
    heights = tfpcd.denoise(scan)[inner, 2]
    assert np.abs(np.abs(heights) - 0.025).mean() < 0.003
    assert (tfpcd.normals(scan)[inner, 2] * heights > 0).mean() > 0.95


def test_a_known_noise_sets_the_scale():
    noisy = with_noise(sphere(8000), 0.04)
    told, misled = (off_sphere(tfpcd.denoise(noisy, noise=noise)).mean() for noise in (0.04, 0.002))
    assert told < 0.2 * off_sphere(noisy).mean() and misled > 2 * told


def test_outliers_are_marked_or_dropped_and_attributes_stay():
    points = np.concatenate([with_noise(sphere(3000), 0.005), sphere(10, 1.15), [[50, 0, 0], [3e38, 0, 0]]])
    scan = tfpcd.Cloud(points, {"row": np.arange(len(points))})
    marked, dropped = tfpcd.denoise(scan), tfpcd.denoise(scan, drop_outliers=True)
    np.testing.assert_array_equal(np.flatnonzero(marked.attributes["outlier"]), np.arange(3000, 3012))
    np.testing.assert_array_equal(marked.points[-2:], points[-2:])
    np.testing.assert_array_equal(dropped.attributes["row"], np.arange(3000))
    np.testing.assert_array_equal(dropped.points, marked.points[:3000])


def test_copies_of_a_point_move_together():
    noisy = with_noise(sphere(1000), 0.02)
    clean = tfpcd.denoise(np.concatenate([noisy, noisy[:50]]))
    np.testing.assert_array_equal(clean[1000:], clean[:50])


def test_tiles_and_margins_denoise_as_well_as_the_whole(monkeypatch):
    noisy = with_noise(terrain(70), 0.25)
    left = noisy[:, 0] < 35
    at_seam = noisy[left, 0] > 34

    def error(points):
        return np.abs(points[:, 2] - hills(points))

    whole = error(tfpcd.denoise(noisy))
    lent = error(tfpcd.denoise(noisy[left], margin=tfpcd.Cloud(noisy[~left])))
    assert lent[at_seam].mean() < 1.1 * whole[left][at_seam].mean()
    monkeypatch.setattr(tiles, "MOST_CELLS", 1200)
    assert error(tfpcd.denoise(noisy)).mean() < 1.02 * whole.mean()


@pytest.mark.parametrize(("noise", "worst_mean"), [(0, 1), (0.03, 4)])
def test_normals_point_out_of_a_closed_object_and_know_their_error(noise, worst_mean):
    oriented = tfpcd.with_normals(with_noise(sphere(5000), noise) + [5e5, 5e6, 0])
    normals, expected = oriented.attributes["normal"], oriented.attributes["normal_error"]
    errors = angles(normals, sphere(5000))
    np.testing.assert_allclose(np.linalg.norm(normals, axis=1), 1, atol=1e-5)
    assert errors.max() < 45 and errors.mean() < worst_mean
    assert np.median(errors) / 2 < np.median(expected) < 2 * np.median(errors) + 1.5


@pytest.mark.parametrize("seed", [1, 2])
def test_patches_of_heavy_noise_with_strays_do_not_turn_an_object_inside_out(seed):
    pebble = random_sphere(20_000) * [1, 0.7, 0.5]
    deviations = 0.004 * np.exp(1.3 * np.sin(5 * pebble[:, :1]) * np.sin(6 * pebble[:, 1:2] + seed))
    scan = pebble + deviations * np.random.default_rng(seed).standard_t(2.5, pebble.shape)
    assert np.mean(np.sum(tfpcd.normals(scan) * pebble, 1) > 0) > 0.88


def test_normals_point_up_from_terrain_and_towards_a_known_sensor():
    scan = terrain(40)
    assert tfpcd.normals(scan)[:, 2].min() > 0.9
    assert tfpcd.normals(scan, sensor=[20, 20, -100])[:, 2].max() < -0.9
    assert tfpcd.normals(tfpcd.Cloud(scan, metadata={"sensors": [[20, 20, -100]]}))[:, 2].max() < -0.9
    assert angles(tfpcd.normals(sphere(1000), sensor=[0, 0, 0]), -sphere(1000)).max() < 5


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"noise": -1}, "noise must be"),
        ({"sensor": [1, 2]}, "sensor must be"),
        ({"classes": [2]}, "classification"),
    ],
)
def test_bad_options_name_their_cause(options, cause):
    with pytest.raises(tfpcd.UserError, match=cause):
        tfpcd.denoise(sphere(100), **options)


def test_the_commands_write_what_the_functions_give(tmp_path):
    noisy = tfpcd.Cloud(with_noise(sphere(1500), 0.01), {"intensity": np.arange(1500, dtype=np.uint16)})
    tfpcd.write_cloud(tmp_path / "scan.ply", noisy)
    (row,) = tfpcd.api.denoise([tmp_path / "scan.ply"], output=tmp_path / "clean.ply")["files"]
    clean = tfpcd.read_cloud(tmp_path / "clean.ply")
    np.testing.assert_allclose(clean.points, tfpcd.denoise(noisy).points, atol=1e-4)
    np.testing.assert_array_equal(clean.attributes["intensity"], noisy.attributes["intensity"])
    assert (
        row["noise"] == pytest.approx(0.01, rel=0.2) and row["outliers"] == clean.attributes["outlier"].sum()
    )

    tfpcd.api.normals([tmp_path / "scan.ply"], output=tmp_path / "oriented.ply")
    oriented = tfpcd.read_cloud(tmp_path / "oriented.ply").attributes
    assert angles(oriented["normal"], sphere(1500)).mean() < 4 and "normal_error" in oriented
