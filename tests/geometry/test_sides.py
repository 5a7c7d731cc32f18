import numpy as np
import pytest
import trimesh

from tfpcd.geometry.cloud import Mesh
from tfpcd.geometry.sides import signed_distances


def spiky_ball():
    """It has sharp edges and saddles, where one face's normal gives the wrong side."""
    ball = trimesh.creation.icosphere(1)
    radii = np.random.default_rng(0).uniform(0.15, 1.5, (len(ball.vertices), 1))
    return Mesh(ball.vertices * radii, ball.faces)


def is_inside(mesh, points):
    """By the solid angle that the mesh fills around each point."""
    a, b, c = (mesh.vertices[mesh.faces] - points[:, None, None]).transpose(2, 0, 1, 3)
    a, b, c = (corner / np.linalg.norm(corner, axis=-1, keepdims=True) for corner in (a, b, c))
    halves = np.arctan2(np.vecdot(a, np.cross(b, c)), 1 + np.vecdot(a, b) + np.vecdot(b, c) + np.vecdot(c, a))
    return halves.sum(1) > np.pi


def as_soup(mesh):
    return Mesh(mesh.vertices[mesh.faces].reshape(-1, 3), np.arange(mesh.faces.size).reshape(-1, 3))


def turned(mesh, share):
    chosen = np.random.default_rng(1).random((len(mesh.faces), 1)) < share
    return Mesh(mesh.vertices, np.where(chosen, mesh.faces[:, ::-1], mesh.faces))


@pytest.mark.parametrize("offset", [0, 5e6])
@pytest.mark.parametrize("share_turned", [0, 0.4, 1])
def test_the_inside_is_negative_however_the_faces_are_stored(share_turned, offset):
    mesh, points = spiky_ball(), np.random.default_rng(0).normal(0, 0.7, (3000, 3))
    stored = as_soup(turned(Mesh(mesh.vertices + offset, mesh.faces), share_turned))
    np.testing.assert_array_equal(signed_distances(points + offset, stored) < 0, is_inside(mesh, points))


def test_a_cavity_is_outside():
    outer, inner = trimesh.creation.box([4, 4, 4]), trimesh.creation.box([2, 2, 2])
    hollow = trimesh.util.concatenate([outer, trimesh.Trimesh(inner.vertices, inner.faces[:, ::-1])])
    points = np.outer([0.9, 1.2, 1.9, 2.5], [1, 0, 0])
    distances = signed_distances(points, Mesh(hollow.vertices, hollow.faces))
    np.testing.assert_allclose(distances, [0.1, -0.2, -0.1, 0.5])


def test_an_open_mesh_keeps_the_side_that_it_faces():
    square = Mesh([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], np.array([[0, 1, 2], [0, 2, 3]]))
    points = np.array([[0.5, 0.5, 2], [0.2, 0.7, -1], [4, 0.5, -4]])
    np.testing.assert_allclose(signed_distances(points, square), [2, -1, -5])
    np.testing.assert_allclose(signed_distances(points, turned(square, 1)), [-2, 1, 5])
