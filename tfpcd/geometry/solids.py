"""Random surfaces for the upsampler to learn from: smooth bodies, machined parts, frames and open sheets."""

import numpy as np
from manifold3d import CrossSection, Manifold
from scipy.spatial.transform import Rotation
from skimage.measure import marching_cubes
from trimesh.intersections import slice_faces_plane

from tfpcd.geometry import shapes
from tfpcd.geometry.cloud import Mesh

Rng = np.random.Generator


def random_surface(rng: Rng) -> Mesh:
    """One surface, about 2 across, with detail that a few thousand points resolve."""
    kinds = {_body: 0.49, _part: 0.25, _frame: 0.06, _furniture: 0.05, _sheets: 0.135, _wires: 0.015}
    make = rng.choice(np.array(list(kinds)), p=list(kinds.values()))
    mesh = make(rng)
    if rng.random() < 0.2:
        origin = (mesh.vertices.min(0) + mesh.vertices.max(0)) / 2
        vertices, faces, _ = slice_faces_plane(mesh.vertices, mesh.faces, _direction(rng), origin)
        mesh = Mesh(vertices, faces) if len(faces) else mesh
    return mesh


def _log_uniform(rng: Rng, low: float, high: float, size: int | None = None) -> np.ndarray:
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def _direction(rng: Rng) -> np.ndarray:
    vector = rng.normal(size=3)
    return vector / np.linalg.norm(vector)


def _rotation(rng: Rng) -> np.ndarray:
    return Rotation.from_quat(rng.normal(size=4)).as_matrix()


def _waves(points: np.ndarray, frequency: float, rng: Rng) -> np.ndarray:
    """A smooth random field of about unit size."""
    directions = (frequency * rng.normal(size=(points.shape[-1], 6))).astype(points.dtype)
    return np.sin(points @ directions + rng.uniform(0, 7, 6).astype(points.dtype)).sum(-1) / 2


