"""How often `compare --align` finds the pose, on generated parts thrown into random poses.

python benchmarks/alignment.py [--seed 0]

A trial's error is how far the flawless points of its scan end up from the part, at most, over the part's
radius. So a pose that a symmetry makes just as good counts as right.
"""

import argparse
import time

import numpy as np
from manifold3d import Manifold
from scipy.spatial.transform import Rotation

from tfpcd.alignment import align, move
from tfpcd.alignment.motions import rigid
from tfpcd.generated.bodies import random_body
from tfpcd.geometry.cloud import Mesh
from tfpcd.geometry.sampling import face_normals, sample_surface
from tfpcd.metrics import surface_distances

POINTS, NOISE, FOUND = 30_000, 0.002, 0.005


def parts(rng):
    def box(*sides):
        return Manifold.cube(sides, True)

    def rod(height, radius):
        return Manifold.cylinder(height, radius, radius, 128, True)

    bolts = [rod(1, 0.07).translate([0.8, 0, 0]).rotate([0, 0, 45 * i]) for i in range(8)]
    flange = rod(0.2, 1) + rod(0.5, 0.45).translate([0, 0, 0.2]) - rod(2, 0.25) - sum(bolts, Manifold())
    solids = {
        "bracket": box(2, 1, 0.2) + box(0.2, 0.7, 1).translate([0.9, 0.15, 0.5]) - rod(1, 0.2),
        "keyed flange": flange - box(0.12, 0.1, 2).translate([0.27, 0, 0]),
        "notched shaft": rod(2, 0.4) - box(0.16, 0.12, 0.3).translate([0.4, 0, 0.5]),
        "drilled cube": box(1, 1, 1) - rod(0.4, 0.05).translate([0.3, 0.15, 0.5]),
        "dimpled ball": Manifold.sphere(1, 96) - Manifold.sphere(0.15, 32).translate([1, 0, 0]),
    }
    meshes = {name: Mesh(s.to_mesh().vert_properties, s.to_mesh().tri_verts) for name, s in solids.items()}
    for name, mesh in (meshes | {f"body {i}": random_body(rng) for i in range(3)}).items():
        centred = mesh.vertices - (mesh.vertices.min(0) + mesh.vertices.max(0)) / 2
        yield name, Mesh(centred / np.linalg.norm(centred, axis=1).max(), mesh.faces.astype(int))


def trials(mesh, rng):
    """Each case's name, its flawless points, its scan, and what the scan is aligned to."""

    def noisy(points):
        return points + rng.normal(0, NOISE, points.shape)

    points, faces = sample_surface(mesh, POINTS, rng)
    normals = face_normals(mesh, faces)
    other = noisy(sample_surface(mesh, POINTS, rng)[0])
    direction = Rotation.random(rng=rng).apply([0, 0, 1])
    along, other_along = points @ direction, other @ direction
    yield "whole", points, noisy(points), mesh

    distances = np.linalg.norm(points - points[0], axis=1)
    bulge = 0.05 * (1 - (distances / np.quantile(distances, 0.2)) ** 2).clip(0)
    yield "a fifth bulges", points, noisy(points + bulge[:, None] * normals), mesh

    view = points[normals @ direction > 0.1]
    yield "one side", view, noisy(view), mesh

    piece = points[along > np.quantile(along, 0.7)]
    yield "30% of it", piece, noisy(piece), mesh

    table = rng.uniform(-1.5, 1.5, (POINTS, 3)) * [1, 1, 0] + [0, 0, points[:, 2].min() - 0.05]
    strays = rng.uniform(-2, 2, (POINTS // 20, 3))
    yield "on a table", points, noisy(np.concatenate([points, table, strays])), mesh

    low, high = np.quantile(along, [1 / 3, 2 / 3])
    yield "two scans, half shared", points[along > low], noisy(points[along > low]), other[other_along < high]


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--seed", type=int, default=0)
    rng = np.random.default_rng(parser.parse_args().seed)
    results = {}
    for part, mesh in parts(rng):
        for case, flawless, scan, fixed in trials(mesh, rng):
            thrown = rigid(Rotation.random(rng=rng).as_matrix(), rng.normal(0, 10, 3))
            start = time.process_time()
            motion = align(move(scan, thrown), fixed) @ thrown
            seconds = time.process_time() - start
            error = surface_distances(move(flawless, motion), mesh).max()
            results.setdefault(case, []).append((error, seconds))
            if error > FOUND:
                print(f"Missed: {part}, {case}, by {error:.3f}", flush=True)
    print("case: found, median error, median CPU seconds")
    for case, rows in results.items():
        found = sum(error <= FOUND for error, _ in rows)
        error, seconds = np.median(rows, axis=0)
        print(f"{case}: {found} of {len(rows)}, {error:.5f}, {seconds:.1f}")


if __name__ == "__main__":
    main()
