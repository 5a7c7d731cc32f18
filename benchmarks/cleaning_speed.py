"""The time of `denoise` beside PCL's moving least squares, and of `normals` beside Open3D's.

    python benchmarks/cleaning_speed.py [POINTS]

It needs `pcl_mls_smoothing` and open3d. All libraries are loaded before they are timed.
"""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import open3d
from upsampling_speed import MAP_ORIGIN, ground_height, terrain

import tfpcd

# The noise of each scan, and a radius that suits it. Both are in spacings.
MLS_RADII = {0.05: 3, 1.0: 6}


def moving_least_squares(points, radius):
    with tempfile.TemporaryDirectory() as scratch:
        given, smooth = Path(scratch, "given.pcd"), Path(scratch, "smooth.pcd")
        tfpcd.write_cloud(given, points)
        options = ["-radius", str(radius), "-sqr_gauss_param", str(radius**2)]
        subprocess.run(["pcl_mls_smoothing", given, smooth, *options], check=True, capture_output=True)
        return tfpcd.read_cloud(smooth).points


def open3d_normals(points):
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points))
    cloud.estimate_normals()
    cloud.orient_normals_consistent_tangent_plane(15)


def scan(count, noise):
    """Near the origin, since the peers work in float32."""
    return (terrain(count, noise) - MAP_ORIGIN).astype("float32").astype("float64")


def timed(function, warm_up, points):
    function(warm_up)
    start = time.perf_counter()
    output = function(points)
    return output, time.perf_counter() - start


def main(count):
    print("Noise, method, seconds, mean error in height")
    for noise, radius in MLS_RADII.items():
        methods = {"denoise": tfpcd.denoise, "MLS": partial(moving_least_squares, radius=radius)}
        for name, function in methods.items():
            clean, seconds = timed(function, scan(3000, noise), scan(count, noise))
            error = np.abs(clean[:, 2] - ground_height(clean[:, 0], clean[:, 1])).mean()
            print(f"{noise} {name} {seconds:.1f} {error:.4f}", flush=True)
    noise = min(MLS_RADII)
    for name, function in {"normals": tfpcd.normals, "Open3D": open3d_normals}.items():
        print(f"{noise} {name} {timed(function, scan(3000, noise), scan(count, noise))[1]:.1f}", flush=True)


if __name__ == "__main__":
    tfpcd.process.tune(for_scans=True)
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
