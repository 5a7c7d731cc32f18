import numpy as np
import pytest
from scipy.spatial.distance import cdist

from tfpcd import UserError
from tfpcd.geometry.neighbours import distinct, nearest


@pytest.mark.parametrize("k", [1, 7, 60])
@pytest.mark.parametrize("copies", [1, 3, 200])
@pytest.mark.parametrize("offset", [0, 5e6])
def test_equals_brute_force(k, copies, offset):
    rng = np.random.default_rng(0)
    points = rng.random((100, 3)) + offset
    reference = rng.permutation(np.concatenate([points[5:], np.repeat(points[:5], copies, 0)]))
    queries = np.concatenate([points[:10], rng.random((40, 3)) + offset])
    distances, indices = nearest(reference, queries, k)
    table = cdist(queries, reference)
    np.testing.assert_allclose(distances, np.sort(table)[:, :k], atol=1e-12)
    np.testing.assert_allclose(np.take_along_axis(table, indices, 1), distances, atol=1e-12)
    assert all(len(set(row)) == k for row in indices)


def test_half_a_million_copies_of_one_point():
    points = np.zeros((500_000, 3))
    points[-1] = 1
    distances, indices = nearest(points, points, 2)
    assert not distances[:-1].any()
    assert indices[-1, 0] == 499_999 and distances[-1, 1] == pytest.approx(3**0.5)


def test_no_queries():
    assert nearest(np.eye(3), np.empty((0, 3)), 2)[1].shape == (0, 2)


def test_distinct_keeps_first_appearances():
    rows, inverse = distinct(np.array([[2.0, 0, 0], [1, 0, 0], [2, -0.0, 0], [0, 0, 1], [1, 0, 0]]))
    assert (rows.tolist(), inverse.tolist()) == ([0, 1, 3], [0, 1, 0, 2, 1])


@pytest.mark.parametrize(
    ("queries", "k", "message"),
    [
        (np.eye(3), 4, "4 neighbours among 3"),
        (np.full((1, 3), np.nan), 1, "not finite"),
        (np.ones(3), 1, "shape"),
    ],
)
def test_bad_input(queries, k, message):
    with pytest.raises(UserError, match=message):
        nearest(np.eye(3), queries, k)
