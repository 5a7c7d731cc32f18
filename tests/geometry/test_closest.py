import numpy as np
import pytest
import trimesh

from tfpcd import UserError
from tfpcd.geometry.closest import closest_on_mesh
from tfpcd.geometry.cloud import Mesh


def distances_to_every_face(mesh, points):
    corners = mesh.vertices[mesh.faces]
    repeated = np.repeat(points, len(corners), axis=0)
    closest = trimesh.triangles.closest_point(np.tile(corners, (len(points), 1, 1)), repeated)
    return np.linalg.norm(closest - repeated, axis=1).reshape(len(points), -1)


@pytest.mark.parametrize("count", [1, 2, 5, 300])
def test_matches_a_search_of_every_face(count):
    rng = np.random.default_rng(count)
    corners = rng.normal(size=(count, 1, 3)) + rng.normal(size=(count, 3, 3)) * rng.random((count, 3, 1)) ** 2
    mesh = Mesh(corners.reshape(-1, 3), np.arange(3 * count).reshape(-1, 3))
    points = rng.normal(size=(200, 3)) * rng.choice([1, 30], (200, 1))
    closest, faces = closest_on_mesh(mesh, points)
    distances = distances_to_every_face(mesh, points)
    np.testing.assert_allclose(np.linalg.norm(closest - points, axis=1), distances.min(1), atol=1e-12)
    np.testing.assert_allclose(distances_to_every_face(mesh, closest)[np.arange(200), faces], 0, atol=1e-9)


@pytest.mark.parametrize("offset", [0, 5e6])
def test_many_points_around_a_box(offset):
    box = trimesh.creation.box([2, 2, 2]).subdivide().subdivide()
    points = np.random.default_rng(0).uniform(-3, 3, (12_000, 3))
    points = points[np.abs(points).max(1) > 1]
    closest = closest_on_mesh(Mesh(box.vertices + offset, box.faces), points + offset).points
    np.testing.assert_allclose(closest - offset, points.clip(-1, 1), rtol=0, atol=1e-8)


def test_points_that_are_nearly_as_close_to_every_face():
    ball = trimesh.creation.icosphere(3)
    points = np.random.default_rng(0).normal(0, 1e-3, (50, 3))
    closest = closest_on_mesh(Mesh(ball.vertices, ball.faces), points).points
    expected = distances_to_every_face(ball, points).min(1)
    np.testing.assert_allclose(np.linalg.norm(closest - points, axis=1), expected)


def test_faces_without_area_count_as_lines_and_points():
    vertices = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [5, 0, 0], [6, 0, 0], [7, 0, 0], [0, 0, 9]]
    mesh = Mesh(vertices, np.array([[0, 1, 2], [3, 4, 5], [6, 6, 6]]))
    closest, faces = closest_on_mesh(mesh, [[6.5, 1, 1], [8, 0, 0], [1, 1, 8]])
    np.testing.assert_allclose(closest, [[6.5, 0, 0], [7, 0, 0], [0, 0, 9]])
    assert faces.tolist() == [1, 1, 2]


def test_bad_input():
    with pytest.raises(UserError, match="finite"):
        closest_on_mesh(Mesh(np.eye(3), np.array([[0, 1, 2]])), [[0, np.nan, 0]])
    with pytest.raises(UserError, match="no surface area"):
        closest_on_mesh(Mesh(np.eye(3), np.empty((0, 3), int)), [[0, 0, 0]])
