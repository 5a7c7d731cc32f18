"""What `tfpcd.mesh` promises, with the shipped weights."""

import numpy as np
import pytest
import trimesh
from manifold3d import Manifold

import tfpcd
from tfpcd.generated.samplers import even_sample
from tfpcd.generated.solids import as_mesh
from tfpcd.geometry.closest import closest_on_mesh
from tfpcd.geometry.sampling import face_areas, sample_surface
from tfpcd.surface.meshing.triangles import find_edges

RNG = np.random.default_rng
BALL = Manifold.sphere(1, 96)
RING = BALL.scale((1, 1, 0.4)) - Manifold.cylinder(2, 0.4, 0.4, 64, center=True)


def scan_of(solid, count=1500):
    return even_sample(as_mesh(solid), count, RNG(0))


def solid_of(mesh):
    """As another program sees it: in float32, with the vertices at one place merged."""
    return trimesh.Trimesh(mesh.vertices.astype(np.float32), mesh.faces)


def distances(points, mesh):
    return np.linalg.norm(closest_on_mesh(mesh, points)[0] - points, axis=1)


def sheet(side=40):
    """Jittered points on the unit square."""
    grid = np.stack(np.meshgrid(*[np.arange(side) + 0.5] * 2), -1).reshape(-1, 2)
    return np.column_stack([(grid + RNG(0).uniform(-0.3, 0.3, grid.shape)) / side, np.zeros(len(grid))])


def edge_lengths(mesh):
    return np.linalg.norm(np.subtract(*mesh.vertices[find_edges(mesh).ends.T]), axis=1)


@pytest.mark.parametrize(("solid", "noise"), [(BALL, 0), (BALL, 0.02), (RING, 0)])
def test_a_closed_object_gives_an_outward_solid_of_its_genus(solid, noise):
    points = scan_of(solid)
    mesh = tfpcd.mesh(points + RNG(1).normal(0, noise, points.shape))
    made = solid_of(mesh)
    assert made.is_volume and made.body_count == 1
    assert made.euler_number == 2 - 2 * solid.genus()
    assert made.volume == pytest.approx(solid.volume(), rel=0.02)
    assert distances(sample_surface(mesh, 500, RNG(2))[0], as_mesh(solid)).mean() < 0.002 + 0.3 * noise


def test_edges_stay_sharp():
    mesh = tfpcd.mesh(scan_of(Manifold.cube((1, 1, 1))))
    on_edge = np.column_stack([np.linspace(0.1, 0.9, 50), np.ones(50), np.ones(50)])
    spacing = (6 / 1500) ** 0.5
    assert solid_of(mesh).is_volume
    assert distances(on_edge, mesh).mean() < 0.1 * spacing


def test_the_sides_of_a_wall_one_spacing_thick_stay_apart():
    plate = Manifold.cube((1, 1, 0.04)).rotate((20, 30, 0))
    made = solid_of(tfpcd.mesh(scan_of(plate)))
    assert made.is_volume and made.euler_number == 2
    assert made.volume == pytest.approx(plate.volume(), rel=0.05)


def test_strays_leave_no_islands():
    strays = RNG(1).uniform(-3, 3, (40, 3))
    clump = RNG(2).normal(0, 0.05, (6, 3)) + [2, 0, 0]
    mesh = tfpcd.mesh(np.concatenate([scan_of(BALL), strays, clump, [[3e38, 0, 0]]]))
    assert solid_of(mesh).is_volume
    np.testing.assert_allclose(np.linalg.norm(mesh.vertices, axis=1), 1, atol=0.05)


def test_an_open_scan_keeps_its_border_and_window_and_is_cheap_where_flat():
    points = sheet(60)
    points = points[np.linalg.norm(points[:, :2] - 0.5, axis=1) > 0.2]
    mesh = tfpcd.mesh(points)
    assert solid_of(mesh).euler_number == 0
    assert face_areas(mesh).sum() == pytest.approx(1 - np.pi * 0.2**2, rel=0.05)
    assert np.abs(mesh.vertices[:, 2]).max() < 2e-4 and (solid_of(mesh).face_normals[:, 2] > 0.9).all()
    assert len(mesh.faces) < len(points) / 2
    assert solid_of(tfpcd.mesh(points, max_gap=0.5)).euler_number == 1


def test_a_step_in_density_is_no_border():
    dense, sparse = sheet(50), sheet(8) + [1, 0, 0]
    mesh = tfpcd.mesh(np.concatenate([dense, sparse]))
    assert distances(sheet(20) * [1.6, 0.6, 1] + [0.2, 0.2, 0], mesh).max() < 0.005


def test_closed_fills_a_hole_that_otherwise_stays():
    points = scan_of(BALL)
    points = points[points[:, 2] > -0.8]
    assert tfpcd.mesh(points).vertices[:, 2].min() > -0.87
    filled = solid_of(tfpcd.mesh(points, closed=True))
    assert filled.is_volume and filled.volume == pytest.approx(BALL.volume(), rel=0.05)


