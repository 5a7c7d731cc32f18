import numpy as np
import pytest
from manifold3d import Manifold
from scipy.spatial.transform import Rotation

from tfpcd.geometry.cloud import Mesh
from tfpcd.geometry.sampling import face_normals, sample_surface
from tfpcd.surface.orientation import orient
from tfpcd.surface.orientation.plaques import find_plaques


def sampled(solid, count=4000):
    arrays = solid.to_mesh64()
    mesh = Mesh(np.array(arrays.vert_properties), np.array(arrays.tri_verts, np.int64))
    points, faces = sample_surface(mesh, count, np.random.default_rng(0))
    return points, face_normals(mesh, faces), solid.surface_area()


def share_right(points, truth, area, sensors=None, foliage=0.0):
    scrambled = truth * np.random.default_rng(1).choice([-1, 1], (len(truth), 1))
    each = np.full(len(points), area / len(points))
    normals = orient(points, scrambled, each, np.sqrt(each), sensors, foliage=foliage)
    np.testing.assert_array_equal(np.abs(normals), np.abs(truth))
    return np.mean((normals * truth).sum(1) > 0)


def land(height, count=6000):
    flat = np.random.default_rng(2).uniform(-1, 1, (count, 2))
    slopes = [(height(flat + step) - height(flat - step)) / 2e-6 for step in 1e-6 * np.eye(2)]
    normals = np.column_stack([-slopes[0], -slopes[1], np.ones(count)])
    return np.column_stack([flat, height(flat)]), normals / np.linalg.norm(normals, axis=1, keepdims=True)


BALL, LEG = Manifold.sphere(1, 64), Manifold.cylinder(1, 0.05, 0.05, 16)
SOLIDS = {
    "sharp edges": Manifold.tetrahedron(),
    "a thin plate that lies flat": Manifold.cube((1, 1, 0.03)),
    "a thin cup": Manifold.cylinder(1, 0.5, 0.5, 48)
    - Manifold.cylinder(1, 0.44, 0.44, 48).translate((0, 0, 0.06)),
    "a sealed hollow": BALL - BALL.scale((0.6, 0.6, 0.6)),
    "separate objects": sum((BALL.translate((2.3 * i, i % 2, 0)) for i in range(6)), Manifold()),
    "thin legs": sum(
        (LEG.translate((x, y, 0)) for x in (0.1, 0.9) for y in (0.1, 0.9)), Manifold.cube((1, 1, 0.1))
    ),
}


@pytest.mark.parametrize("name", SOLIDS)
def test_normals_point_out_of_closed_objects(name):
    assert share_right(*sampled(SOLIDS[name])) > 0.985


@pytest.mark.parametrize("turn", [0, 90, 180])
def test_one_view_faces_its_convex_side(turn):
    points, normals, area = sampled(BALL)
    seen, rotation = points[:, 2] > 0.1, Rotation.from_euler("x", turn, degrees=True)
    assert share_right(rotation.apply(points[seen]), rotation.apply(normals[seen]), area * seen.mean()) == 1


def test_a_valley_at_map_coordinates_faces_up():
    points, normals = land(lambda flat: 0.2 * np.square(flat).sum(1))
    assert share_right(100 * points + [5e5, 4e6, 900], normals, 4e4) == 1


def test_roofs_and_trees_face_up():
    points, normals = land(lambda flat: 0.1 * flat[:, 0])
    points[np.abs(points[:, :2] - 0.4).max(1) < 0.3, 2] += 0.05
    points[np.abs(points[:, :2] + [0.5, -0.5]).max(1) < 0.2, 2] += 0.4
    rng, crown = np.random.default_rng(3), np.linalg.norm(points[:, :2] + 0.5, axis=1) < 0.3
    points[crown, 2] += rng.uniform(0, 0.3, crown.sum())
    leaves = Rotation.random(crown.sum(), rng).apply([0, 0, 1])
    normals[crown] = leaves * np.sign(leaves[:, 2:])
    assert share_right(points, normals, 4, foliage=crown) > 0.99


def test_a_plot_of_forest_that_is_taller_than_wide_faces_up():
    points, normals = land(lambda flat: 0.1 * flat[:, 0])
    rng = np.random.default_rng(3)
    crown = rng.random(len(points)) < 0.6
    points[crown, 2] += rng.uniform(1.5, 3, crown.sum())
    leaves = Rotation.random(crown.sum(), rng).apply([0, 0, 1])
    normals[crown] = leaves * np.sign(leaves[:, 2:])
    assert share_right(points, normals, 10, foliage=crown) > 0.9


@pytest.mark.parametrize("name", ["sharp edges", "a thin cup", "separate objects"])
def test_an_object_and_the_ground_that_it_stands_on_face_the_open(name):
    low, high = np.reshape(SOLIDS[name].bounding_box(), (2, 3))
    width, ground = 1.5 * (high - low)[:2].max(), low[2] + 0.01
    slab = Manifold.cube((width, width, 1), center=True).translate((*(low + high)[:2] / 2, ground - 0.5))
    points, normals, area = sampled(SOLIDS[name] + slab, 14_000)
    seen = points[:, 2] > ground - 1e-4
    assert share_right(points[seen], normals[seen], area * seen.mean()) > 0.95


def test_a_known_sensor_decides():
    points, normals, area = sampled(Manifold.cube((4, 3, 2), center=True))
    assert share_right(points, -normals, area, np.zeros_like(points)) == 1


@pytest.mark.parametrize("count", [1, 2, 5, 30])
def test_a_few_cells_on_a_floor_face_up(count):
    assert share_right(*land(lambda flat: 0 * flat[:, 0], count), 4) == 1


def test_a_rod_a_few_cells_around_faces_out_and_a_bore_faces_in():
    rod, bore = Manifold.cylinder(2, 0.04, 0.04, 16), Manifold.cylinder(3, 0.07, 0.07, 16, center=True)
    points, normals, area = sampled(BALL + rod - bore.rotate((90, 0, 0)).translate((0.4, 0, 0)), 3000)
    each = np.full(len(points), area / len(points))
    is_right = (
        orient(points, np.where(normals[:, :1] < 0, -normals, normals), each, each**0.5) * normals
    ).sum(1) > 0
    inner = np.linalg.norm(points, axis=1) < 0.95
    assert is_right[points[:, 2] > 1.05].mean() > 0.95 and is_right[inner].mean() > 0.95


def test_a_large_scan_merges_its_flat_cells_and_keeps_a_thin_plate_apart():
    points, normals, area = sampled(Manifold.cube((1, 1, 0.012)) + BALL.scale((0.2, 0.2, 0.2)), 40_000)
    assert share_right(points, normals, area) > 0.985
    points, normals, area = sampled(BALL, 40_000)
    plaques = find_plaques(points / (area / len(points)) ** 0.5, normals, np.ones(len(points)))
    assert len(plaques.cells) < len(points) / 5
