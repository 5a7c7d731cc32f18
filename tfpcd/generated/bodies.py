"""Random organic bodies: a trunk with limbs, fingers, horns, fins, bumps and dents."""

from collections.abc import Callable

import numpy as np
from manifold3d import Manifold
from manifold3d import Mesh as ManifoldMesh
from skimage.measure import marching_cubes

from tfpcd.generated.draws import Rng, direction, log_uniform, rotation, waves
from tfpcd.geometry.cloud import Mesh

_REACH = 1.1
_Distance = Callable[[np.ndarray], np.ndarray]


class _Clay:
    """A signed distance on a grid, to which forms are added with a fillet of size `softness`."""

    def __init__(self, size: int) -> None:
        self.step = 2 * _REACH / (size - 1)
        self.axis = np.linspace(-_REACH, _REACH, size, dtype=np.float32)
        self.field = np.full((size,) * 3, 9, np.float32)

    def add(
        self,
        distance: _Distance,
        center: np.ndarray,
        axes: np.ndarray,
        reach: float,
        softness: float,
        carve: bool = False,
    ) -> None:
        """`distance` takes `(3, ...)` offsets from `center` along `axes`, and is positive beyond `reach`."""
        reach += softness + 0.08
        box = tuple(slice(*np.searchsorted(self.axis, [at - reach, at + reach])) for at in center)
        x, y, z = np.ix_(*(self.axis[span] - float(at) for span, at in zip(box, center, strict=True)))
        new = distance(np.stack([a * x + b * y + c * z for a, b, c in axes.tolist()]))
        sign = -1 if carve else 1
        old = sign * self.field[box]
        overlap = np.maximum(softness - np.abs(old - new), 0)
        self.field[box] = sign * (np.minimum(old, new) - overlap**2 / (4 * softness))

    def blob(
        self,
        center: np.ndarray,
        axes: np.ndarray,
        radii: np.ndarray,
        softness: float,
        carve: bool,
        power: int,
    ) -> None:
        """An ellipsoid, or with `power` 4 a rounded box."""

        def distance(offsets: np.ndarray) -> np.ndarray:
            squares = np.square(offsets) ** (power // 2)
            return (squares.sum(0) ** (1 / power) - 1) * float(radii.prod() ** (1 / 3))

        self.add(distance, center, axes / radii[:, None], 1.3 * radii.max(), softness, carve)

    def ring(self, center: np.ndarray, softness: float, rng: Rng) -> None:
        major, minor, height = rng.uniform(0.2, 0.5), rng.uniform(0.05, 0.2), rng.uniform(0.7, 1.8)

        def distance(offsets: np.ndarray) -> np.ndarray:
            x, y, z = offsets
            return np.sqrt((np.sqrt(x * x + y * y) - major) ** 2 + (z / height) ** 2) - minor

        self.add(distance, center, rotation(rng), major + 2 * minor, softness)

    def bone(
        self,
        start: np.ndarray,
        end: np.ndarray,
        radii: tuple[float, float],
        side: np.ndarray,
        softness: float,
    ) -> None:
        """A cone with round ends. It is thinner along `side` by that vector's length."""
        length = float(np.linalg.norm(end - start))
        flatten = float(np.linalg.norm(side))
        heading = (end - start) / length
        across = np.cross(heading, side)
        across /= np.linalg.norm(across)

        def distance(offsets: np.ndarray) -> np.ndarray:
            x, y, z = offsets
            along = np.clip(x / length + 0.5, 0, 1)
            radius = radii[0] + (radii[1] - radii[0]) * along
            return np.sqrt((x - (along - 0.5) * length) ** 2 + y * y + z * z) - radius

        axes = np.stack([heading, across / flatten**0.5, np.cross(heading, across) * flatten**0.5])
        self.add(distance, (start + end) / 2, axes, length / 2 + 2 * max(radii), softness)

    def near(self, distance: float) -> tuple[tuple[np.ndarray, ...], np.ndarray]:
        """The indices and positions of the nodes within `distance` of the surface."""
        nodes = np.nonzero(np.abs(self.field) < distance)
        return nodes, self.axis[np.stack(nodes, 1)]

    def mesh(self) -> Mesh:
        field = np.pad(self.field, 1, constant_values=1)
        vertices, faces, _, _ = marching_cubes(field, max(0.0, field.min() + 0.03))
        return Mesh((vertices.astype(np.float64) - 1) * self.step - _REACH, faces)


def random_body(rng: Rng) -> Mesh:
    """A closed body about 2 across, which may have few faces."""
    clay = _Clay(int(rng.integers(64, 104)))
    softness = float(log_uniform(rng, 0.02, 0.3))
    joints = [np.zeros(3)]
    for _ in range(rng.integers(1, 5)):
        joints.append(np.clip(joints[rng.integers(len(joints))] + rng.normal(0, 0.22, 3), -0.55, 0.55))
        if rng.random() < 0.22:
            clay.ring(joints[-1], softness, rng)
        else:
            radii = log_uniform(rng, 0.12, 0.5, 3) * [1, 1, rng.choice([1, 1, 0.4])]
            clay.blob(joints[-1], rotation(rng), radii, softness, False, rng.choice([2, 2, 2, 4]).item())
    for _ in range(rng.integers(0, 8)):
        _limb(clay, joints[rng.integers(1, len(joints))] + rng.normal(0, 0.08, 3), softness, rng)
    _details(clay, int(rng.choice([0, 4, 10, 25, 50])), rng)
    _texture(clay, rng)
    mesh = clay.mesh()
    if rng.random() < 0.6:
        return mesh
    solid = Manifold(ManifoldMesh(mesh.vertices.astype(np.float32), mesh.faces.astype(np.uint32)))
    coarse = solid.simplify(float(log_uniform(rng, 0.001, 0.008))).to_mesh()
    vertices, faces = np.array(coarse.vert_properties, np.float64), np.array(coarse.tri_verts, np.int64)
    return Mesh(vertices, faces) if len(faces) else mesh


def _limb(clay: _Clay, start: np.ndarray, softness: float, rng: Rng) -> None:
    """Jointed bones that end bluntly, in a point, or in fingers."""
    heading = direction(rng)
    radius = float(log_uniform(rng, 0.05, 0.18))
    thinnest = 0.8 * clay.step
    side = direction(rng) * rng.choice([1, 1, 1.4, 2.2])
    for _ in range(rng.integers(1, 4)):
        end = start + rng.uniform(0.15, 0.5) * heading
        tip = max(radius * rng.uniform(0.4, 1.15), thinnest)
        clay.bone(start, end, (radius, tip), side, min(softness, radius))
        start = end
        radius = tip * rng.choice([1, 1, 1.3]).item()
        heading = heading + 0.7 * direction(rng)
        heading /= np.linalg.norm(heading)
    fan = np.cross(heading, direction(rng))
    fingers = int(rng.choice([0, 0, 0, 1, 2, 3, 5]))
    for place in np.arange(fingers) - (fingers - 1) / 2:
        width = max(radius * rng.uniform(0.4, 0.7), thinnest)
        end = start + (heading + 0.5 * place * fan) * (radius + rng.uniform(0.04, 0.18))
        clay.bone(start + place * width * fan, end, (width, max(0.6 * width, thinnest)), direction(rng), 0.02)


def _details(clay: _Clay, count: int, rng: Rng) -> None:
    """Horns, fins, bumps and dents, which gather in places as they do on a face."""
    skin = clay.near(clay.step)[1]
    crowded = np.linalg.norm(skin - rng.choice(skin), axis=1) < rng.choice([0.35, 0.6, 9])
    for center in rng.choice(skin[crowded], count):
        kind = rng.random()
        softness = float(log_uniform(rng, 0.01, 0.08))
        if kind < 0.15:
            ends = rng.uniform(0.03, 0.07), 0.7 * clay.step
            clay.bone(
                center, center + rng.uniform(0.08, 0.3) * direction(rng), ends, direction(rng), softness
            )
        elif kind < 0.3:
            radii = np.array(
                [rng.uniform(0.1, 0.25), rng.uniform(0.05, 0.14), clay.step * rng.uniform(0.8, 2)]
            )
            clay.blob(center, rotation(rng), radii, softness, False, 2)
        else:
            clay.blob(center, rotation(rng), log_uniform(rng, 0.02, 0.14, 3), softness, kind > 0.7, 2)


def _texture(clay: _Clay, rng: Rng) -> None:
    """Patches of ripples and creases."""
    nodes, points = clay.near(0.08)
    for frequency, height in ((4, 0.03), (10, 0.02), (22, 0.008)):
        if rng.random() < 0.5:
            relief = waves(points, frequency, rng)
            relief = relief if rng.random() < 0.6 else 0.7 - np.abs(relief)
            patches = np.clip(waves(points, 2.5, rng) + rng.uniform(-0.3, 1.5), 0, 1)
            clay.field[nodes] += rng.uniform(0, height) * relief * patches
