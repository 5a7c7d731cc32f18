import numpy as np
import pytest

from tfpcd import UserError
from tfpcd.geometry.normals import estimate_normals


def test_a_far_sphere_with_repeats_points_outward():
    directions = np.random.default_rng(0).normal(size=(2000, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    directions = np.concatenate([directions, np.repeat(directions[:3], 50, 0)])
    assert (estimate_normals(directions + 5e6) * directions).sum(1).min() > 0.98


def test_a_tilted_plane_has_one_sign():
    points = np.random.default_rng(0).random((500, 2)) @ [[1, 0, 0], [0, 0.8, 0.6]]
    normals = estimate_normals(points.astype(np.float32))
    np.testing.assert_allclose(normals, np.tile([0, -0.6, 0.8], (500, 1)), atol=1e-4)


def test_a_line_gets_unit_normals_across_it():
    normals = estimate_normals(np.outer(np.arange(5.0), [1, 0, 0]))
    np.testing.assert_allclose(np.linalg.norm(normals[:, 1:], axis=1), 1)


def test_too_few_points():
    with pytest.raises(UserError, match="3 distinct points"):
        estimate_normals(np.zeros((9, 3)))
