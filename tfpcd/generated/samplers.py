"""Simulated scans that see all sides of a thing: merged scans, photogrammetry, and samples of a mesh."""

from dataclasses import replace

import numpy as np
from manifold3d import Manifold

from tfpcd.generated import scenes
from tfpcd.generated.draws import Rng, direction, log_uniform, rotation, waves
from tfpcd.generated.parts import join
from tfpcd.generated.scans import Kind, Scan, Truth, with_outliers
from tfpcd.generated.solids import as_mesh
from tfpcd.geometry.closest import closest_on_mesh
from tfpcd.geometry.cloud import Mesh
from tfpcd.geometry.neighbours import nearest
from tfpcd.geometry.sampling import face_normals, sample_surface

_MOST_POINTS = 70_000
# A scan with more noise than this, in spacings, gets more points in step, so that it shows as much detail.
_MILD_NOISE = 0.38


def surface_area(mesh: Mesh) -> float:
    a, b, c = mesh.vertices[mesh.faces].swapaxes(0, 1)
    return float(np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2)


def thin_evenly(points: np.ndarray, count: int) -> np.ndarray:
    """The rows of `count` even points, by dropping the most crowded in rounds (after Yuksel 2015)."""
    rows = np.arange(len(points))
    while len(rows) > count:
        distances, near = nearest(points[rows], points[rows], min(5, len(rows)))
        crowding = ((distances[:, 1:] + 1e-12) ** -4).sum(1)
        worst = np.flatnonzero(crowding >= crowding[near[:, :4]].max(1))
        # Dropping all at once would spare no time, and would leave gaps at the end.
        dropped = min(max((len(rows) - count) // 2, len(rows) // 40, 1), len(rows) - count)
        rows = np.delete(rows, worst[np.argsort(-crowding[worst])[:dropped]])
    return rows


def even_sample(mesh: Mesh, count: int, rng: Rng, choice: int = 5) -> np.ndarray:
    """Evenly spread points, chosen among `choice` times as many random ones."""
    pool = sample_surface(mesh, choice * count, rng)[0]
    return pool[thin_evenly(pool, count)]


def _pattern(mesh: Mesh, count: int, spacing: float, rng: Rng) -> tuple[np.ndarray, np.ndarray]:
    """About `count` points with their faces: even, random, of uneven density, in slices or on a grid."""
    pattern = rng.choice(["even", "random", "uneven", "slices", "grid"], p=[0.52, 0.3, 0.07, 0.05, 0.06])
    if pattern == "random" or count > 16_000:
        return sample_surface(mesh, count, rng)
    surplus = {"even": rng.choice([2, 5, 8]) if count < 6000 else 3, "slices": 40 if count < 6000 else 20}
    pool, faces = sample_surface(mesh, count * surplus.get(pattern, 8), rng)
    if pattern == "uneven":
        along = pool @ direction(rng)
        along = (along - np.quantile(along, rng.uniform(0.4, 0.8))) / along.std()
        density = rng.uniform(2, 30) ** (np.tanh(along * rng.choice([1, 50])) / 2 - 0.5)
        rows = np.flatnonzero(rng.random(len(pool)) < density)[:count]
    elif pattern == "grid":
        step = spacing * rng.uniform(0.9, 1.3)
        cells = np.unique(np.floor(pool / step) @ [1, 2**16, 2**32], return_index=True)[1]
        pool, faces = closest_on_mesh(mesh, (np.floor(pool[cells] / step) + 0.5) * step)
        rows = np.unique(np.floor(pool / step * 2 + 0.3) @ [1, 2**16, 2**32], return_index=True)[1]
    else:
        if pattern == "slices":
            on_slice = (pool @ direction(rng) / (spacing * rng.uniform(0.9, 1.9))) % 1 < 0.06
            pool, faces = pool[on_slice], faces[on_slice]
        rows = thin_evenly(pool, count)
    return pool[rows], faces[rows]


def clean_scan(mesh: Mesh, points: np.ndarray, faces: np.ndarray, rng: Rng) -> Scan:
    """The scan that has no noise, of `points` on those `faces` of a mesh."""

    def truth(count: int) -> Truth:
        return Truth(sample_surface(mesh, count, rng)[0], np.full(count, surface_area(mesh) / count))

    with np.errstate(invalid="ignore"):  # A face with no area has no normal.
        normals = np.nan_to_num(face_normals(mesh, faces))
    return Scan(points, points, normals, np.full(len(points), Kind.SURFACE), mesh, truth)


def measured_scan(mesh: Mesh, points: np.ndarray, rng: Rng) -> Scan:
    """A real scan of a known mesh. Each point is taken to have come from the nearest place on it."""
    return replace(clean_scan(mesh, *closest_on_mesh(mesh, points), rng), points=points)


def scan_all_round(mesh: Mesh, rng: Rng) -> Scan:
    """A whole surface, with no noise or up to four spacings of it, which may vary from place to place."""
    none = 0.0
    mild = rng.uniform(0.02, 0.5)
    heavy = float(log_uniform(rng, 0.4, 4))
    noise = rng.choice([none, mild, heavy], p=[0.5, 0.25, 0.25])
    readable = log_uniform(rng, 300, 1000) if rng.random() < 0.04 else 950 * 12 ** rng.random() ** 1.4
    count = int(min(readable * max(noise / _MILD_NOISE, 1) ** 2, _MOST_POINTS))
    spacing = (surface_area(mesh) / count) ** 0.5
    scan = clean_scan(mesh, *_pattern(mesh, count, spacing, rng), rng)

    errors = rng.normal(0, noise * spacing, scan.points.shape)
    if rng.random() < 0.1:
        errors = errors[:, :1] * direction(rng)
    if rng.random() < 0.12:
        errors *= np.clip(0.5 + rng.choice([0.5, 5]) * waves(scan.points, 1.2, rng), 0, 1)[:, None]
    if rng.random() < 0.05:
        errors *= rng.exponential(0.7, (len(errors), 1)) ** 0.5
    scan = replace(scan, points=scan.points + errors)
    return with_outliers(scan, (2 + 4 * noise) * spacing, rng) if rng.random() < 0.1 else scan


def scan_small_things(rng: Rng) -> Scan:
    """Separate things of 8 to 80 points each, on a loose grid."""
    each, pitch = log_uniform(rng, 8, 80), log_uniform(rng, 2.5, 12)
    side = int((1500 / each) ** 0.5)
    places = np.stack(np.meshgrid(range(side), range(side), 0), -1).reshape(-1, 3)
    places = pitch * (places + rng.choice([0, 0.15]) * rng.normal(size=places.shape))
    thing = as_mesh(Manifold.sphere(0.5, 16) if rng.random() < 0.6 else Manifold.cube(rng.uniform(0.1, 1, 3)))
    mesh = join([Mesh(thing.vertices @ rotation(rng) + place, thing.faces) for place in places])
    return clean_scan(mesh, *sample_surface(mesh, int(each * len(places)), rng), rng)


def scan_sparsely(rng: Rng) -> Scan:
    """A few dozen or hundred points of one plain thing: a ball, a box or a plate."""
    size = log_uniform(rng, 0.4, 1, 3) ** rng.integers(2)
    plate = Mesh(np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]]), np.array([[0, 1, 2], [0, 2, 3]]))
    things = [as_mesh(Manifold.sphere(0.5, 48)), as_mesh(Manifold.cube()), plate]
    thing = things[rng.choice(3, p=[0.5, 0.2, 0.3])]
    mesh = Mesh(thing.vertices * size, thing.faces)
    count = int(log_uniform(rng, 32, 800))
    spacing = (surface_area(mesh) / count) ** 0.5
    scan = clean_scan(mesh, *_pattern(mesh, count, spacing, rng), rng)
    noise = rng.choice([0, 0, rng.uniform(0, 0.4)]) * spacing
    return replace(scan, points=scan.points + rng.normal(0, noise, scan.points.shape))


