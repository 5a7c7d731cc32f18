import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from tfpcd import UserError
from tfpcd.alignment import align, move
from tfpcd.alignment.motions import rigid
from tfpcd.geometry.cloud import Mesh
from tfpcd.geometry.sampling import sample_surface

THROW = rigid(Rotation.from_rotvec([2, -1, 1.5]).as_matrix(), np.array([5e5, 4e6, 30]))
NUDGE = rigid(Rotation.from_rotvec([0.02, 0.01, 0.03]).as_matrix(), np.array([0.02, -0.01, 0.02]))


def joined(*parts):
    mesh = trimesh.util.concatenate(parts)
    return Mesh(mesh.vertices, mesh.faces)


def block(sides, at=(0, 0, 0)):
    return trimesh.creation.box(sides).apply_translation(at)


def scan(mesh, count=4000, noise=0.002):
    rng = np.random.default_rng(0)
    return sample_surface(mesh, count, rng)[0] + rng.normal(0, noise, (count, 3))


def error_after_aligning(points, fixed, start=THROW):
    found = align(move(points, start), fixed) @ start
    return np.linalg.norm(move(points, found) - points, axis=1).max()


BRACKET = joined(block([2, 1, 0.2]), block([0.2, 0.6, 1], [0.9, 0.2, 0.6]), block([0.3] * 3, [0, -0.3, 0.25]))


def test_a_defect_and_clutter_do_not_pull():
    points = scan(BRACKET)
    points[(points[:, 0] < -0.5) & (points[:, 2] > 0), 2] += 0.04
    table = np.random.default_rng(1).uniform(-2, 2, (3000, 3)) * [1, 1, 0] - [0, 0, 0.3]
    assert error_after_aligning(np.concatenate([points, table]), BRACKET) < 0.003


def test_a_part_of_the_shape_finds_its_place():
    points = scan(BRACKET, 8000)
    assert error_after_aligning(points[points[:, 0] > 0.5], BRACKET) < 0.003


def test_one_small_key_fixes_the_turn_of_a_shaft():
    shaft = joined(trimesh.creation.cylinder(0.5, 2, sections=256), block([0.1, 0.1, 0.1], [0.52, 0, 0.5]))
    assert error_after_aligning(scan(shaft, 6000, noise=0.001), shaft) < 0.01


def test_a_symmetric_part_that_is_nearly_in_place_is_not_turned_over():
    box = joined(block([2, 1, 0.5]))
    assert error_after_aligning(scan(box), box, NUDGE) < 0.003


def test_two_clouds_that_share_half_of_a_terrain():
    x, y = np.random.default_rng(0).uniform(-3, 3, (2, 16_000))
    z = 0.3 * np.sin(1.3 * x + y * y / 3) + 0.15 * np.cos(2.9 * y - x * x / 2)
    first, second = np.split(np.column_stack([x, y, z]), 2)
    assert error_after_aligning(first[first[:, 0] > -1], second[second[:, 0] < 1]) < 0.01


@pytest.mark.parametrize("spread", [[1, 0, 0], [1, 1, 0], [1, 1, 1]])
def test_a_few_points_on_a_line_on_a_plane_or_anywhere_stay_on_their_copy(spread):
    points = np.random.default_rng(0).random((10, 3)) * spread
    assert error_after_aligning(points, points, np.eye(4)) < 1e-6


def test_too_few_points_are_refused():
    with pytest.raises(UserError, match="at least 10 distinct points, not 1"):
        align(np.ones((50, 3)), BRACKET)
