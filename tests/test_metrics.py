from itertools import permutations

import numpy as np
import pytest
import trimesh

from tfpcd import UserError, metrics
from tfpcd.geometry.cloud import Mesh


def along_x(*values):
    return np.outer(values, [1.0, 0, 0])


@pytest.mark.parametrize("offset", [0, 5e6])
def test_scores_worked_by_hand(offset):
    scores = metrics.compare_clouds(along_x(0, 3) + offset, along_x(0, 1, -4) + offset, radius=1)
    assert scores == pytest.approx(
        {
            "chamfer": 2 + 17 / 3,
            "hausdorff": 4,
            "hd": 20,
            "accuracy": 1 / 2,
            "coverage": 2 / 3,
            "f_score": 4 / 7,
        }
    )


def test_nothing_within_the_radius():
    assert metrics.compare_clouds(along_x(0), along_x(2), radius=1)["f_score"] == 0


def test_chamfer_and_hausdorff_are_those_of_tensorflow_graphics():
    chamfer = pytest.importorskip("tensorflow_graphics.nn.loss.chamfer_distance").evaluate
    directed = pytest.importorskip("tensorflow_graphics.nn.loss.hausdorff_distance").evaluate
    a, b = np.split(np.random.default_rng(0).normal(size=(300, 3)), [120])
    scores = metrics.compare_clouds(a, b, radius=0.1)
    assert scores["chamfer"] == pytest.approx(float(chamfer(a, b)))
    assert scores["hausdorff"] == pytest.approx(max(float(directed(a, b)), float(directed(b, a))))


def test_earth_movers_is_the_best_of_all_matchings():
    a, b = np.random.default_rng(0).random((2, 6, 3))
    best = min(np.linalg.norm(a - b[list(order)], axis=1).mean() for order in permutations(range(6)))
    assert metrics.earth_movers(a, b) == pytest.approx(best)


@pytest.mark.parametrize(("sizes", "message"), [((3, 4), "one size"), ((8193, 8193), "at most 8,192")])
def test_earth_movers_limits(sizes, message):
    with pytest.raises(UserError, match=message):
        metrics.earth_movers(*(np.zeros((size, 3)) for size in sizes))


@pytest.mark.parametrize("offset", [0, 5e6])
@pytest.mark.parametrize("count", [1, 3, 500])
def test_distance_to_a_box(offset, count):
    box = trimesh.creation.box([2, 2, 2])
    faces = np.concatenate([box.faces, [[0, 0, 0], [0, 1, 1]]])
    points = np.random.default_rng(0).uniform(-2, 2, (count, 3))
    beyond = np.abs(points) - 1
    expected = np.linalg.norm(beyond.clip(0), axis=1) - beyond.max(1).clip(None, 0)
    distances = metrics.surface_distances(points + offset, Mesh(box.vertices + offset, faces))
    np.testing.assert_allclose(distances, expected, rtol=0, atol=1e-8)


def test_distance_to_one_triangle():
    mesh = Mesh(along_x(0, 1, 0) + [[0, 0, 0], [0, 0, 0], [0, 1, 0]], np.array([[0, 1, 2]]))
    assert metrics.surface_distances(np.array([[0.2, 0.2, 3], [3, 0, 0]]), mesh) == pytest.approx([3, 2])


def test_the_floor_predicts_a_second_sample_and_ignores_repeats():
    a, b = np.random.default_rng(0).random((2, 5000, 3)) * [1, 1, 0]
    assert metrics.resampling_floor(a) == pytest.approx(metrics.compare_clouds(a, b, 1)["chamfer"], rel=0.06)
    assert metrics.resampling_floor(along_x(0, 0, 1, 3, 3)) == pytest.approx(4)


@pytest.mark.parametrize(
    ("truth", "radius", "message"),
    [
        (np.empty((0, 3)), 1, "truth must have"),
        (along_x(np.nan), 1, "truth holds"),
        (along_x(1), 0, "radius"),
    ],
)
def test_bad_input(truth, radius, message):
    with pytest.raises(UserError, match=message):
        metrics.compare_clouds(along_x(0), truth, radius)
