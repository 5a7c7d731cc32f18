"""The time of `denoise` beside PCL's moving least squares, and of `normals` beside Open3D's.

    python benchmarks/cleaning_speed.py [POINTS]

It needs `pcl_mls_smoothing` and open3d. All libraries are loaded before they are timed.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import common  # noqa: F401
import open3d
from upsampling_speed import terrain

import tfpcd

# In spacings of the scan. It takes in about 30 points.
MLS_RADIUS = 3


def moving_least_squares(points):
    with tempfile.TemporaryDirectory() as scratch:
        given, smooth = Path(scratch, "given.pcd"), Path(scratch, "smooth.pcd")
        tfpcd.write_cloud(given, points)
        options = ["-radius", str(MLS_RADIUS), "-sqr_gauss_param", str(MLS_RADIUS**2)]
        subprocess.run(["pcl_mls_smoothing", given, smooth, *options], check=True, capture_output=True)


def open3d_normals(points):
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points))
    cloud.estimate_normals()
    cloud.orient_normals_consistent_tangent_plane(15)


if __name__ == "__main__":
    scan = terrain(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
    scan = (scan - scan.mean(0)).astype("float32").astype("float64")  # The peers work in float32.
    for function in (tfpcd.denoise, moving_least_squares, tfpcd.normals, open3d_normals):
        function(scan[:3000])
        start = time.perf_counter()
        function(scan)
        print(f"{function.__name__}: {time.perf_counter() - start:.1f} s", flush=True)
