"""The quality and speed of `mesh`, beside Poisson reconstruction in Open3D.

python benchmarks/meshing.py quality FOLDER    # .npz shapes, peers.csv and protocol.py
python benchmarks/meshing.py speed [POINTS]    # a generated body; needs open3d
python benchmarks/meshing.py scans FOLDER PNG  # draws bun000.ply, room_scan1.pcd and Topography.laz
python benchmarks/meshing.py picture           # draws docs/meshing.png
"""

import resource
import sys
import time
from pathlib import Path

import numpy as np
import trimesh
from manifold3d import Manifold
from surface_quality import Benchmark

import tfpcd
from tfpcd.figures import draw_clouds
from tfpcd.generated.bodies import random_body
from tfpcd.generated.samplers import even_sample
from tfpcd.generated.solids import as_mesh
from tfpcd.geometry.closest import closest_on_mesh
from tfpcd.geometry.sampling import sample_surface

POISSONS = ("poisson_estimated_tuned", "poisson_true_normals")
# Of a body of radius 1. It is about a quarter of the spacing of a million points.
NOISE = 0.0005
SCANS = {"bun000.ply": {}, "room_scan1.pcd": {"sensor": [0, 0, 0]}, "Topography.laz": {"classes": [2]}}


def genus(solid):
    return solid.body_count - solid.euler_number / 2


def quality(folder):
    benchmark = Benchmark(Path(folder))

    def score(shape, count, mesh):
        # As a reader of STL sees it: in float32, with the vertices at one place merged.
        made = trimesh.Trimesh(mesh.vertices.astype(np.float32), mesh.faces)
        truth = trimesh.Trimesh(shape["vertices"], shape["faces"])
        return benchmark.protocol.mesh_scores(shape, mesh.vertices, mesh.faces) | {
            "watertight": made.is_volume,
            "right genus": made.is_volume and genus(made) == genus(truth),
            "faces": len(mesh.faces),
        }

    for count, noise in benchmark.protocol.MESH:
        scores, seconds = benchmark.run(tfpcd.mesh, score, count, noise)
        print(
            f"{count:,} points, noise {noise}%: {np.median(scores['faces']):,.0f} faces, {seconds:.2f} CPU s"
        )
        for measure in ("distance", "angle"):
            peers = (f"{method} {benchmark.peer(method, measure, count, noise):.2f}" for method in POISSONS)
            print(f"  {measure} {scores[measure].mean():.3f};", "; ".join(peers))
        print("  distance by shape:", scores["distance"].round(2))
        for promise in ("watertight", "right genus"):
            print(
                f"  {promise}: {scores[promise].sum()} of {len(benchmark.shapes)}",
                scores[promise].astype(int),
            )
        sys.stdout.flush()


def poisson(points):
    """Normals, orientation and Poisson, on a grid whose step is nearest the spacing of the points."""
    import open3d

    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points))
    cloud.estimate_normals()
    cloud.orient_normals_consistent_tangent_plane(15)
    depth = round(np.log2(len(points)) / 2)
    mesh, _ = open3d.geometry.TriangleMesh.create_from_point_cloud_poisson(cloud, depth=depth)
    return tfpcd.Mesh(np.asarray(mesh.vertices), np.asarray(mesh.triangles))


def distance_between(first, second):
    """The mean distance from each mesh to the other."""
    means = []
    for mesh, other in ((first, second), (second, first)):
        samples = sample_surface(mesh, 20_000, np.random.default_rng(0))[0]
        means.append(np.linalg.norm(closest_on_mesh(other, samples)[0] - samples, axis=1).mean())
    return np.mean(means)


def speed(count=1_000_000):
    rng = np.random.default_rng(7)
    body = random_body(rng)
    body.vertices /= np.linalg.norm(body.vertices, axis=1).max()
    points = sample_surface(body, int(count), rng)[0] + rng.normal(0, NOISE, (int(count), 3))
    for name, mesher in {"tfpcd": tfpcd.mesh, "Open3D": poisson}.items():
        mesher(points[:2000])  # Loads it.
        start, cpu_start = time.perf_counter(), time.process_time()
        mesh = mesher(points)
        seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        print(
            f"{name}: {seconds:.1f} s, {cpu_seconds:.1f} CPU s, {peak:.1f} GB at most so far, "
            f"{len(mesh.faces):,} faces, distance x1e3 {1e3 * distance_between(mesh, body):.3f}",
            flush=True,
        )


def scans(folder, path):
    clouds = {name: tfpcd.read_cloud(Path(folder, name)) for name in SCANS}
    rows = [[clouds[name].points, tfpcd.mesh(clouds[name], **options)] for name, options in SCANS.items()]
    for row in rows[1:]:  # These two have z up, and the picture y.
        row[0], row[1].vertices = (places[:, [1, 2, 0]] for places in (row[0], row[1].vertices))
    draw_clouds(path, rows, titles=["scan", "mesh"], row_labels=list(SCANS), up="y")


def picture():
    plate = Manifold.cube((1.6, 0.25, 1), center=True) + Manifold.cylinder(0.8, 0.36, 0.3, 96).rotate(
        (-90, 0, 0)
    )
    part = plate - Manifold.cylinder(3, 0.17, 0.17, 96, center=True).rotate((90, 0, 0))
    rng = np.random.default_rng(7)
    clouds = [even_sample(shape, 5000, rng) for shape in (as_mesh(part), random_body(rng))]
    cells = [shown for cloud in clouds for shown in (cloud, tfpcd.mesh(cloud))]
    draw_clouds("docs/meshing.png", [cells], titles=["5,000 points", "their mesh"] * 2, up="y")


if __name__ == "__main__":
    tfpcd.process.tune(for_scans=True)
    {"quality": quality, "speed": speed, "scans": scans, "picture": picture}[sys.argv[1]](*sys.argv[2:])
