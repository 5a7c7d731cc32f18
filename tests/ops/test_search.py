import numpy as np
import pytest
import tensorflow as tf

from tfpcd.ops.knn import k_nearest
from tfpcd.ops.nearest import fused_search, tiled_search


@pytest.mark.parametrize("search", [tiled_search, fused_search])
def test_nearest_matches_brute_force(search):
    rng = np.random.default_rng(0)
    queries, references = rng.random((35, 300, 3), np.float32), rng.random((35, 1100, 3), np.float32)
    expected = [np.square(q[:, None] - r).sum(-1).argmin(1) for q, r in zip(queries, references, strict=True)]
    np.testing.assert_array_equal(search(tf.constant(queries), tf.constant(references)), expected)


@pytest.mark.parametrize("k", [1, 20])
def test_k_nearest_matches_brute_force(k):
    spec = [tf.TensorSpec([None, 3], tf.float64)] * 2
    search = tf.function(lambda references, queries: k_nearest(references, queries, k), spec, autograph=False)
    rng = np.random.default_rng(0)
    for n, q in [(20, 1), (33, 129), (3001, 700)]:
        # Densities that differ a thousandfold, far from the origin.
        references, queries = (
            rng.normal(size=(m, 3)) * rng.choice([0.01, 1, 10], (m, 1)) + 5e6 for m in (n, q)
        )
        expected = np.square(queries[:, None] - references).sum(-1).argsort(1)[:, :k]
        np.testing.assert_array_equal(search(references, queries), expected)


def test_far_strays_do_not_blur_the_neighbours_of_the_others():
    points = np.random.default_rng(0).random((600, 3))
    points[:2] = [[-1e9, 0, 0], [1e9, 1e9, 0]]
    expected = np.square(points[:, None] - points).sum(-1).argsort(1)[:, :5]
    np.testing.assert_array_equal(k_nearest(tf.constant(points), tf.constant(points), 5)[2:], expected[2:])
