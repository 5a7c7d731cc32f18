"""What the shipped upsampler promises with default settings. Distances are in spacings of the input."""

import numpy as np
import pytest
from plain_scans import grid, off_sphere, random_sphere, sphere
from scipy.spatial.transform import Rotation

import tfpcd
from tfpcd.geometry.neighbours import nearest
from tfpcd.metrics import cloud_distances, compare_clouds
from tfpcd.surface import tiles


@pytest.mark.parametrize("count", [777, 778, 1500, 10_001, 60_000])
def test_gives_any_count_evenly_on_the_surface(count):
    dense = tfpcd.upsample(sphere(777), num_points=count)
    spacing = (4 * np.pi / count) ** 0.5
    assert dense.shape == (count, 3) and dense.dtype == np.float64
    assert off_sphere(dense).mean() < 1e-3
    assert cloud_distances(sphere(20_000), dense).max() < 1.15 * spacing
    assert np.quantile(nearest(dense, dense, 2)[0][:, 1], 0.01) > 0.6 * spacing


def test_ratio_one_evens_and_denoises():
    rng = np.random.default_rng(0)
    clean = sphere(40_000)[rng.choice(40_000, 2000, replace=False)]
    noisy = clean + rng.normal(0, 0.015, clean.shape)
    even = tfpcd.upsample(noisy, ratio=1)
    assert off_sphere(even).mean() < 0.45 * off_sphere(noisy).mean()
    assert cloud_distances(sphere(9000), even).max() < 0.7 * cloud_distances(sphere(9000), clean).max()


