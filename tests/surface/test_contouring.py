"""The mesher's stages, on fields and cells that are known exactly."""

import numpy as np
import pytest
import trimesh
from manifold3d import Manifold

from tfpcd.generated.solids import as_mesh
from tfpcd.geometry.neighbours import Tree
from tfpcd.geometry.sampling import face_areas, face_normals, sample_surface
from tfpcd.surface.meshing.cells import NEIGHBOURS, Cells, leaf_sizes, tolerance_for
from tfpcd.surface.meshing.contouring import contour
from tfpcd.surface.meshing.field import Field
from tfpcd.surface.meshing.fitting import Target, fit
from tfpcd.surface.meshing.hull import beyond_hull
from tfpcd.surface.meshing.marching import march
from tfpcd.surface.meshing.octree import grow_octree
from tfpcd.surface.meshing.solids import mended, simplified
from tfpcd.surface.meshing.triangles import clip, find_edges, split_edges, unit
from tfpcd.surface.meshing.trimming import drop_islands, open_up

RNG = np.random.default_rng


def as_trimesh(mesh):
    return trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)


def cells_on(solid, count):
    """Random cells, and the solid, scaled so that their spacing is 1."""
    solid = solid.scale([(count / solid.surface_area()) ** 0.5] * 3)
    feet, faces = sample_surface(as_mesh(solid), count, RNG(0))
    tolerance = tolerance_for(np.ones(count), np.zeros(count))
    return Cells(feet, face_normals(as_mesh(solid), faces), np.ones(count), tolerance), solid


def contour_of(cells, snug=False):
    tree = Tree(cells.feet, NEIGHBOURS)
    return mended(contour(Field(cells, tree, leaf_sizes(cells, tree, None)), 1.15, snug)), tree


@pytest.mark.parametrize("seed", range(3))
def test_any_signs_on_any_octree_give_a_closed_manifold(seed):
    rng = RNG(seed)

    def measure(centres, size):
        split = (size > 0.2) | ((size > 0.02) & (rng.random(len(centres)) < 0.3))
        return split, rng.normal(size=(len(centres), 1))

    octree = grow_octree(measure)
    assert np.sum(octree.sizes**3) == pytest.approx(1)
    heights = np.where(octree.on_hull(), 1, octree.values[:, 0])
    assert as_trimesh(mended(march(octree.centres, heights, octree.cubes))).is_volume


def test_flat_faces_get_large_leaves_and_no_cracks():
    cells, cube = cells_on(Manifold.cube((1, 1, 1)), 20_000)
    mesh, tree = contour_of(cells)
    assert as_trimesh(mesh).is_volume and as_trimesh(mesh).euler_number == 2
    assert as_trimesh(mesh).volume == pytest.approx(cube.volume(), rel=0.01)
    assert len(mesh.faces) < 20_000 * 2
    assert open_up(mesh, cells, tree, None, None) is mesh  # Chance gaps between random points stay covered.


@pytest.mark.parametrize("thickness", [0.02, 0.035, 0.06])
def test_large_leaves_do_not_step_over_a_flat_wall(thickness):
    cells, plate = cells_on(Manifold.cube((1, 1, thickness)).rotate((20, 10, 0)), 8000)
    made = as_trimesh(contour_of(cells)[0])
    assert made.euler_number == 2 and made.volume == pytest.approx(plate.volume(), rel=0.15)


def test_a_snug_contour_closes_a_dome_with_a_flat_base():
    cells, ball = cells_on(Manifold.sphere(1, 64), 4000)
    mesh, _ = contour_of(Cells(*(part[cells.feet[:, 2] > 0] for part in cells)), snug=True)
    assert as_trimesh(mesh).is_volume and mesh.vertices[:, 2].min() > -2
    assert as_trimesh(mesh).volume == pytest.approx(ball.volume() / 2, rel=0.1)


def test_the_hull_holds_every_point_and_little_more():
    points = unit(RNG(0).normal(size=(5000, 3)))
    assert beyond_hull(points, points).max() < 1e-12
    np.testing.assert_allclose(beyond_hull(2 * points, points), 1, atol=0.2)


def test_only_small_pieces_are_islands():
    cells, ball = cells_on(Manifold.sphere(1, 32), 1000)
    small, large = (
        Manifold.cube((1, 1, 1)).translate((20, 0, 0)),
        Manifold.cube((2, 2, 2)).translate((30, 0, 0)),
    )
    kept = drop_islands(as_mesh(ball + small + large), cells, Tree(cells.feet))
    assert face_areas(kept).sum() == pytest.approx((ball + large).surface_area())


def test_fitting_lets_the_faces_straddle_a_bend():
    def onto_ball(queries):
        ones = np.ones(len(queries))
        return Target(10 * unit(queries), unit(queries), ones, ones, 0.008 * ones)

    mesh = fit(as_mesh(Manifold.sphere(9.7, 32)), onto_ball, None)
    errors = np.linalg.norm(sample_surface(mesh, 2000, RNG(0))[0], axis=1) - 10
    assert errors.min() < 0 < errors.max() and np.abs(errors).mean() < 0.015


def test_split_edges_keep_the_solid():
    mesh = as_mesh(Manifold.sphere(1, 16))
    edges = find_edges(mesh)
    divided = as_trimesh(split_edges(mesh, edges, RNG(0).random(len(edges.ends)) < 0.5))
    assert divided.is_volume and divided.volume == pytest.approx(as_trimesh(mesh).volume)


def test_merging_keeps_borders_and_the_lines_between_labels():
    box = as_mesh(Manifold.cube((1, 1, 1)).refine(16))
    tube = clip(box, find_edges(box), np.abs(box.vertices[:, 2] - 0.5) - 0.28, least_share=0.1)
    merged = simplified(tube, 1e-3, np.zeros(len(tube.faces), int))
    assert len(merged.faces) < len(tube.faces) / 10 and as_trimesh(merged).euler_number == 0
    assert face_areas(merged).sum() == pytest.approx(4 * 0.56, rel=0.005)

    is_upper = tube.vertices[tube.faces, 2].mean(1) > 0.5
    halves = simplified(tube, 1e-3, is_upper.astype(int))
    assert np.ptp(halves.vertices[halves.faces, 2], axis=1).max() < 0.29
