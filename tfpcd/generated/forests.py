"""Plants as LiDAR records them: a pulse may return from any depth of a crown, so they are volumes."""

import numpy as np
from manifold3d import Manifold

from tfpcd.generated import scenes
from tfpcd.generated.draws import Rng, log_uniform, rotation
from tfpcd.generated.parts import join
from tfpcd.generated.samplers import clean_scan, surface_area
from tfpcd.generated.scans import Kind, Scan, Truth, combined
from tfpcd.generated.solids import as_mesh
from tfpcd.geometry.cloud import Mesh
from tfpcd.geometry.neighbours import nearest
from tfpcd.geometry.sampling import face_normals, sample_surface

# Between the returns, in metres. A sparse survey has about one return a tree.
_USUAL_SPACINGS, _SPARSE_SPACINGS = (0.2, 1.5), (1.5, 8)
_MOST_TREES = 30_000


def scan_forest(rng: Rng) -> Scan:
    """From the air: all returns, or only the plants', as in one class of a tile. Lengths are in metres."""
    spacing = float(log_uniform(rng, *(_SPARSE_SPACINGS if rng.random() < 0.15 else _USUAL_SPACINGS)))
    count = int(log_uniform(rng, 1500, 20_000))
    ground = scenes.landscape(0.7 * spacing * count**0.5, rng).ground
    radius = float(log_uniform(rng, 0.7, 5))
    tallest = float(log_uniform(rng, max(2.5, 4 * spacing), 40))
    trees = min(int(rng.uniform(0.1, 0.5) * surface_area(ground) / radius**2) + 1, _MOST_TREES)
    radius = max(radius, (0.1 * surface_area(ground) / trees) ** 0.5)
    stems = sample_surface(ground, trees, rng)[0][:, :2]
    radii, heights = radius * rng.uniform(0.5, 1.5, trees), tallest * rng.uniform(0.3, 1, trees)
    pointedness = rng.uniform(1, 3)
    depth = rng.uniform(0.1, 1)
    shrubs = float(log_uniform(rng, 0.1, 1.5))
    ground_share = rng.choice([0, 0, rng.uniform(0.05, 0.5)])
    shrub_share = rng.uniform(0, 0.6)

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
    if rng.random() < 0.6:  # Scan lines. The plants' points may move to them, as they lie on no surface.
        gap = spacing * rng.uniform(0.8, 2.5)
        lines = np.round(clean[:, 0] / gap) + rng.normal(0, rng.uniform(0.02, 0.2), count)
        clean[:, 0] = np.where(on_ground, clean[:, 0], gap * lines)
    points = clean + on_ground[:, None] * [0, 0, 1] * rng.normal(0, rng.uniform(0, 0.1) * spacing, (count, 1))
    kinds = np.where(on_ground, Kind.SURFACE, Kind.LOOSE)
    return Scan(points, clean, face_normals(ground, faces), kinds, ground, truth)


def scan_tree(rng: Rng) -> Scan:
    """From close by: clusters of leaves, often around branches that were measured as surfaces."""
    clusters = int(log_uniform(rng, 1, 60))
    centres = rng.normal(size=(clusters, 3))
    radii = log_uniform(rng, 0.5, 1.5, 3) * rng.uniform(0.3, 3) / clusters**0.3
    has_outline = rng.random() < 0.6
    inward = rng.uniform(0.2, 0.4)

    def leaves(wanted: int) -> np.ndarray:
        offsets = rng.normal(size=(wanted, 3))
        lengths = rng.random((wanted, 1)) ** inward / np.linalg.norm(offsets, axis=1, keepdims=True)
        return rng.choice(centres, wanted) + radii * offsets * (lengths if has_outline else 0.5)

    def branch() -> Mesh:
        radius = float(log_uniform(rng, 0.03, 0.3))
        rod = as_mesh(Manifold.cylinder(3, radius, radius / 2, 16))
        return Mesh(rod.vertices @ rotation(rng), rod.faces)

    def truth(wanted: int) -> Truth:
        return Truth(leaves(wanted), np.full(wanted, len(points) * spacing**2 / wanted))

    points = leaves(int(log_uniform(rng, 500, 15_000)))
    wood = join([branch() for _ in range(rng.integers(1, 6))])
    spacing = np.median(nearest(points, points[:200], 4)[0][:, -1])
    crown = Scan(points, points, np.zeros_like(points), np.full(len(points), Kind.LOOSE), wood, truth)
    if rng.random() < 0.5:
        return crown
    bark = clean_scan(wood, *sample_surface(wood, len(points) // int(rng.integers(1, 5)), rng), rng)
    return combined([crown, bark], wood)