def scan_relief(rng: Rng) -> Scan:
    """A plate with ripples or bumps that are 5 to 20 spacings long, scanned without noise."""
    side = rng.uniform(30, 70)
    terms = int(rng.choice([1, 1, 2, 6]))
    turns = rng.uniform(0, 2 * np.pi, terms)
    lengths = log_uniform(rng, 5, 20, terms)
    frequencies = 2 * np.pi / lengths * np.stack([np.cos(turns), np.sin(turns)])
    amplitudes = rng.uniform(0.03, 0.2) * lengths / terms**0.5
    axis = np.arange(0, side, 0.5)
    mesh = scenes.ground(axis, axis, lambda places: np.sin(places @ frequencies) @ amplitudes)
    if rng.random() < 0.5:
        return clean_scan(mesh, *_pattern(mesh, int(surface_area(mesh)), 1, rng), rng)
    places = np.stack(np.meshgrid(axis[1::2], axis[1::2]), -1).reshape(-1, 2)
    places += rng.choice([0, 0.3]) * rng.uniform(-1, 1, places.shape)
    above = np.column_stack([places, np.sin(places @ frequencies) @ amplitudes])
    return clean_scan(mesh, *closest_on_mesh(mesh, above), rng)


def scan_profiles(rng: Rng) -> Scan:
    """Seven or more parallel lines across a rolling plate, which lie up to 25 spacings apart."""
    gap = float(log_uniform(rng, 3, 25))
    lines = int(log_uniform(rng, 7, 40))
    length = rng.uniform(60, 300)
    frequencies = rng.normal(size=(2, 3)) / (gap * log_uniform(rng, 2, 12))
    amplitudes = rng.choice([0, 1, 1]) * rng.uniform(0, 0.2, 3) / np.linalg.norm(frequencies, axis=0)

    def height(places: np.ndarray) -> np.ndarray:
        return np.asarray(np.sin(places @ frequencies) @ amplitudes)

    mesh = scenes.ground(np.linspace(0, length, 120), np.linspace(0, gap * (lines - 1), 4 * lines), height)
    places = np.stack(np.meshgrid(np.arange(length), gap * np.arange(lines)), -1).reshape(-1, 2)
    places[:, 0] += rng.choice([0, 0.3]) * rng.uniform(-1, 1, len(places))
    scan = clean_scan(mesh, *closest_on_mesh(mesh, np.column_stack([places, height(places)])), rng)
    deviations = rng.choice([0, 1, 1]) * log_uniform(rng, 0.02, 1) * rng.choice([[0, 0, 1], [1, 1, 1]])
    return replace(scan, points=scan.points + deviations * rng.normal(size=scan.points.shape), in_lines=True)


