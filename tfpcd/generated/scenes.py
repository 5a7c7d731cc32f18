"""Generated places for simulated sensors to look at. Lengths are in metres, and z is up."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from manifold3d import Manifold

from tfpcd.generated.draws import Rng, log_uniform, waves
from tfpcd.generated.parts import join, loft
from tfpcd.generated.solids import as_mesh, machined_part
from tfpcd.geometry.cloud import Mesh

Height = Callable[[np.ndarray], np.ndarray]
_NOTHING = Mesh(np.zeros((0, 3)), np.zeros((0, 3), np.int64))
# The area that a house and a tree need, and the most of each.
_LOTS = ((250, 40), (30, 90))


class Scene(NamedTuple):
    """The `ground`, the `solids` that stand on it, and loose `leaves`."""

    ground: Mesh
    solids: Mesh = _NOTHING
    leaves: Mesh = _NOTHING

    def mesh(self) -> Mesh:
        """All of it, with the leaves last."""
        return join(self)


def landscape(size: float, rng: Rng) -> Scene:
    """A square of hills about the origin, with houses, or trees, or both."""
    height = _terrain(size, float(rng.choice([0.01, 0.05, 0.12])), rng)
    axis = np.linspace(-0.7 * size, 0.7 * size, 90)
    houses, trees = (int(rng.choice([0, 0.3, 1]) * min(size**2 / plot, most)) for plot, most in _LOTS)
    solids, leaves = [_NOTHING], [_NOTHING]
    for place in _standing(rng.uniform(-size / 2, size / 2, (houses + 1, 2)), height):
        solids.append(_placed(_house(rng), place, rng))
    for place in _standing(rng.uniform(-size / 2, size / 2, (trees, 2)), height):
        leaves.append(_crown(place, float(log_uniform(rng, 1, 5)), 250, rng))
    return Scene(ground(axis, axis, height), join(solids), join(leaves))


def street(rng: Rng) -> Scene:
    """What lies ahead of the origin along x, for 90 m: a road with kerbs, houses, cars, poles and plants."""
    hills = _terrain(100, float(rng.choice([0.002, 0.01, 0.03])), rng)
    kerb = rng.uniform(0, 0.25)
    across = rng.normal(size=2)
    width = rng.uniform(3, 12)

    def height(places: np.ndarray) -> np.ndarray:
        return hills(places) - hills(np.zeros(2)) + kerb * (np.abs(places @ across) > width)

    def places(most: int, nearest: float) -> np.ndarray:
        count = int(rng.integers(most + 1))
        distance = log_uniform(rng, nearest, 70, count)
        angle = rng.uniform(-0.7, 0.7, count)
        return _standing(distance[:, None] * np.stack([np.cos(angle), np.sin(angle)], 1), height)

    solids, leaves = [_NOTHING], [_NOTHING]
    for make, most, nearest in ((_house, 5, 13), (_vehicle, 8, 5), (_pole, 10, 4)):
        solids += [_placed(make(rng), place, rng) for place in places(most, nearest)]
    for place in places(int(rng.choice([2, 16])), 6):
        radius = float(log_uniform(rng, 0.4, 3))
        leaves.append(_crown(place, radius, 700, rng))
        solids.append(_placed(Manifold.cylinder(2 * radius, radius / 12, radius / 15, 10), place, rng))
    sideways = np.sinh(np.linspace(-4.2, 4.2, 70)) * 2
    return Scene(ground(np.geomspace(1, 90, 70), sideways, height), join(solids), join(leaves))


def table_top(thing: Mesh, rng: Rng) -> Scene:
    """A `thing` about 2 across and a few parts on a table, which may stand against a wall."""
    axis = np.linspace(-3, 3, 12)
    solids = [Mesh(thing.vertices - [0, 0, thing.vertices[:, 2].min()], thing.faces)]
    for _ in range(rng.integers(4)):
        part = machined_part(rng)
        solids.append(Mesh(0.6 * part.vertices + [*rng.uniform(-2, 2, 2), 0.2], part.faces))
    if rng.random() < 0.5:
        solids.append(as_mesh(Manifold.cube((6, 0.1, 3)).translate((-3, rng.uniform(1.2, 3), 0))))
    return Scene(ground(axis, axis, lambda places: np.zeros(len(places))), join(solids))


def wire_paths(length: float, gap: float, rng: Rng) -> np.ndarray:
    """`(W, P, 3)` paths of one to four wires side by side along x, which sag or curl."""
    along = np.linspace(-length / 2, length / 2, 200)
    if rng.random() < 0.5:
        path = np.stack([along, 0 * along, rng.uniform(0, 0.3) * along**2 / length], 1)
    else:
        radius = length / rng.uniform(1, 2 * np.pi)
        pitch = rng.choice([0, rng.uniform(0, 0.5)])
        path = np.stack([radius * np.sin(along / radius), pitch * along, radius * np.cos(along / radius)], 1)
    beside = np.arange(rng.choice([1, 1, 2, 3, 3, 4]))[:, None] * [0, gap, 0]
    return path + (beside + rng.choice([0, 0.3]) * gap * rng.normal(size=beside.shape))[:, None]


def wire_mesh(paths: np.ndarray) -> Mesh:
    """Tubes of no thickness to speak of."""
    return join([loft(path[:, None] + 1e-5 * np.eye(3)) for path in paths])


def _terrain(size: float, slope: float, rng: Rng) -> Height:
    """Hills of several sizes, sometimes with a bank."""
    seed = rng.integers(2**31)
    roughness = rng.uniform(0.5, 1.2)
    bank = rng.choice([0, 0, 0.3])

    def height(places: np.ndarray) -> np.ndarray:
        same = np.random.default_rng(seed)
        hills = sum(
            roughness**level / 3**level * waves(places, 3 ** (level + 1) / size, same) for level in range(4)
        )
        return slope * size * (hills + bank * np.clip(10 * waves(places, 4 / size, same), -1, 1))

    return height


def _standing(places: np.ndarray, height: Height) -> np.ndarray:
    return np.column_stack([places, height(places)])


def ground(xs: np.ndarray, ys: np.ndarray, height: Height) -> Mesh:
    """The surface at that `height` over a grid."""
    places = np.stack(np.meshgrid(xs, ys, indexing="ij"), -1).reshape(-1, 2)
    corner = np.arange(len(places)).reshape(len(xs), -1)[:-1, :-1].reshape(-1, 1)
    row = len(ys)
    return Mesh(_standing(places, height), np.concatenate([corner + [0, row, 1], corner + [1, row, row + 1]]))


def _placed(solid: Manifold, place: np.ndarray, rng: Rng) -> Mesh:
    return as_mesh(solid.rotate((0, 0, rng.uniform(0, 360))).translate(place))


def _house(rng: Rng) -> Manifold:
    """Walls with recessed windows under a flat, gabled or hipped roof, and sometimes a chimney."""
    x, y, eaves = rng.uniform([2, 2, 2.5], [8, 5, 9])
    ridge = eaves + rng.choice([0, 0.5, 1]) * y
    hip = rng.choice([1, 0.5]) * x
    corners = [(a, b, z) for a in (-x, x) for b in (-y, y) for z in (-3, eaves)]
    house = Manifold.hull_points(np.array([*corners, (-hip, 0, ridge), (hip, 0, ridge)]))
    if rng.random() < 0.5:
        house += Manifold.cube((*rng.uniform(0.6, 3, 2), ridge + 1))
    for left in np.arange(0.6 - x, x - 1.8, 2.5):
        for side in (-y, y):
            house -= Manifold.cube((1.2, 0.5, 1.3)).translate((left, side - 0.25, 0.9))
    return house


def _vehicle(rng: Rng) -> Manifold:
    """A rounded body above the ground with a cabin, in sizes from a bin to a van."""
    size = np.array([2.2, 0.9, 1.6]) * log_uniform(rng, 0.25, 1.4, 3)
    corners = np.array([(a, b, z) for a in (-1, 1) for b in (-1, 1) for z in (0.15, 0.55)])
    cabin = corners * [rng.uniform(0.3, 0.9), 0.8, 1.8]
    rounding = as_mesh(Manifold.sphere(0.12 * size.min(), 8)).vertices
    body, top = (
        Manifold.hull_points((part[:, None] * size + rounding).reshape(-1, 3)) for part in (corners, cabin)
    )
    return body + top


def _pole(rng: Rng) -> Manifold:
    """A post, which may carry a sign or a rail."""
    height = rng.uniform(1, 7)
    radius = float(log_uniform(rng, 0.03, 0.3))
    board = Manifold.cube((0.05, log_uniform(rng, 0.4, 8), log_uniform(rng, 0.1, 1)), center=True)
    pole = Manifold.cylinder(height, radius, radius, 10)
    return pole + board.translate((0, 0, 0.8 * height)) if rng.random() < 0.5 else pole


def _crown(foot: np.ndarray, radius: float, count: int, rng: Rng) -> Mesh:
    """Leaves that fill an ellipsoid, and hide about half of what lies behind it."""
    radii = radius * np.array([1, 1, rng.uniform(0.7, 2)])
    offsets = rng.normal(size=(count, 3))
    offsets *= rng.random((count, 1)) ** 0.25 / np.linalg.norm(offsets, axis=1, keepdims=True)
    centres = foot + [0, 0, radii[2] * rng.uniform(0.5, 2)] + offsets * radii
    size = radius * rng.uniform(1, 3) / count**0.5
    vertices = centres[:, None] + size * rng.normal(size=(count, 3, 3))
    return Mesh(vertices.reshape(-1, 3), np.arange(3 * count).reshape(-1, 3))
