"""Times `tfpcd prepare` beside a plain trimesh loop that loads, samples and scales the same meshes.

python benchmarks/prepare.py ModelNet10
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import trimesh

from tfpcd import api, io


def trimesh_loop(source: str, output: Path, points_per_shape: int) -> int:
    """The loop that one would write by hand, without trimesh's slow merging of vertices."""
    clouds = []
    for path in io.list_files(source):
        points = trimesh.load(path, force="mesh", process=False).sample(points_per_shape)
        points = points - points.mean(0)
        clouds.append((points / np.linalg.norm(points, axis=1).max()).astype(np.float32))
    np.save(output, clouds)
    return len(clouds)


def tfpcd_prepare(source: str, output: Path, points_per_shape: int) -> int:
    return api.prepare(source, output=str(output), points_per_shape=points_per_shape)["shapes"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", help="a folder of meshes")
    parser.add_argument("--points_per_shape", type=int, default=4096)
    args = parser.parse_args()

    for path in io.list_files(args.source):
        path.read_bytes()  # Neither side pays for a cold disk.
    seconds = {}
    for name, method in (("trimesh loop", trimesh_loop), ("tfpcd prepare", tfpcd_prepare)):
        with tempfile.TemporaryDirectory() as folder:
            start = time.perf_counter()
            shapes = method(args.source, Path(folder, "output"), args.points_per_shape)
            seconds[name] = time.perf_counter() - start
        print(f"{name:14} {shapes:7,} shapes {seconds[name]:8.2f} s {shapes / seconds[name]:8.0f} a second")
    print(f"prepare is {seconds['trimesh loop'] / seconds['tfpcd prepare']:.1f}x as fast")


if __name__ == "__main__":
    main()
