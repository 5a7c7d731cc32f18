"""Simulated sensors, which cast rays at a scene and so see only what nothing hides."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter

from tfpcd.generated import scenes
from tfpcd.generated.draws import Rng, direction, log_uniform
from tfpcd.generated.rays import cast_rays, view_axes
from tfpcd.generated.samplers import scan_wires
from tfpcd.generated.scans import Kind, Scan, Truth, combined, with_outliers
from tfpcd.generated.scenes import Scene
from tfpcd.geometry.cloud import Mesh
from tfpcd.geometry.neighbours import nearest
from tfpcd.geometry.sampling import face_normals

# `(R, 2)` places in the unit square to the `(R, 3)` unit directions of a sensor's field of view.
Aim = Callable[[np.ndarray], np.ndarray]
# A ray that meets a surface at a smaller cosine gives no return.
_GRAZING = 0.02


def _look(
    scene: Scene, origin: np.ndarray, aim: Aim, pattern: np.ndarray, rng: Rng
) -> tuple[Scan, np.ndarray]:
    """The scan without noise of the rays at the places `pattern`, and which of them gave a return."""
    mesh = scene.mesh()
    centre, right, up = aim(0.5 + np.array([[0, 0], [1e-3, 0], [0, 1e-3]]))
    solid_angle = np.linalg.norm(np.cross(right - centre, up - centre)) * 1e6

    def returns(places: np.ndarray) -> tuple[np.ndarray, ...]:
        directions = aim(places)
        rays, distances, faces = cast_rays(mesh, origin, directions)
        normals = face_normals(mesh, faces)
        cosines = np.abs((normals * directions[rays]).sum(1))
        points = origin + distances[:, None] * directions[rays]
        areas = solid_angle / len(places) * distances**2 / cosines.clip(_GRAZING)
        return tuple(values[cosines > _GRAZING] for values in (points, areas, normals, faces, rays))

    points, _, normals, faces, rays = returns(pattern)
    kinds = np.where(faces < len(mesh.faces) - len(scene.leaves.faces), Kind.SURFACE, Kind.LOOSE)

    def truth(count: int) -> Truth:
        return Truth(*returns(rng.random((count * len(pattern) // max(len(rays), len(pattern) // 8), 2)))[:2])

    return Scan(points, points, normals, kinds, mesh, truth, in_lines=True), rays


def _raster(count: float, aspect: float) -> np.ndarray:
    """`(rows, columns, 2)` places, about `count`, in rows `aspect` times as far apart as the columns."""
    rows, columns = round((count / aspect) ** 0.5), round((count * aspect) ** 0.5)
    return np.stack(np.meshgrid((np.arange(columns) + 0.5) / columns, (np.arange(rows) + 0.5) / rows), -1)


def _pinhole(forward: np.ndarray, width: float) -> Aim:
    def aim(places: np.ndarray) -> np.ndarray:
        rays = np.column_stack([(places - 0.5) * width, np.ones(len(places))]) @ view_axes(forward)
        return rays / np.linalg.norm(rays, axis=1, keepdims=True)

    return aim


def _along_rays(scan: Scan, origin: np.ndarray, errors: np.ndarray) -> Scan:
    rays = scan.clean - origin
    return replace(scan, points=scan.points + rays * (errors / np.linalg.norm(rays, axis=1))[:, None])


def spinning_lidar(rng: Rng, degrees: float | None = None) -> Scan:
    """A sector of a frame in a street. As in real sensors, the lasers may sit above the origin."""
    scene = scenes.street(rng)
    height = rng.uniform(0.8, 2.3)
    scene = Scene(*(Mesh(part.vertices - [0, 0, height], part.faces) for part in scene))
    rings = int(rng.choice([16, 16, 24, 32, 32, 64]))
    step = np.radians(log_uniform(rng, 0.12, 0.4))
    low, high = np.radians([rng.uniform(-30, -14), rng.uniform(2, 14)])
    width = np.radians(degrees) if degrees else min(step * rng.uniform(1300, 2600) / rings, 1.4)

    def aim(places: np.ndarray) -> np.ndarray:
        azimuth = (places[:, 0] - 0.5) * width
        elevation = low + places[:, 1] * (high - low)
        level = np.cos(elevation)
        return np.stack([level * np.cos(azimuth), level * np.sin(azimuth), np.sin(elevation)], 1)

    columns = round(width / step)
    levels = ((np.arange(rings) + 0.5 + rng.choice([0, 0.12]) * rng.normal(size=rings)) / rings).clip(0, 1)
    across = (np.arange(columns) + rng.random((rings, 1)) ** rng.integers(2)) / columns
    pattern = np.stack(np.broadcast_arrays(across, levels[:, None] ** rng.uniform(0.7, 1)), -1).reshape(-1, 2)
    pattern = pattern[rng.random(len(pattern)) > rng.choice([0, 0.02, 0.1])]
    origin = np.array([0, 0, rng.choice([0, 0.1, 0.2])])
    scan, _ = _look(scene, origin, aim, pattern, rng)
    scan = _along_rays(scan, origin, rng.normal(0, log_uniform(rng, 0.003, 0.03), len(scan.points)))
    return replace(scan, in_rings=True)


def aerial_lidar(rng: Rng) -> Scan:
    """A tile from 500 m up: all first returns, or one class of them, and sometimes power lines."""
    spacing = float(log_uniform(rng, 0.2, 2))
    count = rng.uniform(1500, 5000)
    size = spacing * count**0.5
    scene = scenes.landscape(size, rng)
    origin = np.array([*rng.normal(0, 70, 2), 500])
    if rng.random() < 0.3:
        pattern = rng.random((int(count), 2))
    else:
        pattern = _raster(count, float(log_uniform(rng, 1, 5))).reshape(-1, 2)
        pattern += rng.normal(0, rng.uniform(0, 0.3) / count**0.5, pattern.shape)
    aim = _pinhole(-origin, size / 500)
    scan, _ = _look(scene, origin, aim, pattern, rng)
    if rng.random() < 0.3:  # The ground class, which is thin under trees and missing under roofs.
        ground, reached = _look(Scene(scene.ground), origin, aim, pattern, rng)
        seen = reached[nearest(scan.points, ground.points)[0][:, 0] < 1e-6]
        scan = replace(_look(Scene(scene.ground), origin, aim, pattern[seen], rng)[0], in_lines=False)
    scan = _along_rays(scan, origin, rng.normal(0, log_uniform(rng, 0.01, 0.15), len(scan.points)))
    if rng.random() < 0.5:
        paths = scenes.wire_paths(size, spacing * rng.uniform(2.5, 14), rng)
        paths[..., 2] += np.quantile(scan.points[:, 2], 0.95) + rng.uniform(4, 20) - paths[..., 2].min()
        scan = combined([scan, scan_wires(paths, spacing * rng.uniform(0.4, 1.5), rng)])
    return scan


def depth_camera(thing: Mesh, rng: Rng) -> Scan:
    """A view of a table. Errors grow with the squared depth, are shared by neighbours, and come in steps."""
    # A camera that matches windows of pixels blurs its errors, and its disparities come in steps.
    matches_windows = rng.random() < 0.65
    if matches_windows:
        noise = float(log_uniform(rng, 0.25, 2))
        blur = rng.uniform(0.7, 3)
    else:
        noise = float(log_uniform(rng, 0.05, 2.5))
        blur = rng.choice([0, 0, 0.7])
    coherence = 1 + 3 * blur**2
    raster = _raster(min(2000 * max(3 * noise**2 * coherence, 1), 40_000), 1)
    origin = (direction(rng) * [1, 0.5, 0] + [0, -0.7, rng.uniform(0.3, 1.5)]) * rng.uniform(5, 8)
    distance = np.linalg.norm(origin)
    width = rng.uniform(1.5, 4.5) / distance
    aim = _pinhole([0, 0, 0.6] - origin, width)
    scan, rays = _look(scenes.table_top(thing, rng), origin, aim, raster.reshape(-1, 2), rng)

    field = gaussian_filter(rng.normal(size=raster.shape[:2]), blur).ravel()
    ranges = np.linalg.norm(scan.clean - origin, axis=1)
    depth = (scan.clean - origin) @ aim(np.full((1, 2), 0.5))[0]
    error = noise * width / len(raster) / distance
    disparity = 1 / depth + error * field[rays] / field.std()
    if matches_windows or rng.random() < 0.3:
        step = error * rng.uniform(1, 4)
        disparity = np.round((0.75 * disparity + 0.25 / depth) / step) * step
    return replace(_along_rays(scan, origin, ranges / (disparity * depth) - ranges), coherence=coherence)


def line_scanner(thing: Mesh, rng: Rng) -> Scan:
    """One view in lines up to 25 spacings apart, of an object or of hills."""
    aspect = float(log_uniform(rng, 1, 25))
    if rng.random() < 0.5:
        scene = Scene(thing)
        origin = 6 * direction(rng)
        width = rng.uniform(0.2, 0.35)
    else:
        scene = Scene(scenes.landscape(2, rng).ground)
        origin = 6 * direction(rng) * 0.4 + [0, 0, 6]
        width = 0.3
    pattern = _raster(aspect * log_uniform(rng, 6, 40) ** 2 + 1500 / aspect, aspect)
    scan, _ = _look(scene, origin, _pinhole(-origin, width), pattern.reshape(-1, 2), rng)
    noise = rng.choice([0, 1]) * log_uniform(rng, 0.03, 1.2) * 6 * width / pattern.shape[1]
    return _along_rays(scan, origin, rng.normal(0, noise, len(scan.points)))


def overlapping_views(thing: Mesh, rng: Rng) -> Scan:
    """Range scans of one object from several sides, which are not quite in register."""
    noise = float(log_uniform(rng, 0.03, 2))
    views = []
    pattern = _raster(min(4500 * max(5 * noise**2, 1), 25_000), 1)
    spacing = 2.4 / len(pattern)
    for _ in range(rng.integers(2, 7)):
        origin = 6 * direction(rng)
        view, _ = _look(Scene(thing), origin, _pinhole(-origin, 0.4), pattern.reshape(-1, 2), rng)
        view = _along_rays(view, origin, rng.normal(0, noise * spacing, len(view.points)))
        views.append(replace(view, points=view.points + rng.normal(0, 0.6 * noise * spacing, 3)))
    scan = combined(views, thing)

    def truth(count: int) -> Truth:
        """Where views overlap their areas would count twice, so the density of the points gives them."""
        points = scan.truth(count).points
        neighbours = 8
        return Truth(points, np.pi * nearest(points, points, neighbours + 1)[0][:, -1] ** 2 / neighbours)

    whole = replace(scan, truth=truth, in_lines=False)
    return with_outliers(whole, (2 + 4 * noise) * spacing, rng) if rng.random() < 0.2 else whole