def scan_wires(paths: np.ndarray, spacing: float, rng: Rng) -> Scan:
    """Points along `(W, P, 3)` paths. A wire's truth counts as a ribbon that is one spacing wide."""
    length = np.linalg.norm(np.diff(paths[0], axis=0), axis=1).sum()

    def along(shares: np.ndarray) -> np.ndarray:
        knots = np.linspace(0, 1, paths.shape[1])
        return np.concatenate(
            [np.stack([np.interp(shares, knots, axis) for axis in path.T], 1) for path in paths]
        )

    def truth(count: int) -> Truth:
        each = count // len(paths) + 1
        return Truth(along(np.linspace(0, 1, each)), np.full(each * len(paths), length * spacing / each))

    count = max(int(length / spacing), 2)
    clean = along(np.sort(np.arange(count) + rng.choice([0, 0.15, 0.6]) * rng.normal(size=count)) / count % 1)
    points = clean + rng.normal(0, rng.choice([0, 1, 1]) * log_uniform(rng, 0.02, 0.3) * spacing, clean.shape)
    return Scan(points, clean, 0 * clean, np.full(len(clean), Kind.WIRE), scenes.wire_mesh(paths), truth)


def with_haze(scan: Scan, rng: Rng) -> Scan:
    """Adds a few loose points, such as dust or insects, in a box that reaches past the scan."""
    low, high = scan.points.min(0), scan.points.max(0)
    count = int(len(scan.points) * log_uniform(rng, 0.004, 0.05)) + 1
    dust = rng.uniform(low, high, (count, 3)) + (high - low).max() * rng.uniform(-0.4, 0.4, (count, 3))
    points, clean, normals, kinds = (
        np.concatenate(parts)
        for parts in zip(
            (scan.points, scan.clean, scan.normals, scan.kinds),
            (dust, dust, np.zeros_like(dust), np.full(count, Kind.LOOSE)),
            strict=True,
        )
    )
    return replace(scan, points=points, clean=clean, normals=normals, kinds=kinds)


def scan_lone_wires(rng: Rng) -> Scan:
    """A few wires with nothing else in sight."""
    return scan_wires(scenes.wire_paths(float(log_uniform(rng, 35, 500)), rng.uniform(3, 25), rng), 1, rng)
