import numpy as np
import pytest
import trimesh

from tfpcd.geometry.cloud import Mesh
from tfpcd.geometry.curvature import estimate_curvature
from tfpcd.geometry.sampling import face_normals, sample_surface


def curvature_of(shape, messy=False, own_normals=True):
    mesh = Mesh(np.array(shape.vertices), np.array(shape.faces))
    if messy:  # As in ModelNet: every face twice, wound both ways, sharing no vertex, and some with no area.
        corners = np.concatenate([mesh.faces, mesh.faces[:, ::-1], mesh.faces[:, [0, 0, 1]]])
        mesh = Mesh(mesh.vertices[corners.ravel()], np.arange(corners.size).reshape(-1, 3))
    points, faces = sample_surface(mesh, 4096, np.random.default_rng(0))
    return points, estimate_curvature(points, face_normals(mesh, faces) if own_normals else None)


@pytest.mark.parametrize("options", [{}, {"messy": True}, {"own_normals": False}])
class TestKnownValues:
    @pytest.mark.parametrize("radius", [0.5, 4])
    def test_sphere(self, radius, options):
        _, curvature = curvature_of(trimesh.creation.icosphere(5, radius), **options)
        assert np.median(curvature) == pytest.approx(1 / radius, rel=0.08)

    def test_cylinder(self, options):
        points, curvature = curvature_of(trimesh.creation.cylinder(2, 6, sections=256), **options)
        assert np.median(curvature[np.abs(points[:, 2]) < 2]) == pytest.approx(0.5**0.5 / 2, rel=0.08)

    def test_a_cube_bends_only_at_its_edges(self, options):
        points, curvature = curvature_of(trimesh.creation.box([2, 2, 2]), **options)
        from_edge = 1 - np.sort(np.abs(points))[:, 1]
        assert curvature[from_edge > 0.55].max() < 1e-5
        assert np.median(curvature[from_edge < 0.05]) > 3


def test_a_torus_follows_its_formula():
    around, across = np.random.default_rng(0).uniform(0, 2 * np.pi, (2, 20_000))
    outward = np.stack([np.cos(around), np.sin(around), 0 * around], 1)
    normals = outward * np.cos(across)[:, None] + np.outer(np.sin(across), [0, 0, 1])
    expected = np.sqrt((1 + (np.cos(across) / (2 + np.cos(across))) ** 2) / 2)
    ratio = estimate_curvature(2 * outward + normals, normals) / expected
    for part in (np.cos(across) < -0.9, np.cos(across) > 0.9):
        assert ratio[part].mean() == pytest.approx(1, abs=0.04)


def test_the_two_sides_of_a_thin_plate_are_flat():
    points, curvature = curvature_of(trimesh.creation.box([2, 2, 0.01]), messy=True)
    assert curvature[np.abs(points).max(1) < 0.8].max() < 1e-5


def test_repeats_change_nothing():
    points = np.random.default_rng(0).random((100, 3))
    np.testing.assert_allclose(
        estimate_curvature(np.tile(points, (20, 1))), np.tile(estimate_curvature(points), 20)
    )
