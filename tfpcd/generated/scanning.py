"""Simulated scans of a mesh, with the truth about the surface around each scanned point."""

import numpy as np
import point_cloud_utils

from tfpcd.generated.draws import Rng
from tfpcd.geometry.baselines import farthest_points
from tfpcd.geometry.cloud import Mesh
from tfpcd.geometry.neighbours import nearest
from tfpcd.geometry.sampling import face_normals, sample_surface

SCAN_POINTS, QUERIES = 1024, 6
_POOL = 24


def even_sample(mesh: Mesh, count: int, rng: Rng, choice: int = 6) -> np.ndarray:
    """Evenly spread points: the farthest among `choice` times as many random ones."""
    pool = sample_surface(mesh, choice * count, rng)[0]
    return pool[farthest_points(pool, count)]


def _area(mesh: Mesh) -> float:
    a, b, c = mesh.vertices[mesh.faces].swapaxes(0, 1)
    return float(np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2)


def _closest(mesh: Mesh, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nearest point of the mesh to each point, and its face."""
    faces = np.ascontiguousarray(mesh.faces, np.int64)
    _, face, weights = point_cloud_utils.closest_points_on_mesh(
        points, np.ascontiguousarray(mesh.vertices), faces
    )
    closest = np.einsum("qc,qcd->qd", weights, mesh.vertices[faces[face]])
    return np.where(np.isfinite(closest), closest, points), face  # A face with no area gives no weights.


def _density(pool: np.ndarray, rng: Rng) -> np.ndarray:
    """A relative density at each point: a slope or a step, of up to 30 to 1."""
    along = pool @ rng.normal(size=3)
    along = (along - np.quantile(along, rng.uniform(0.4, 0.8))) / along.std()
    return rng.uniform(2, 30) ** (np.tanh(along * rng.choice([1, 50])) / 2 - 0.5)


def _scan(mesh: Mesh, count: int, spacing: float, rng: Rng) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`count` points in some pattern, many more as the truth, and the area that each of those stands for."""
    pattern = rng.choice(["even", "random", "uneven", "lines", "grid"], p=[0.46, 0.32, 0.06, 0.09, 0.07])
    truth = sample_surface(mesh, _POOL * count * (4 if pattern in ("uneven", "lines") else 1), rng)[0]
    areas = np.full(len(truth), spacing**2 * count / len(truth))
    points = sample_surface(mesh, count, rng)[0]
    if pattern == "even":
        points = even_sample(mesh, count, rng, int(rng.choice([2, 4, 6, 10])))
    elif pattern == "uneven":
        density = _density(truth, rng)
        kept = rng.random(len(truth)) < density
        truth, areas = truth[kept], (areas / density)[kept]
        points, truth, areas = truth[:count], truth[count:], areas[count:] * len(truth) / (len(truth) - count)
    elif pattern == "lines":
        direction = rng.normal(size=3)
        phase = truth @ direction / np.linalg.norm(direction) / (spacing * rng.uniform(0.9, 1.9))
        on_lines = truth[phase % 1 < 0.05][: count * int(rng.choice([2, 4]))]
        points = on_lines[farthest_points(on_lines, count)] if len(on_lines) > count else points
    elif pattern == "grid":
        step, shift = spacing * rng.uniform(0.75, 1.2, 3) ** rng.integers(2), rng.random(3)
        cells = np.floor(truth / step + shift)
        nodes = cells[np.unique(cells @ [1, 2**16, 2**32], return_index=True)[1]] + 0.5 - shift
        chosen = _closest(mesh, (nodes + rng.choice([0, 0.25]) * rng.uniform(-1, 1, nodes.shape)) * step)[0]
        chosen = chosen[
            np.unique(np.floor(chosen / step * 2 + shift) @ [1, 2**16, 2**32], return_index=True)[1]
        ]
        points = chosen if len(chosen) >= SCAN_POINTS else points
    return points, truth[: _POOL * count], areas[: _POOL * count] * max(len(truth) / (_POOL * count), 1)


def _spoil(points: np.ndarray, spacing: float, rng: Rng) -> np.ndarray:
    """Adds noise to some scans, in all directions or along the line of sight, and outliers to a few."""
    if rng.random() < 0.42:
        noise = rng.normal(0, spacing * rng.uniform(0.02, 0.42), points.shape)
        sight = rng.normal(size=3)
        points = points + (noise if rng.random() < 0.85 else noise[:, :1] * sight / np.linalg.norm(sight))
    if rng.random() < 0.05:
        points = points + rng.normal(0, 2 * spacing, points.shape) * (rng.random((len(points), 1)) < 0.005)
    return points


def _foliage(truth: np.ndarray, spacing: float, rng: Rng) -> np.ndarray:
    """Points that fill volumes, as leaves do, `_POOL` times as many as a scan would have."""
    crowns = []
    for center in truth[: rng.integers(1, 6)]:
        radii = spacing * rng.uniform(1.5, 4) * rng.uniform(0.6, 1.6, 3)
        count = int(np.clip(radii.prod() / spacing**3 * rng.uniform(1, 6), 10, 250))
        crowns.append(center + radii * (rng.normal(size=3) + 0.7 * rng.normal(size=(_POOL * count, 3))))
    return rng.permutation(np.concatenate(crowns))


def _queries(points: np.ndarray, near: np.ndarray, rng: Rng) -> np.ndarray:
    """`(N, QUERIES, 3)` places in or beside each point's cell, made from the scan alone.

    Queries drawn from the true surface would give it away, and teach the network to trust any place.
    """
    offsets, rows = points[near] - points[:, None], np.arange(len(points))
    # Three tries for each query, of which the first that is close enough to the cell stands.
    shape = (len(points), QUERIES, 3)
    partners = offsets[rows[:, None, None, None], rng.integers(1, near.shape[1], (*shape, 2))]
    tries = (rng.normal([0.3, 0.0], 0.22, (*shape, 2))[..., None] * partners).sum(3)
    blur = np.linalg.norm(offsets[:, -1], axis=1)[:, None] * np.geomspace(0.01, 0.1, QUERIES)
    tries += blur[..., None, None] * rng.normal(size=tries.shape)
    gaps = nearest(points, (points[:, None, None] + tries).reshape(-1, 3))[0].reshape(shape)
    chosen = np.argmin(np.maximum(np.linalg.norm(tries, axis=-1) / gaps, 1.4), 2)
    return points[:, None] + tries[rows[:, None], np.arange(QUERIES), chosen]


def simulate_scan(mesh: Mesh, neighbours: int, rng: Rng) -> dict[str, np.ndarray]:
    """`SCAN_POINTS` points from a part of a scan, and what the upsampler should find at each.

    A point's cell is the part of the surface that is nearer to it than to any other point.

    Returns:
        `points`; their nearest `neighbours`; `whole`, false where the cut took a neighbour away; each cell's
        `area`, and its `mean` and `spread` (covariance); the point's `foot` on the surface and
        the `normal` there; and `queries` near the cell with the `moves` that take them to the surface. All
        but `points` are offsets, in units of the scan's mean spacing.
    """
    count = int(SCAN_POINTS * rng.uniform(1, 2) ** 2)
    spacing = (_area(mesh) / count) ** 0.5
    points, truth, areas = _scan(mesh, count, spacing, rng)
    points, surface_points = _spoil(points, spacing, rng), len(points)
    if rng.random() < 0.07:
        leaves = _foliage(truth, spacing, rng)
        points, truth = np.concatenate([points, leaves[::_POOL]]), np.concatenate([truth, leaves])
        areas = np.concatenate([areas, np.full(len(leaves), spacing**2 / _POOL)])

    center = points[rng.integers(len(points))]
    reach = np.linalg.norm(points - center, axis=1)
    rows = np.argsort(reach)[:SCAN_POINTS]
    kept = points[rows]
    distances, near = nearest(kept, kept, neighbours)
    whole = distances[:, -1] <= nearest(points, kept, neighbours)[0][:, -1]
    inside = np.linalg.norm(truth - center, axis=1) < reach[rows[-1]] + 2 * spacing
    truth, areas = truth[inside], areas[inside]
    cell = nearest(kept, truth)[1][:, 0]

    members = np.bincount(cell, minlength=SCAN_POINTS)
    offsets = truth - kept[cell]
    terms = np.column_stack([areas, offsets, (offsets[:, :, None] * offsets[:, None]).reshape(-1, 9)])
    sums = np.stack([np.bincount(cell, term, SCAN_POINTS) for term in terms.T], 1)
    mean, second = np.split(sums[:, 1:] / np.maximum(members, 1)[:, None], [3], 1)
    spread = second.reshape(-1, 3, 3) - mean[:, :, None] * mean[:, None]

    queries = np.concatenate([kept[:, None], _queries(kept, near, rng)], 1)
    closest, face = _closest(mesh, queries.reshape(-1, 3))
    closest = closest.reshape(queries.shape)
    on_surface = (rows < surface_points)[:, None]
    with np.errstate(invalid="ignore"):  # A face with no area has no normal.
        normal = np.nan_to_num(face_normals(mesh, face[:: QUERIES + 1])) * on_surface
    moves = (closest - queries) * on_surface[..., None] / spacing
    return {
        "points": (kept - center) / spacing,
        "neighbours": near,
        "whole": whole,
        "area": sums[:, 0] / spacing**2,
        "mean": mean / spacing,
        "spread": spread / spacing**2,
        "foot": moves[:, 0],
        "normal": normal,
        "queries": (queries[:, 1:] - kept[:, None]) / spacing,
        "moves": moves[:, 1:],
    }
