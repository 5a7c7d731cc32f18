"""The surface model on real scans, beside the usual baselines.

    python benchmarks/sensor_scans.py FOLDER [lidar] [terrain] [table]

FOLDER holds the scans, and `protocol.py`, which gives the ring and terrain tests. `table` needs PCL's tools.
"""

import runpy
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np

import tfpcd
from tfpcd.metrics import cloud_distances

GROUND = 2
# In metres: the radius of PCL's smoothing, how near the table's points are to its plane, and a patch of it.
MLS_RADIUS, ON_TABLE, PATCH = 0.01, 0.015, 0.05


def lidar(folder, protocol):
    print("Frame, step, missed in cm, range interpolation's, % ghosts, range interpolation's")
    for path in sorted(folder.glob("*.bin")):
        points, rings = protocol.frame(path)
        for step in (2, 4):
            outputs = (
                tfpcd.upsample(points[rings % step == 0], step),
                protocol.range_interpolation(points, rings, step),
            )
            scores = [protocol.ring_scores(points, rings, step, output) for output in outputs]
            figures = [score[measure] for measure in ("missed", "ghosts") for score in scores]
            print(path.name, step, *(f"{figure:.2f}" for figure in figures), flush=True)


def terrain(folder, protocol):
    tile = tfpcd.read_cloud(folder / "Topography.laz")
    checks = protocol.check_points(tile.attributes["classification"])
    given = tile.take(~checks)
    for name, cloud in {"input": given, "ratio 4": tfpcd.upsample(given, 4)}.items():
        ground = cloud.points[cloud.attributes["classification"] == GROUND]
        print(
            "{}: bias {bias:.2f} cm, RMS {rmse:.2f} cm".format(
                name, **protocol.terrain_scores(ground, tile.points[checks])
            )
        )


def fitted_plane(points):
    """The mean, and axes whose last row is the normal."""
    return points.mean(0), np.linalg.eigh(np.cov(points.T))[1].T[::-1]


def largest_plane(points):
    rng = np.random.default_rng(0)
    planes = [fitted_plane(rng.choice(points, 3)) for _ in range(200)]
    inliers = max((np.abs((points - mean) @ axes[2]) < ON_TABLE / 3 for mean, axes in planes), key=np.sum)
    return fitted_plane(points[inliers])


def roughness(points):
    """The RMS distance of the table's points, in its frame, from the plane of each one's patch."""
    patches = np.unique(np.floor(points[:, :2] / PATCH), axis=0, return_inverse=True)[1]
    parts = [points[patches == patch] for patch in range(patches.max() + 1)]
    parts = [part for part in parts if len(part) > 50]
    return np.sqrt(
        np.average([np.linalg.eigvalsh(np.cov(part.T))[0] for part in parts], weights=list(map(len, parts)))
    )


def table(folder, protocol):
    source = folder / "kinect_table.pcd"
    scan = tfpcd.read_cloud(source)
    with tempfile.TemporaryDirectory() as scratch:
        given, smooth = Path(scratch, "given.pcd"), Path(scratch, "smooth.pcd")
        tfpcd.write_cloud(given, scan.points)
        options = ["-radius", str(MLS_RADIUS), "-sqr_gauss_param", str(MLS_RADIUS**2)]
        subprocess.run(["pcl_mls_smoothing", given, smooth, *options], check=True, capture_output=True)
        outputs = {"input": scan.points, "PCL's MLS": tfpcd.read_cloud(smooth).points}
    outputs["denoise"] = tfpcd.denoise(scan).points

    mean, axes = largest_plane(scan.points[::10])
    objects = scan.points[np.abs((scan.points - mean) @ axes[2]) > 2 * ON_TABLE]
    print("In mm: the table's RMS about its plane and about those of its patches, and the 99th percentile")
    print("of the distance from the objects' points to the output, which grows when edges are rounded")
    for name, points in outputs.items():
        local = (points - mean) @ axes.T
        on_table = local[np.abs(local[:, 2]) < ON_TABLE]
        figures = (
            on_table[:, 2].std(),
            roughness(on_table),
            np.quantile(cloud_distances(objects, points), 0.99),
        )
        print(name, *(f"{1e3 * figure:.3f}" for figure in figures))


if __name__ == "__main__":
    tfpcd.process.tune(for_scans=True)
    scans = Path(sys.argv[1])
    tests = SimpleNamespace(**runpy.run_path(str(scans / "protocol.py")))
    for task in sys.argv[2:] or ["lidar", "terrain", "table"]:
        {"lidar": lidar, "terrain": terrain, "table": table}[task](scans, tests)
