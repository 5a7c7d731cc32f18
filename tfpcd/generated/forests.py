"""A forest as aerial LiDAR records it: each pulse may return from several depths of a crown, and the ground."""

import numpy as np

from tfpcd.generated import scenes
from tfpcd.generated.draws import Rng, log_uniform
from tfpcd.generated.samplers import surface_area
from tfpcd.generated.scans import Kind, Scan, Truth
from tfpcd.geometry.neighbours import nearest
from tfpcd.geometry.sampling import face_normals, sample_surface


def scan_forest(rng: Rng) -> Scan:
    """All returns, or only those of the plants, as in one class of a classified tile. Lengths are in metres."""
    spacing, count = float(log_uniform(rng, 0.12, 1.3)), int(log_uniform(rng, 1500, 20_000))
    ground = scenes.landscape(0.7 * spacing * count**0.5, rng).ground
    radius, tallest = float(log_uniform(rng, 1, 5)), float(log_uniform(rng, 3, 30))
    trees = int(rng.uniform(0.1, 0.5) * surface_area(ground) / radius**2) + 1
    stems = sample_surface(ground, trees, rng)[0][:, :2]
    radii, heights = radius * rng.uniform(0.5, 1.5, trees), tallest * rng.uniform(0.3, 1, trees)
    pointedness, depth, shrubs = rng.uniform(1, 3), rng.uniform(0.1, 0.6), float(log_uniform(rng, 0.1, 1.5))
    ground_share, shrub_share = rng.choice([0, rng.uniform(0.05, 0.5)]), rng.uniform(0, 0.4)

    def returns(wanted: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Points, the ground's face below each, and which lie on it."""
        points, faces = sample_surface(ground, wanted, rng)
        distances, tree = (part[:, 0] for part in nearest(stems, points[:, :2]))
        outward = distances / radii[tree]
        in_crown = heights[tree] * (1 - 0.7 * outward**pointedness) * np.exp(-rng.exponential(depth, wanted))
        hits_crown = (outward < 1) & (rng.random(wanted) > shrub_share)
        on_ground = rng.random(wanted) < np.where(outward < 1, ground_share, 2 * ground_share)
        points[:, 2] += np.where(
            on_ground, 0, np.where(hits_crown, in_crown, rng.exponential(shrubs, wanted))
        )
        return points, faces, on_ground

    def truth(wanted: int) -> Truth:
        return Truth(returns(wanted)[0], np.full(wanted, 2 * surface_area(ground) / wanted))

    clean, faces, on_ground = returns(count)
    points = clean + on_ground[:, None] * [0, 0, 1] * rng.normal(0, rng.uniform(0, 0.1) * spacing, (count, 1))
    kinds = np.where(on_ground, Kind.SURFACE, Kind.LOOSE)
    return Scan(points, clean, face_normals(ground, faces), kinds, ground, truth)