def test_a_room_faces_its_sensor_unless_it_is_to_be_a_solid():
    points = scan_of(Manifold.cube((2, 2, 1), center=True))
    assert solid_of(tfpcd.mesh(points, sensor=[0.2, 0, 0])).volume == pytest.approx(-4, rel=0.02)
    assert solid_of(tfpcd.mesh(points, sensor=[0.2, 0, 0], closed=True)).volume == pytest.approx(4, rel=0.02)


@pytest.mark.parametrize("spacing", [0.04, 0.1, 0.3])
def test_spacing_sets_the_length_of_the_edges(spacing):
    mesh = tfpcd.mesh(scan_of(BALL), spacing=spacing)
    assert np.median(edge_lengths(mesh)) == pytest.approx(spacing, rel=0.2)
    assert solid_of(mesh).is_volume


def test_a_pattern_on_a_flat_wall_keeps_its_colours():
    points = sheet()
    in_spot = np.linalg.norm(points[:, :2] - 0.5, axis=1) < 0.15
    colours = np.where(in_spot[:, None], [250, 0, 0], [0, 0, 250]).astype(np.uint8)
    mesh = tfpcd.mesh(tfpcd.Cloud(points, {"color": colours}))
    assert mesh.colors.dtype == np.uint8
    red_area = face_areas(mesh) @ mesh.colors[mesh.faces, 0].mean(1) / 250
    assert red_area == pytest.approx(np.pi * 0.15**2, rel=0.2)


def test_classes_choose_the_points_and_map_coordinates_keep_their_millimetres():
    ground, corner = 4 * sheet(30), np.array([5e5, 4e6, 900.123])
    classes = np.repeat([2, 5], len(ground))
    scan = tfpcd.Cloud(np.concatenate([ground, ground + [0, 0, 9]]) + corner, {"classification": classes})
    np.testing.assert_allclose(tfpcd.mesh(scan, classes=[2]).vertices[:, 2], corner[2], rtol=0, atol=1e-3)
    with pytest.raises(tfpcd.UserError, match="too few points of those classes"):
        tfpcd.mesh(scan, classes=[6])


def test_tiles_that_lend_each_other_a_margin_meet():
    points = sheet()
    points[:, 2] = 0.1 * np.sin(4 * points[:, 0])
    left, right = points[points[:, 0] < 0.5], points[points[:, 0] >= 0.5]
    tiles = [tfpcd.mesh(own, margin=tfpcd.Cloud(other)) for own, other in ((left, right), (right, left))]
    total = sum(face_areas(tile).sum() for tile in tiles)
    assert total == pytest.approx(face_areas(tfpcd.mesh(points)).sum(), rel=0.002)
    seam = tiles[0].vertices[tiles[0].vertices[:, 0] > 0.505]
    assert len(seam) and np.quantile(distances(seam, tiles[1]), 0.5) < 0.002


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_the_unit_does_not_matter(scale):
    mesh = tfpcd.mesh(scale * scan_of(BALL, 400))
    assert solid_of(tfpcd.Mesh(mesh.vertices / scale, mesh.faces)).volume == pytest.approx(4.19, rel=0.02)


@pytest.mark.parametrize(
    ("points", "options", "message"),
    [
        (sheet(4), {}, "too few points"),
        (np.linspace([0, 0, 0], [1, 2, 3], 200), {}, "surface"),
        (sheet(10), {"spacing": 0}, "spacing must be a positive"),
        (sheet(10), {"spacing": 1e-6}, "over 20,000,000 faces"),
        (np.concatenate([sheet(30), sheet(30) + 1e6]), {}, "Cut it into parts"),
    ],
)
def test_what_cannot_be_meshed_is_refused(points, options, message):
    with pytest.raises(tfpcd.UserError, match=message):
        tfpcd.mesh(points, **options)


def test_the_command_writes_a_mesh_and_its_picture(tmp_path):
    from matplotlib.image import imread

    tfpcd.write_cloud(tmp_path / "ball.xyz", scan_of(BALL, 400))
    output, preview = str(tmp_path / "ball.stl"), str(tmp_path / "ball.png")
    (row,) = tfpcd.api.mesh([str(tmp_path / "ball.xyz")], output=output, preview=preview)["files"]
    written = trimesh.load_mesh(output)
    assert written.is_volume and row["watertight"] and row["faces"] == len(written.faces)
    picture = imread(preview)[..., :3]
    after = picture[:, picture.shape[1] // 2 :]
    assert 0.5 < np.mean(after[..., 2] > after[..., 0] + 0.05) < 0.8  # A blue disc: the fronts of the faces.


def test_the_command_refuses_a_format_that_would_round_map_coordinates(tmp_path):
    tfpcd.write_cloud(tmp_path / "land.ply", 40 * sheet(10) + [5e5, 4e6, 0])
    with pytest.raises(tfpcd.UserError, match="STL has only float32"):
        tfpcd.api.mesh([str(tmp_path / "land.ply")], output=str(tmp_path / "land.stl"))
    assert not (tmp_path / "land.stl").exists()
