"""Random surfaces for the upsampler to learn from: smooth bodies, machined parts, frames and open sheets."""

import numpy as np
from manifold3d import CrossSection, Manifold
from trimesh.intersections import slice_faces_plane

from tfpcd.generated import objects
from tfpcd.generated.bodies import random_body
from tfpcd.generated.draws import Rng, direction, log_uniform, waves
from tfpcd.geometry.cloud import Mesh


def random_surface(rng: Rng) -> Mesh:
    """One surface, about 2 across, with detail that a few thousand points resolve."""
    kinds = {
        random_body: 0.48,
        machined_part: 0.22,
        _frame: 0.1,
        _shell: 0.05,
        _furniture: 0.06,
        _sheets: 0.09,
    }
    make = rng.choice(np.array(list(kinds)), p=list(kinds.values()))
    mesh = make(rng)
    if rng.random() < 0.14:
        origin = (mesh.vertices.min(0) + mesh.vertices.max(0)) / 2
        vertices, faces, _ = slice_faces_plane(mesh.vertices, mesh.faces, direction(rng), origin)
        mesh = Mesh(vertices, faces) if len(faces) else mesh
    return mesh


def _primitive(rng: Rng, size: np.ndarray) -> Manifold:
    segments = int(rng.choice([6, 8, 16, 32, 48, 48]))
    match rng.integers(8):
        case 0 | 1 | 2:
            return Manifold.cube(size, center=True)
        case 3 | 4:
            taper = rng.choice([1, 1, rng.uniform(0, 1)])
            return Manifold.cylinder(size[2], size[0] / 2, taper * size[0] / 2, segments, center=True)
        case 5:
            return Manifold.sphere(0.5, max(segments, 16)).scale(size)
        case 6:
            corners = 2 * int(rng.integers(2, 8))
            angles = np.arange(corners) * 2 * np.pi / corners
            radii = np.resize(rng.uniform(0.25, 0.6, 2), corners)
            outline = CrossSection([np.stack([radii * np.cos(angles), radii * np.sin(angles)], 1)])
            outline = outline.offset(rng.choice([0, 0.1]))
            solid = Manifold.extrude(outline, 1, 16, rng.choice([0, 0, 60]), (rng.choice([1, 0.4]),) * 2)
            return solid.translate((0, 0, -0.5)).scale((size[0], size[0], size[2]))
    corners = rng.uniform(-0.5, 0.5, (int(rng.integers(5, 14)), 3)) * size
    rounding = as_mesh(Manifold.sphere(rng.choice([1e-3, 0.08]), 16)).vertices
    return Manifold.hull_points((corners[:, None] + rounding).reshape(-1, 3))


def _placed(rng: Rng, solid: Manifold, spread: float, askew: float) -> Manifold:
    angles = rng.uniform(0, 360, 3) if rng.random() < askew else 90.0 * rng.integers(0, 4, 3)
    return solid.rotate(angles).translate(rng.uniform(-spread, spread, 3) * (rng.random(3) < 0.7))


def as_mesh(solid: Manifold) -> Mesh:
    mesh = solid.to_mesh()
    return Mesh(np.array(mesh.vert_properties[:, :3], np.float64), np.array(mesh.tri_verts, np.int64))


def machined_part(rng: Rng) -> Mesh:
    """Sharp primitives joined and cut, sometimes bent."""
    askew = rng.choice([0, 0.3, 1])
    solid = _primitive(rng, rng.uniform(0.5, 1.4, 3))
    for _ in range(rng.integers(0, 7)):
        other = _placed(rng, _primitive(rng, log_uniform(rng, 0.2, 1.6, 3)), 0.45, askew)
        changed = solid + other if rng.random() < 0.6 else solid - other
        solid = changed if changed.volume() > 0.3 * solid.volume() else solid
    return as_mesh(solid) if rng.random() < 0.7 else _bent(solid, 0.07, 1.6, rng)


def _bent(solid: Manifold, edge: float, frequency: float, rng: Rng) -> Mesh:
    mesh = as_mesh(solid.refine_to_length(edge))
    shift = np.stack([waves(mesh.vertices, frequency, rng) for _ in range(3)], 1)
    return Mesh(mesh.vertices + 0.1 * shift, mesh.faces)


def _frame(rng: Rng) -> Mesh:
    """Thin walls and rods."""
    askew, solid = rng.choice([0, 0.5]), Manifold()
    for _ in range(rng.integers(3, 10)):
        thin = log_uniform(rng, 0.015, 0.16)
        size = rng.uniform(0.5, 1.6, 3)
        if rng.random() < 0.45:
            piece = Manifold.cube((size[0], size[1] * 0.7, thin), center=True)
        else:
            piece = Manifold.cylinder(size[2], 0.7 * thin, 0.7 * thin, int(rng.choice([4, 24])), center=True)
        solid += _placed(rng, piece, 0.45, askew)
    return as_mesh(solid) if rng.random() < 0.7 else _bent(solid, 0.07, 1.6, rng)


def _shell(rng: Rng) -> Mesh:
    """A hollow primitive that is cut open, such as a bowl, a pipe or a housing."""
    size = rng.uniform(0.6, 1.6, 3)
    wall = log_uniform(rng, 0.02, 0.14)
    outside = _primitive(rng, size)
    hollow = outside - outside.scale(1 - 2 * wall / size)
    return as_mesh(hollow.trim_by_plane(direction(rng), -rng.uniform(0.02, 0.25)))


def _furniture(rng: Rng) -> Mesh:
    return objects.generate_shape(str(rng.choice(objects.CLASSES)), rng)


def _sheets(rng: Rng) -> Mesh:
    """Flat, rolling or terraced ground with open borders and holes, sometimes in two layers."""
    size = 70
    flat = np.stack(np.meshgrid(*[np.linspace(-1, 1, size)] * 2, indexing="ij"), -1).reshape(-1, 2)
    height = rng.choice([0, 0, 0.05, 0.2]) * waves(flat, rng.uniform(1, 4), rng)
    if rng.random() < 0.3:
        height += rng.uniform(0.05, 0.25) * np.clip(waves(flat, 2, rng) * 12, -1, 1)
    vertices = np.column_stack([flat * [1, rng.uniform(0.4, 1)], height])
    corner = np.arange(size * size, dtype=np.int64).reshape(size, size)[:-1, :-1].reshape(-1, 1)
    faces: np.ndarray = np.concatenate([corner + [0, size, 1], corner + [1, size, size + 1]])
    for _ in range(rng.integers(0, 4)):
        offsets = vertices[faces].mean(1)[:, :2] - rng.uniform(-0.8, 0.8, 2)
        faces = faces[np.linalg.norm(offsets, ord=rng.choice([2, np.inf]), axis=1) > rng.uniform(0.2, 0.4)]
    if rng.random() < 0.35:
        faces = np.concatenate([faces, faces + len(vertices)])
        vertices = np.concatenate([vertices, vertices + [0, 0, rng.uniform(0.05, 0.2)]])
    return Mesh(vertices, faces)
