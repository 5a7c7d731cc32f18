"""`upsample` on what sensors make, and its options."""

import numpy as np
import pytest
from plain_scans import grid, hills, lidar_frame, off_sphere, off_yard, sphere, terrain, with_noise
from scipy.spatial.transform import Rotation

import tfpcd
from tfpcd.geometry.neighbours import nearest
from tfpcd.metrics import cloud_distances

GROUND, PLANTS, LOW_NOISE, WATER = 2, 3, 7, 9


def classified(*parts):
    """A cloud of `(class, points)` pairs."""
    classes = np.concatenate([np.full(len(points), value, np.uint8) for value, points in parts])
    return tfpcd.Cloud(np.concatenate([points for _, points in parts]), {"classification": classes})


def off_hills(points):
    return np.abs(points[:, 2] - hills(points))


@pytest.mark.parametrize("posed", [False, True])
def test_a_lidar_frame_is_filled_between_its_rings_without_ghosts(posed):
    frame = np.random.default_rng(0).permutation(lidar_frame(15, 600))
    between = lidar_frame(29, 600).reshape(29, -1, 3)[1::2].reshape(-1, 3)
    if posed:
        turn, sensor = Rotation.from_euler("xyz", [0.3, -0.2, 2]).as_matrix(), np.array([5e5, 5e6, 80])
        dense = (tfpcd.upsample(frame @ turn + sensor, 4, sensor=sensor.tolist()) - sensor) @ turn.T
    else:
        dense = tfpcd.upsample(frame, 4)
    assert cloud_distances(between, dense).mean() < 0.35 * cloud_distances(between, frame).mean()
    assert (off_yard(dense) > 0.3).mean() < 0.005


def test_the_normals_of_a_lidar_frame_face_its_origin():
    frame = lidar_frame(15, 600)
    normals = tfpcd.normals(frame)
    assert (np.sum(normals * frame, 1) <= 0).all()
    assert np.median(normals[frame[:, 2] < -1.79, 2]) > 0.999


@pytest.mark.parametrize("has_classes", [False, True])
def test_the_ground_under_a_forest_faces_up(has_classes):
    ground = terrain(40)
    leaves = np.tile(ground, (4, 1))
    leaves += np.random.default_rng(0).uniform([-1, -1, 0.3], [1, 1, 12], leaves.shape)
    scan = classified((GROUND, ground), (PLANTS, leaves))
    normals = tfpcd.normals(scan if has_classes else scan.points)
    assert (normals[: len(ground), 2] > 0).mean() > 0.99


def test_no_class_lands_on_anothers_surface():
    ground = terrain(40)
    shrubs = terrain(40, 0.5) + np.random.default_rng(0).uniform([0, 0, 0.3], [0, 0, 1.5], ground.shape)
    dense = tfpcd.upsample(classified((GROUND, ground), (PLANTS, shrubs)), 4)
    heights, is_ground = (
        dense.points[:, 2] - hills(dense.points),
        dense.attributes["classification"] == GROUND,
    )
    assert is_ground.sum() == 4 * len(ground)
    assert np.abs(heights[is_ground]).max() < 0.1 and heights[~is_ground].min() > 0.1


def test_a_class_that_is_scattered_among_the_others_passes_through():
    ground = terrain(60)
    puddles = np.random.default_rng(0).choice(ground, 25, replace=False) + [0.3, 0.3, 0]
    scan = classified((GROUND, ground), (WATER, puddles))
    dense = tfpcd.upsample(scan, 4)
    np.testing.assert_array_equal(dense.points[dense.attributes["classification"] == WATER], puddles)
    normals = tfpcd.normals(scan)
    assert np.sum(normals[-25:] * normals[nearest(ground, puddles)[1][:, 0]], 1).min() > 0.999


def test_chosen_classes_are_densified_and_the_others_pass_through():
    plants = sphere(300, 3) + [20, 20, 8]
    dense = tfpcd.upsample(classified((PLANTS, plants), (GROUND, terrain(30))), 3, classes=[GROUND])
    passed = dense.attributes["classification"] == PLANTS
    np.testing.assert_array_equal(dense.points[passed], plants)
    np.testing.assert_array_equal(dense.attributes["synthetic"], ~passed)
    assert len(dense) == 300 + 3 * 900


@pytest.mark.parametrize("flag", ["withheld", "noise class"])
def test_flagged_points_pass_through_and_shape_nothing(flag):
    flagged = terrain(15)[::2] + [5, 5, 0.4]
    scan = classified((GROUND, terrain(30)), (GROUND if flag == "withheld" else LOW_NOISE, flagged))
    if flag == "withheld":
        scan.attributes["withheld"] = np.arange(len(scan)) >= 900
    dense = tfpcd.upsample(scan, 4)
    new = dense.attributes["synthetic"]
    np.testing.assert_array_equal(dense.points[~new], flagged)
    assert len(dense) == 4 * len(scan) and off_hills(dense.points[new]).max() < 0.1