def test_the_seed_decides_the_points():
    first, again, other = (tfpcd.upsample(sphere(300), ratio=3, seed=seed) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert not np.allclose(first, other)


@pytest.mark.parametrize(("scale", "shift"), [(1e-6, 0), (1e9, 0), (0.05, 5e6)])
def test_quality_does_not_depend_on_the_frame(scale, shift):
    turn, truth = Rotation.from_euler("xyz", [1, 2, 3]).as_matrix(), sphere(9000) * [1, 0.6, 0.4]
    scan = sphere(1000) * [1, 0.6, 0.4]
    moved = (tfpcd.upsample(scan @ turn * scale + shift, ratio=4) - shift) / scale @ turn.T
    plain = compare_clouds(tfpcd.upsample(scan, ratio=4), truth, 1)["chamfer"]
    assert compare_clouds(moved, truth, 1)["chamfer"] == pytest.approx(plain, rel=0.04)


def test_repeated_points_change_nothing():
    scan = sphere(500)
    repeated = np.concatenate([scan, scan[::2], np.tile(scan[7], (1000, 1))])
    np.testing.assert_array_equal(
        tfpcd.upsample(repeated, num_points=4000), tfpcd.upsample(scan, num_points=4000)
    )


def test_keep_input_keeps_and_marks():
    scan = np.concatenate([sphere(600), sphere(600)[:5], [[9, 9, 9]]]) + 5e6
    dense = tfpcd.upsample(tfpcd.Cloud(scan), ratio=4, keep_input=True)
    np.testing.assert_array_equal(dense.points[: len(scan)], scan)
    np.testing.assert_array_equal(dense.attributes["synthetic"], np.arange(4 * len(scan)) >= len(scan))
    assert np.quantile(cloud_distances(dense.points[len(scan) :], scan), 0.01) > 0.5 * (np.pi / 600) ** 0.5
    np.testing.assert_array_equal(tfpcd.upsample(scan, ratio=1, keep_input=True), scan)


def test_labels_carry_over_unmixed():
    scan = sphere(800)
    labels = np.where(scan[:, 0] > 0, 2, 40).astype(np.uint8)
    dense = tfpcd.upsample(tfpcd.Cloud(scan, {"classification": labels, "normal": scan}), ratio=4)
    clear = np.abs(dense.points[:, 0]) > 0.12
    assert set(dense.attributes["classification"]) == {2, 40}
    np.testing.assert_array_equal(
        dense.attributes["classification"][clear], np.where(dense.points[clear, 0] > 0, 2, 40)
    )
    assert np.sum(dense.attributes["normal"] * dense.points, 1).min() > 0.98


@pytest.mark.parametrize("ratio", [1, 4])
@pytest.mark.parametrize("size", [2, 3, 5, 12, 30, 100])
def test_a_far_cluster_stays(size, ratio):
    cluster = np.random.default_rng(size).normal(0, 0.03, (size, 3)) * [1, 1, 0.1] + 50
    dense = tfpcd.upsample(np.concatenate([sphere(900), cluster]), ratio=ratio)
    far = dense[:, 0] > 2
    assert far.sum() >= size and np.abs(dense[far] - 50).max() < 0.2
    assert off_sphere(dense[~far]).max() < 0.02


@pytest.mark.parametrize("distance", [0.4, 1, 5, 1e7, 3.4e38])
def test_stray_points_come_out_as_they_went_in(distance):
    strays = sphere(8, 1 + distance)
    dense = tfpcd.upsample(np.concatenate([strays, sphere(1500)]), ratio=4)
    away = dense[off_sphere(dense) > 0.1]
    np.testing.assert_array_equal(np.unique(away, axis=0), np.unique(strays, axis=0))
    assert len(away) == len(strays) and np.median(off_sphere(dense)) < 1e-3


@pytest.mark.parametrize("jitter", [0, 0.3])
def test_a_hundredfold_step_in_density_leaves_no_holes(jitter):
    scan = np.concatenate(
        [grid(np.arange(-40, 0), np.arange(101), jitter), 10 * grid(np.arange(12), np.arange(11), jitter)]
    )
    dense = tfpcd.upsample(scan, ratio=4)
    assert cloud_distances(grid(np.arange(-38, 105), np.arange(5, 96)), dense).max() < 7
    assert cloud_distances(grid(np.arange(-38, -2), np.arange(5, 96)), dense).max() < 0.7


@pytest.mark.parametrize("gap", [2, 4, 7, 12, 20])
def test_scan_lines_are_filled_between(gap):
    def bend(points):
        return points + [0, 0, 8] * np.sin(points[:, :1] / 30 + points[:, 1:2] / 50)

    dense = tfpcd.upsample(bend(grid(np.arange(160), gap * np.arange(9))), ratio=4)
    between = bend(grid(np.arange(10, 150), np.linspace(0, 8 * gap, 100)))
    assert cloud_distances(between, dense).max() < 1.3 * (gap / 4) ** 0.5
    assert np.abs(dense[:, 2] - bend(dense * [1, 1, 0])[:, 2]).mean() < 0.03 * gap


@pytest.mark.parametrize("jitter", [0, 0.3])
def test_close_walls_stay_apart(jitter):
    wall = grid(np.arange(30), np.arange(30), jitter)
    dense = tfpcd.upsample(np.concatenate([wall, wall + [0.5, 0.3, 2]]), ratio=4)
    assert (np.abs(dense[:, 2] - 1) < 0.6).mean() < 0.002


@pytest.mark.parametrize("ratio", [1, 4, 16])
@pytest.mark.parametrize("jitter", [0, 0.3])
def test_flat_stays_flat_and_borders_and_holes_stay(ratio, jitter):
    plate = grid(np.arange(-20, 21), np.arange(-20, 21), jitter)
    turn = Rotation.from_euler("xyz", [3, 2, 1]).as_matrix()
    dense = tfpcd.upsample(plate[np.linalg.norm(plate, axis=1) >= 7.5] @ turn, ratio=ratio) @ turn.T
    assert np.abs(dense[:, 2]).max() < 1e-3
    assert 19.3 < np.abs(dense).max() < 21 + jitter and np.linalg.norm(dense, axis=1).min() > 6.5


@pytest.mark.parametrize("pitch", [0, 0.3])
@pytest.mark.parametrize("radius", [8, 20, 60])
def test_a_curved_wire_stays_a_wire(radius, pitch):
    def wire(step):
        along = np.arange(0, 5.5 * radius - 0.99, step)
        return np.stack([radius * np.cos(along / radius), radius * np.sin(along / radius), pitch * along], 1)

    dense = tfpcd.upsample(wire(1.0), ratio=4)
    assert cloud_distances(dense, wire(0.05)).max() < 0.8 and cloud_distances(wire(0.05), dense).max() < 0.8


def test_a_line_stays_a_line():
    direction = np.array([1, 2, 2]) / 3
    dense = tfpcd.upsample(np.arange(200)[:, None] * direction, ratio=4)
    along = dense @ direction
    assert np.abs(dense - along[:, None] * direction).max() < 0.01
    assert along.min() > -1 and along.max() < 200 and np.diff(np.sort(along)).max() < 1.5


@pytest.mark.parametrize("keep_input", [False, True])
def test_tiles_leave_no_seams(monkeypatch, keep_input):
    scan, truth = sphere(5000), sphere(30_011)
    whole = compare_clouds(tfpcd.upsample(scan, num_points=20_003, keep_input=keep_input), truth, 1)
    monkeypatch.setattr(tiles, "MOST_CELLS", 1000)
    dense = tfpcd.upsample(scan, num_points=20_003, keep_input=keep_input)
    tiled = compare_clouds(dense, truth, 1)
    assert len(dense) == 20_003
    assert tiled["chamfer"] < 1.03 * whole["chamfer"] and tiled["hausdorff"] < 1.5 * whole["hausdorff"]


@pytest.mark.parametrize(
    ("scan", "asked", "cause"),
    [
        (sphere(19), {"ratio": 4}, "too few points"),
        (np.ones((500, 3)), {"ratio": 4}, "1 distinct"),
        (np.zeros((0, 3)), {"ratio": 4}, "too few points"),
        (sphere(50) * [1, 1, np.nan], {"ratio": 4}, "not finite"),
        (sphere(50), {"ratio": 0.5}, "ratio must be"),
        (sphere(50), {"ratio": np.nan}, "ratio must be"),
        (sphere(50), {"num_points": 49}, "fewer than"),
        (sphere(50), {"num_points": 10**12}, "num_points must be"),
        (sphere(50), {"num_points": 10**6}, "past the limits"),
        (sphere(50), {"num_points": 100, "ratio": 2}, "either"),
        (sphere(50), {}, "either"),
        (sphere(50)[:, :2], {"ratio": 2}, "shape"),
    ],
)
def test_impossible_requests_name_their_cause(scan, asked, cause):
    with pytest.raises(tfpcd.UserError, match=cause):
        tfpcd.upsample(scan, **asked)


def test_an_invalid_row_at_the_origin_spoils_nothing():
    dense = tfpcd.upsample(np.concatenate([sphere(1000, 0.02) + 5e6, [[0, 0, 0]]]), ratio=4)
    ball = (dense[dense[:, 0] > 1] - 5e6) / 0.02
    assert len(ball) == len(dense) - 1
    assert cloud_distances(sphere(9000), ball).max() < 1.15 * (4 * np.pi / 4000) ** 0.5


def test_a_haze_of_strays_makes_no_surface():
    strays = np.random.default_rng(0).uniform([0, 0, 10], [40, 40, 40], (30, 3))
    dense = tfpcd.upsample(np.concatenate([grid(np.arange(40), np.arange(40), 0.3), strays]), ratio=4)
    above = dense[dense[:, 2] > 1]
    assert len(above) == len(strays) and cloud_distances(strays, above).max() == 0


def test_small_patches_are_not_bridged():
    patch = grid(np.arange(5), np.arange(3), 0.2)
    scan = np.concatenate([patch, patch + [40, 0, 0]])
    assert cloud_distances(tfpcd.upsample(scan, ratio=8), scan).max() < 1.5


@pytest.mark.parametrize("copies", [2, 5, 15])
def test_nearly_repeated_points_do_no_harm(copies):
    scan = np.tile(sphere(500), (copies, 1))
    dense = tfpcd.upsample(scan + np.random.default_rng(0).normal(0, 1e-4, scan.shape), num_points=8000)
    assert cloud_distances(sphere(9000), dense).max() < 1.15 * (4 * np.pi / 8000) ** 0.5


@pytest.mark.parametrize(("count", "gap", "noise"), [(8, 20, [0, 0, 0.8]), (30, 12, 0.2), (14, 15, 0.05)])
def test_noisy_scan_lines_are_filled_between(count, gap, noise):
    lines = grid(np.arange(200), gap * np.arange(count))
    dense = tfpcd.upsample(lines + np.random.default_rng(0).normal(0, noise, lines.shape), ratio=4)
    between = grid(np.arange(10, 190), np.arange(gap * (count - 1)))
    assert np.quantile(cloud_distances(between, dense), 0.99) < 0.15 * gap


def test_generated_points_stay_marked_through_a_second_pass():
    twice = tfpcd.upsample(tfpcd.upsample(tfpcd.Cloud(sphere(100)), 2), 16, keep_input=True)
    assert len(twice) == 3200 and twice.attributes["synthetic"].all()


def test_power_lines_above_the_ground_stay_lines():
    rng = np.random.default_rng(0)
    ground = np.column_stack([rng.uniform(0, [60, 30], (4000, 2)), rng.normal(0, 0.04, 4000)])

    def wires(along):
        return np.concatenate(
            [np.stack([along, 0 * along + y, 18 + 0.002 * (along - 30) ** 2], 1) for y in (11, 14, 17)]
        )

    measured = wires(np.arange(0, 60, 0.45))
    dense = tfpcd.upsample(np.concatenate([ground, measured + rng.normal(0, 0.03, measured.shape)]), ratio=4)
    aloft = dense[dense[:, 2] > 5]
    assert len(aloft) > 3 * len(measured)
    assert (cloud_distances(aloft, wires(np.arange(0, 60, 0.02))) < 0.15).mean() >= 0.98


@pytest.mark.parametrize("each", [6, 12, 30])
def test_nothing_lands_between_small_objects(each):
    places = 4 * grid(np.arange(5), np.arange(5))
    blobs = np.random.default_rng(each).normal(size=(len(places), each, 3))
    scan = places[:, None] + 0.1 * blobs / np.linalg.norm(blobs, axis=2, keepdims=True)
    assert cloud_distances(tfpcd.upsample(scan.reshape(-1, 3), ratio=4), places).max() < 0.25


@pytest.mark.parametrize("seed", [6, 9])  # Each of these two leaves a wide gap by chance.
def test_chance_clumps_and_gaps_even_out_at_a_high_ratio(seed):
    scan = np.random.default_rng(seed).normal(size=(2048, 3))
    scan /= np.linalg.norm(scan, axis=1, keepdims=True)
    clump = scan[0] + np.random.default_rng(1).normal(0, 0.004, (6, 3))
    dense = tfpcd.upsample(np.concatenate([scan, clump / np.linalg.norm(clump, axis=1)[:, None]]), ratio=100)
    spacing = (4 * np.pi / len(dense)) ** 0.5
    assert cloud_distances(sphere(100_000), dense).max() < 2 * spacing
    density = nearest(dense, dense, 9)[0][:, -1] ** -2
    assert density.max() < 3 * np.median(density)


def test_a_crown_of_leaves_stays_a_volume():
    rng = np.random.default_rng(0)
    leaves = random_sphere(4000) * rng.random((4000, 1)) ** (1 / 3) * [4, 4, 6]
    assert np.quantile(cloud_distances(leaves, tfpcd.upsample(leaves, ratio=4)), 0.99) < 0.7
