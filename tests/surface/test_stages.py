"""Each stage of the surface model alone, on the case that each of its thresholds serves."""

import numpy as np
import pytest
import tensorflow as tf
from plain_scans import grid, lidar_frame, off_yard, random_sphere, sphere, with_noise

from tfpcd.geometry.neighbours import nearest
from tfpcd.ops.eigen import principal_axes
from tfpcd.surface import tiles
from tfpcd.surface.backends import IN_GRAPH, IN_PYTHON
from tfpcd.surface.beams import find_beams
from tfpcd.surface.bridges import bridge
from tfpcd.surface.budget import even_out, whole_counts
from tfpcd.surface.clumps import one_of_each_clump
from tfpcd.surface.gauge import Verdicts, _capped, judge
from tfpcd.surface.neighbourhoods import link, neighbourhoods
from tfpcd.surface.options import NEIGHBOURS
from tfpcd.surface.rings import find_rings, surrounds
from tfpcd.surface.spreading import SPRINGS, push_apart
from tfpcd.surface.support import SMALLEST_POOL, choose_support
from tfpcd.surface.task import shipped_model
from tfpcd.surface.usable import usable_points

search = IN_PYTHON.search


def support_of(points, size=1.0, wire=False):
    verdicts = Verdicts(*(tf.fill([len(points)], value) for value in (size, wire, 0.0)))
    return choose_support(tf.constant(points), verdicts, search)


def neighbours_kept(points, max_gap=np.inf, wire=False):
    indices = link(support_of(points, wire=wire)[0], tf.constant(max_gap), search).numpy()
    return np.array([len(set(row)) for row in indices])


def in_rings(points, known=False):
    points = tf.constant(points)
    return bool(
        surrounds(points, tf.zeros(3, tf.float64)) & find_rings(points, tf.constant(known), search).found
    )


def test_principal_axes_diagonalise_any_covariance_in_order():
    roots = np.random.default_rng(0).normal(size=(200, 3, 3))
    roots[:50, :, 0] = roots[:25, :, 1] = roots[:5] = 0
    covariances = np.float32([*(roots @ roots.swapaxes(1, 2)), np.eye(3), np.diag([1, 2, 2])])
    axes = principal_axes(tf.constant(covariances)).numpy()
    values = np.linalg.eigvalsh(covariances)[:, ::-1]
    np.testing.assert_allclose(axes.swapaxes(1, 2) @ axes, np.tile(np.eye(3), (202, 1, 1)), atol=1e-5)
    np.testing.assert_allclose(
        axes.swapaxes(1, 2) @ covariances @ axes, values[:, None] * np.eye(3), atol=1e-3
    )


@pytest.mark.parametrize("backend", [IN_PYTHON, IN_GRAPH])
def test_usable_points_are_distinct_and_leave_no_data_values_out(backend):
    points = np.concatenate([sphere(30) + 5e6, sphere(30)[:2] + 5e6, [[3.4e38, 0, 0]]])
    usable = usable_points(tf.constant(points), backend)
    np.testing.assert_array_equal(usable.places, [*range(30), 0, 1, -1])
    np.testing.assert_array_equal(usable.left_out, [32])
    np.testing.assert_allclose(usable.frame.back(usable.points), points[:30], atol=1e-8, rtol=0)


def test_rings_are_found_in_frames_alone():
    frame = lidar_frame(16, 400)
    assert in_rings(with_noise(frame, 1e-4))
    assert not in_rings(frame + [0, 0, 300])  # The view is too narrow.
    assert not in_rings(random_sphere(3000) * [1, 2, 3])
    assert not in_rings(
        grid(np.arange(-30, 30), np.arange(-30, 30)) + [0, 0, 40], known=True
    )  # A depth camera.
    # The vertices of a turned shape lie on rings too, but at one range each. A known sensor decides.
    turned = frame / np.linalg.norm(frame[:, :2], axis=1, keepdims=True)
    assert not in_rings(turned) and in_rings(turned, known=True)


def test_beams_find_the_next_ring_and_bridges_span_only_what_is_joined():
    frame, step = tf.constant(lidar_frame(16, 400), tf.float32), tf.constant(2 * np.pi / 400)
    beams = find_beams(frame, step, search)
    np.testing.assert_array_equal(beams.above[:-400], np.arange(400, 6400))
    joined = off_yard((frame + tf.gather(frame, beams.above)).numpy() / 2) < 0.05
    added = bridge(frame, beams, tf.constant(joined), tf.constant(np.inf)).points.numpy()
    assert len(added) > 3000 and (off_yard(added) > 0.3).mean() < 0.005
    assert not len(bridge(frame, beams, tf.constant(joined), tf.constant(0.01)).points)


def test_clumps_give_one_point_each_but_small_objects_stay_whole():
    assert len(one_of_each_clump(tf.constant(with_noise(np.tile(sphere(100), (3, 1)), 1e-5)), search)) == 100
    objects = (sphere(100)[:, None] + sphere(6, 0.01)).reshape(-1, 3)
    assert len(one_of_each_clump(tf.constant(objects), search)) == 600


def test_the_gauge_tells_foliage_from_noise():
    def verdicts(points):
        return judge(shipped_model().network.gauge, tf.constant(points), tf.constant(np.nan), search)

    leaves = verdicts(random_sphere(4000) * np.random.default_rng(0).random((4000, 1)) ** (1 / 3))
    noisy = verdicts(with_noise(sphere(4000), 0.05))
    assert np.median(leaves.foliage) > 0.7 and np.median(leaves.size) < SMALLEST_POOL
    assert np.max(noisy.foliage) < 0.1 and np.min(noisy.size) > 3


