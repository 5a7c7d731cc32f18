import numpy as np
import pytest
import trimesh

from tfpcd.generated import parts
from tfpcd.generated.objects import CLASSES, generate_shape
from tfpcd.geometry.sampling import sample_surface


@pytest.mark.parametrize("kind", CLASSES)
def test_shapes_are_varied_and_repeatable(kind):
    meshes = [generate_shape(kind, np.random.default_rng(seed)) for seed in range(40)]
    clouds = np.array([sample_surface(mesh, 500, np.random.default_rng(0))[0] for mesh in meshes])
    sides = np.ptp(clouds, axis=1)
    assert np.isfinite(clouds).all()
    assert np.ptp(sides / sides.max(1, keepdims=True), axis=0).max() > 0.15
    np.testing.assert_array_equal(generate_shape(kind, np.random.default_rng(0)).vertices, meshes[0].vertices)


@pytest.mark.parametrize("kind", ["chair", "lamp", "mug", "table"])
def test_furniture_stands_on_y_zero(kind):
    assert generate_shape(kind, np.random.default_rng(0)).vertices[:, 1].min() == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize(
    ("mesh", "volume"),
    [
        (parts.slab((0, 0, 0), (1, 2, 0), 3, 4), 24),
        (parts.disc(1, 0, 2), 2 * np.pi),
        (parts.both_sides(parts.placed(parts.disc(1, 0, 2), (5, 0, 0), axes=(1, 0, 2))), 4 * np.pi),
    ],
)
def test_closed_parts_face_outward(mesh, volume):
    assert trimesh.Trimesh(mesh.vertices, mesh.faces).volume == pytest.approx(volume, rel=0.02)