def _body(rng: Rng) -> Mesh:
    """A blend of ellipsoids, rings and jointed limbs, through marching cubes."""
    size = int(rng.integers(44, 80))
    grid = np.stack(np.meshgrid(*[np.linspace(-1.1, 1.1, size, dtype=np.float32)] * 3, indexing="ij"), -1)
    points = grid.reshape(-1, 3)
    field, joints = np.full(len(points), 9, np.float32), [np.zeros(3)]

    def blend(distance: np.ndarray, radius: float) -> None:
        overlap = np.maximum(radius - np.abs(field - distance), 0)
        field[:] = np.minimum(field, distance) - overlap**2 / (4 * radius)

    def local(center: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        return matrix.astype(np.float32) @ points.T - (matrix @ center).astype(np.float32)[:, None]

    softness = float(_log_uniform(rng, 0.02, 0.3))
    for _ in range(rng.integers(1, 5)):
        joints.append(np.clip(joints[rng.integers(len(joints))] + rng.normal(0, 0.22, 3), -0.55, 0.55))
        if rng.random() < 0.3:
            x, y, z = local(joints[-1], _rotation(rng))
            ring = np.sqrt(x * x + y * y) - rng.uniform(0.2, 0.5)
            blend(np.sqrt(ring**2 + (z / rng.uniform(0.7, 1.8)) ** 2) - rng.uniform(0.05, 0.2), softness)
        else:
            radii = _log_uniform(rng, 0.12, 0.5, 3) * [1, 1, rng.choice([1, 1, 0.4])]
            squares = np.square(local(joints[-1], _rotation(rng) / radii[:, None]))
            reach = np.sqrt(squares.sum(0)) if rng.random() < 0.75 else np.square(squares).sum(0) ** 0.25
            blend((reach - 1) * float(radii.prod() ** (1 / 3)), softness)
    for _ in range(rng.integers(0, 7)):
        start, heading = joints[rng.integers(1, len(joints))] + rng.normal(0, 0.08, 3), _direction(rng)
        radius, flatten = float(_log_uniform(rng, 0.05, 0.18)), rng.choice([1, 1, 0.5, 2])
        for _ in range(rng.integers(1, 4)):
            length, tip = rng.uniform(0.15, 0.5), max(radius * rng.uniform(0.4, 1.15), 0.028)
            side = np.cross(heading, _direction(rng))
            side /= np.linalg.norm(side)
            x, y, z = local(
                start, np.stack([heading, side * flatten**0.5, np.cross(heading, side) / flatten**0.5])
            )
            along = np.clip(x / length, 0, 1)
            distance = np.sqrt((x - along * length) ** 2 + y * y + z * z) - radius - (tip - radius) * along
            blend(distance, min(softness, radius))
            start, radius, heading = start + length * heading, tip, heading + 0.7 * _direction(rng)
            heading /= np.linalg.norm(heading)
    near = np.flatnonzero(np.abs(field) < 0.2)
    for frequency, height in ((4, 0.03), (10, 0.014), (22, 0.005)):
        if rng.random() < 0.45:
            field[near] += rng.uniform(0, height) * _waves(points[near], frequency, rng)
    field = np.maximum(field.reshape(size, size, size), np.abs(grid).max(-1) - 1.05)
    vertices, faces, _, _ = marching_cubes(field, max(0.0, field.min() + 0.05), spacing=(2.2 / size,) * 3)
    return Mesh(vertices.astype(np.float64) - 1.1, faces)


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
            angles, radii = (
                np.arange(corners) * 2 * np.pi / corners,
                np.resize(rng.uniform(0.25, 0.6, 2), corners),
            )
            outline = CrossSection([np.stack([radii * np.cos(angles), radii * np.sin(angles)], 1)])
            outline = outline.offset(rng.choice([0, 0.1]))
            solid = Manifold.extrude(outline, 1, 16, rng.choice([0, 0, 60]), (rng.choice([1, 0.4]),) * 2)
            return solid.translate((0, 0, -0.5)).scale((size[0], size[0], size[2]))
    corners = rng.uniform(-0.5, 0.5, (int(rng.integers(5, 14)), 3)) * size
    rounding = _mesh(Manifold.sphere(rng.choice([1e-3, 0.08]), 16)).vertices
    return Manifold.hull_points((corners[:, None] + rounding).reshape(-1, 3))


def _placed(rng: Rng, solid: Manifold, spread: float, askew: float) -> Manifold:
    angles = rng.uniform(0, 360, 3) if rng.random() < askew else 90.0 * rng.integers(0, 4, 3)
    return solid.rotate(angles).translate(rng.uniform(-spread, spread, 3) * (rng.random(3) < 0.7))


def _mesh(solid: Manifold) -> Mesh:
    mesh = solid.to_mesh()
    return Mesh(np.array(mesh.vert_properties[:, :3], np.float64), np.array(mesh.tri_verts, np.int64))


def _part(rng: Rng) -> Mesh:
    """Sharp primitives joined and cut, sometimes bent."""
    askew, solid = rng.choice([0, 0.3, 1]), _primitive(rng, rng.uniform(0.5, 1.4, 3))
    for _ in range(rng.integers(0, 7)):
        other = _placed(rng, _primitive(rng, _log_uniform(rng, 0.2, 1.6, 3)), 0.45, askew)
        changed = solid + other if rng.random() < 0.6 else solid - other
        solid = changed if changed.volume() > 0.3 * solid.volume() else solid
    if rng.random() < 0.7:
        return _mesh(solid)
    mesh = _mesh(solid.refine_to_length(0.07))
    return Mesh(
        mesh.vertices + 0.1 * np.stack([_waves(mesh.vertices, 1.6, rng) for _ in range(3)], 1), mesh.faces
    )


def _frame(rng: Rng) -> Mesh:
    """Thin walls and rods."""
    askew, solid = rng.choice([0, 0.5]), Manifold()
    for _ in range(rng.integers(3, 10)):
        thin, size = _log_uniform(rng, 0.015, 0.16), rng.uniform(0.5, 1.6, 3)
        if rng.random() < 0.45:
            piece = Manifold.cube((size[0], size[1] * 0.7, thin), center=True)
        else:
            piece = Manifold.cylinder(size[2], 0.7 * thin, 0.7 * thin, int(rng.choice([4, 24])), center=True)
        solid += _placed(rng, piece, 0.45, askew)
    return _mesh(solid)


def _wires(rng: Rng) -> Mesh:
    """Short wires, far thinner than the spacing of their points."""
    radius = _log_uniform(rng, 0.0002, 0.002)
    wires = [Manifold.cylinder(rng.uniform(0.1, 0.5), radius, radius, 6, center=True) for _ in range(30)]
    return _mesh(sum((_placed(rng, wire, 1, 1) for wire in wires), Manifold()))


def _furniture(rng: Rng) -> Mesh:
    return shapes.generate_shape(str(rng.choice(shapes.CLASSES)), rng)


def _sheets(rng: Rng) -> Mesh:
    """Flat, rolling or terraced ground with open borders and holes, sometimes in two layers."""
    size = 70
    flat = np.stack(np.meshgrid(*[np.linspace(-1, 1, size)] * 2, indexing="ij"), -1).reshape(-1, 2)
    height = rng.choice([0, 0, 0.05, 0.2]) * _waves(flat, rng.uniform(1, 4), rng)
    if rng.random() < 0.3:
        height += rng.uniform(0.05, 0.25) * np.clip(_waves(flat, 2, rng) * 12, -1, 1)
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