def test_a_pool_is_capped_by_its_surroundings_unless_all_probes_nearby_want_it():
    places = grid(np.arange(50), np.arange(50), 0.3)
    is_thick = np.linalg.norm(places - [25, 25, 0], axis=1) < 10
    log_size = np.log(np.where(is_thick, 20, 4), dtype=np.float32)
    doubted, sure = (
        np.exp(_capped(tf.constant(log_size), tf.constant(lowest), tf.constant(places), search))
        for lowest in (np.full_like(log_size, 1), log_size)
    )
    assert doubted.max() < 5
    np.testing.assert_allclose(sure, np.exp(log_size), rtol=1e-5)


def test_pools_are_columns_through_the_noise():
    scan = grid(np.arange(90), np.arange(90), 0.5)
    scan[:, 2] = np.random.default_rng(0).normal(0, 2, len(scan))
    support, pools = support_of(np.concatenate([scan, [[45, 45, 60]]]), 25.0)
    counts = support.counts.numpy()
    assert np.median(counts) == pytest.approx(25, rel=0.2) and counts[pools[-1]] == 1
    assert np.std(support.points.numpy()[counts > 1, 2]) < 0.7
    np.testing.assert_array_equal(np.bincount(pools), counts)


def test_pools_keep_the_sides_of_a_noisy_wall_apart():
    side = grid(np.arange(70), np.arange(70), 0.5)
    wall = with_noise(np.concatenate([side, side + [0, 0, 5]]), 1.0)
    heights = support_of(wall, 7.0)[0].points.numpy()[:, 2]
    assert (np.abs(heights - 2.5) < 1.25).mean() < 0.1


def test_points_that_need_no_pooling_stand_alone():
    for support, _ in (
        support_of(sphere(200), 0.99 * SMALLEST_POOL),
        support_of(sphere(200), 5.0, wire=True),
    ):
        np.testing.assert_array_equal(support.points, sphere(200))


def test_links_end_at_another_thing_at_a_gap_and_early_on_a_wire():
    assert (neighbours_kept(random_sphere(2000)) == NEIGHBOURS).all()
    assert (neighbours_kept(np.concatenate([sphere(8, 0.1) + [4 * x, 0, 0] for x in range(4)])) == 8).all()
    clump = with_noise(np.full((7, 3), [4.5, 4.5, 0]), 0.02)
    assert (neighbours_kept(np.concatenate([grid(np.arange(10), np.arange(10)), clump])) == NEIGHBOURS).all()
    assert neighbours_kept(grid(np.arange(9), np.arange(9)), max_gap=1.5).max() == 9
    assert (neighbours_kept(grid(np.arange(40), [0]), wire=True) == 7).all()


def test_neighbourhoods_know_the_plane_the_spacing_and_a_stray():
    support, _ = support_of(np.concatenate([3 * grid(np.arange(15), np.arange(15), 0.2), [[20, 20, 90]]]))
    hoods = neighbourhoods(support, link(support, tf.constant(np.inf), search))
    np.testing.assert_array_equal(np.flatnonzero(hoods.loose), [225])
    np.testing.assert_allclose(np.abs(hoods.axes[:-1, 2, 2]), 1, atol=1e-4)
    assert np.median(hoods.scale) == pytest.approx(3, rel=0.1)


def test_mass_evens_out_by_area_and_none_is_lost():
    points = sphere(500)
    mass = np.random.default_rng(0).exponential(1, 500).astype(np.float32)
    evened = even_out(tf.constant(mass), tf.ones(500), search(points, points, NEIGHBOURS)).numpy()
    assert evened.sum() == pytest.approx(mass.sum(), rel=1e-5) and evened.std() < 0.2 * mass.std()


def test_whole_counts_give_the_core_its_count_exactly():
    shares, core = np.random.default_rng(0).uniform(1, 3, 300), np.arange(300) % 3 > 0
    counts = whole_counts(tf.constant(shares), tf.constant(core), tf.constant(1001)).numpy()
    assert counts[core].sum() == 1001 and np.abs(counts - shares * 1001 / shares[core].sum()).max() < 1


def test_springs_spread_points_along_the_surface():
    points = grid(np.arange(20), np.arange(20), 0.5)
    near, up = search(points, points, SPRINGS + 1)[:, 1:], tf.tile([[0.0, 0, 1]], [400, 1])
    no_pins = tf.zeros([0, 3], tf.float64)
    spread = push_apart(tf.constant(points), no_pins, near, tf.ones(400), up, tf.constant(8)).numpy()
    assert nearest(spread, spread, 2)[0][:, 1].mean() > 1.25 * nearest(points, points, 2)[0][:, 1].mean()
    assert not spread[:, 2].any()


def test_each_point_is_in_one_tiles_core_with_its_neighbours_around_it():
    points = random_sphere(6000)
    near, cut = nearest(points, points, NEIGHBOURS)[1], list(tiles.cut(points, 1000, with_margin=True))
    np.testing.assert_array_equal(
        np.sort(np.concatenate([rows[core] for rows, core in cut])), np.arange(6000)
    )
    assert len(cut) == 6 and all(np.isin(near[rows[core]], rows).all() for rows, core in cut)
