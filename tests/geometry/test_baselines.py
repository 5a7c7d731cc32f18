import numpy as np
import pytest
from scipy.spatial.distance import cdist

from tfpcd import UserError
from tfpcd.geometry.baselines import farthest_points, midpoint_upsample


def test_farthest_points_equals_brute_force():
    points = np.random.default_rng(0).random((300, 3))
    chosen = [0]
    while len(chosen) < 120:
        chosen.append(cdist(points, points[chosen]).min(1).argmax())
    assert farthest_points(points, 120).tolist() == chosen


def test_midpoints_of_a_triangle():
    result = midpoint_upsample(2 * np.eye(3), 6)
    assert sorted(result.tolist()) == [[0, 0, 2], [0, 1, 1], [0, 2, 0], [1, 0, 1], [1, 1, 0], [2, 0, 0]]


@pytest.mark.parametrize("count", [1, 50, 100, 101, 400, 1777])
def test_any_count_of_distinct_points_on_the_plane(count):
    points = np.random.default_rng(0).random((100, 3)) * [1, 1, 0]
    result = midpoint_upsample(np.tile(points, (3, 1)), count)
    assert np.unique(result, axis=0).shape == (count, 3)
    assert not result[:, 2].any()


def test_one_point_is_too_few():
    with pytest.raises(UserError, match="2 distinct points"):
        midpoint_upsample(np.ones((5, 3)), 10)