def test_degrees_are_read_as_well_as_metres():
    metres_a_degree, place = np.array([71_696, 111_229, 1]), np.array([8, 50, 300])
    scan = tfpcd.Cloud(terrain(30) / metres_a_degree + place, metadata={"crs": "EPSG:4326"})
    dense = (tfpcd.upsample(scan, spacing=0.5).points - place) * metres_a_degree
    assert len(dense) == pytest.approx(4 * 900, rel=0.1)
    assert off_hills(dense).mean() < 1.3 * off_hills(tfpcd.upsample(terrain(30), 4)).mean()


def test_a_spacing_fills_sparse_parts_and_leaves_dense_ones_their_density():
    fine, coarse = (
        0.25 * grid(np.arange(-60, 0), np.arange(120), 0.3),
        2 * grid(np.arange(20), np.arange(16), 0.3),
    )
    dense = tfpcd.upsample(np.concatenate([fine, coarse]), spacing=0.5)

    def density(left, right):
        x, y, _ = dense.T
        return ((left < x) & (x < right) & (y > 5) & (y < 25)).sum() / (20 * (right - left))

    assert density(-12, -3) == pytest.approx(16, rel=0.1) and density(8, 32) == pytest.approx(4, rel=0.1)


def test_a_spacing_past_the_limits_is_refused_before_the_work():
    with pytest.raises(tfpcd.UserError, match="past the limits"):
        tfpcd.upsample(sphere(500), spacing=1e-6)


def test_max_gap_bounds_what_is_bridged():
    lines = grid(np.arange(100), 6 * np.arange(9))
    assert cloud_distances(tfpcd.upsample(lines, 4), lines).max() > 2.5
    assert cloud_distances(tfpcd.upsample(lines, 4, max_gap=2), lines).max() <= 1.001


@pytest.mark.parametrize("keep_input", [False, True])
def test_normals_are_the_surfaces(keep_input):
    dense = tfpcd.upsample(tfpcd.Cloud(sphere(300)), 8, normals=True, keep_input=keep_input)
    # A copy from the nearest measured point would be off by up to 7 degrees.
    assert np.sum(dense.attributes["normal"] * dense.points, 1).min() > np.cos(np.radians(3.5))


def test_colours_and_intensity_are_blended_and_labels_are_not():
    scan = grid(np.arange(20), np.arange(20), 0.2)
    steps = np.where(scan[:, 0] < 9.5, 0, 200).astype(np.uint8)
    attributes = {"color": np.tile(steps[:, None], 3), "intensity": steps, "label": steps}
    dense = tfpcd.upsample(tfpcd.Cloud(scan, attributes), 4).attributes
    assert set(dense["label"]) == {0, 200}
    assert len(set(dense["intensity"])) > 10 and dense["color"].dtype == np.uint8
    np.testing.assert_array_equal(dense["color"][:, 0], dense["intensity"])


def test_the_expected_error_follows_the_true_one():
    scan = sphere(3000)
    scan = np.where(scan[:, :1] > 0, with_noise(scan, 0.02), scan)
    dense = tfpcd.upsample(tfpcd.Cloud(scan), 2, expected_error=True)
    expected, noisy = dense.attributes["expected_error"], dense.points[:, 0] > 0.2
    assert expected[noisy].mean() > 3 * expected[dense.points[:, 0] < -0.2].mean()
    assert 0.5 < expected[noisy].mean() / off_sphere(dense.points[noisy]).mean() < 2


def test_an_array_cannot_take_normals():
    with pytest.raises(tfpcd.UserError, match="tfpcd.Cloud"):
        tfpcd.upsample(sphere(100), 2, normals=True)


def test_tiles_that_lend_each_other_a_margin_meet_without_a_seam():
    scan = terrain(40)
    halves = [scan[scan[:, 0] < 20], scan[scan[:, 0] >= 20]]
    made = [tfpcd.upsample(own, 4, margin=tfpcd.Cloud(other)) for own, other in (halves, halves[::-1])]
    assert [len(part) for part in made] == [4 * len(half) for half in halves]
    assert made[0][:, 0].max() < 21.5 and made[1][:, 0].min() > 18.5
    seam = grid(np.linspace(19, 21, 9), np.linspace(2, 37, 100))
    seam[:, 2] = hills(seam)
    assert cloud_distances(seam, np.concatenate(made)).max() < 0.7


def test_thick_noise_comes_out_as_one_even_sheet():
    noisy = with_noise(sphere(12_000), 0.07)
    dense = tfpcd.upsample(noisy, 2)
    assert off_sphere(dense).mean() < 0.15 * off_sphere(noisy).mean()
    assert np.quantile(nearest(dense, dense, 2)[0][:, 1], 0.01) > 0.5 * (4 * np.pi / len(dense)) ** 0.5
