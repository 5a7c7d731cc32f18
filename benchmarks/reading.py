"""Times `read_cloud` beside the fastest other library for each format.

    python benchmarks/reading.py [--points 5000000] [--repeats 3] [--only ply las]

Each reader must give what `read_cloud` gives: `(N, 3)` float64 points, and every other field as NumPy arrays.
The files hold coordinates, intensity and colour. The target is a ratio of at most 1.3.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import laspy
import numpy as np
import point_cloud_utils as pcu
import pyarrow.csv
import pypcd4
import trimesh

from tfpcd.geometry.cloud import Cloud
from tfpcd.io import read_cloud, write_cloud

Reader = Callable[[Path], tuple[np.ndarray, object]]
TARGET = 1.3


def ours(path: Path) -> tuple[np.ndarray, object]:
    cloud = read_cloud(path)
    return cloud.points, cloud.attributes


def with_trimesh(path: Path) -> tuple[np.ndarray, object]:
    with path.open("rb") as file:
        loaded = trimesh.exchange.ply.load_ply(file)
    return loaded["vertices"].astype(np.float64, copy=False), loaded


def with_pcu(path: Path) -> tuple[np.ndarray, object]:
    loaded = pcu.load_triangle_mesh(str(path), dtype=np.float64)
    return loaded.vertex_data.positions, loaded


def with_pypcd4(path: Path) -> tuple[np.ndarray, object]:
    loaded = pypcd4.PointCloud.from_path(path)
    colors = pypcd4.PointCloud.decode_rgb(loaded.pc_data["rgb"])
    return loaded.numpy(("x", "y", "z")).astype(np.float64, copy=False), (loaded, colors)


def with_laspy(path: Path) -> tuple[np.ndarray, object]:
    las = laspy.read(path)
    return las.xyz, [np.asarray(las[name]) for name in las.point_format.dimension_names]


def with_arrow(path: Path, delimiter: str, skip: int = 1) -> tuple[np.ndarray, object]:
    options = pyarrow.csv.ReadOptions(skip_rows=skip, autogenerate_column_names=True)
    table = pyarrow.csv.read_csv(path, options, pyarrow.csv.ParseOptions(delimiter=delimiter))
    columns = [column.to_numpy() for column in table.columns]
    return np.stack(columns[:3], axis=1), columns[3:]


def with_numpy(path: Path) -> tuple[np.ndarray, object]:
    array = np.load(path)
    return np.ascontiguousarray(array[:, :3]), array[:, 3:]


def write_ascii_ply(path: Path, cloud: Cloud) -> None:
    write_cloud(path.with_suffix(".pts"), cloud)
    fields = ["float x", "float y", "float z", "ushort intensity", "uchar red", "uchar green", "uchar blue"]
    header = f"ply\nformat ascii 1.0\nelement vertex {len(cloud)}\n"
    header += "".join(f"property {field}\n" for field in fields) + "end_header\n"
    path.write_bytes(header.encode() + path.with_suffix(".pts").read_bytes().partition(b"\n")[2])


def write_compressed_pcd(path: Path, cloud: Cloud) -> None:
    write_cloud(path, cloud)
    pypcd4.PointCloud.from_path(path).save(path, pypcd4.Encoding.BINARY_COMPRESSED)


CASES: dict[str, tuple[Callable[[Path, Cloud], None], dict[str, Reader]]] = {
    "ply": (write_cloud, {"trimesh": with_trimesh, "point-cloud-utils": with_pcu}),
    "ascii.ply": (write_ascii_ply, {"pyarrow": partial(with_arrow, delimiter=" ", skip=11)}),
    "pcd": (write_cloud, {"pypcd4": with_pypcd4}),
    "compressed.pcd": (write_compressed_pcd, {"pypcd4": with_pypcd4}),
    "las": (write_cloud, {"laspy": with_laspy}),
    "laz": (write_cloud, {"laspy": with_laspy}),
    "csv": (write_cloud, {"pyarrow": partial(with_arrow, delimiter=",")}),
    "xyz": (write_cloud, {"pyarrow": partial(with_arrow, delimiter=" ")}),
    "pts": (write_cloud, {"pyarrow": partial(with_arrow, delimiter=" ")}),
    "npy": (write_cloud, {"numpy": with_numpy}),
}


def make_cloud(count: int) -> Cloud:
    rng = np.random.default_rng(0)
    attributes: dict[str, np.ndarray] = {
        "intensity": rng.integers(0, 4096, count, dtype=np.uint16),
        "color": rng.integers(0, 256, (count, 3), dtype=np.uint8),
    }
    return Cloud(np.round(rng.random((count, 3)) * 1000, 3), attributes)


def best_times(readers: dict[str, Reader], path: Path, cloud: Cloud, repeats: int) -> dict[str, float]:
    """The readers take turns, so that a busy spell slows them all."""
    best = dict.fromkeys(readers, np.inf)
    for _ in range(repeats):
        for name, reader in readers.items():
            start = time.perf_counter()
            result = reader(path)
            best[name] = min(best[name], time.perf_counter() - start)
            np.testing.assert_allclose(result[0][::997], cloud.points[::997], rtol=0, atol=1e-3)
            del result
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--points", type=int, default=5_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    args = parser.parse_args()

    cloud = make_cloud(args.points)
    print(f"{'format':16}{'MB':>6}{'write s':>9}{'read s':>9}{'peer s':>9}{'ratio':>7}  fastest peer")
    for case in args.only:
        write, peers = CASES[case]
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / f"cloud.{case}"
            start = time.perf_counter()
            write(path, cloud)
            written = f"{time.perf_counter() - start:.2f}" if write is write_cloud else "-"
            times = best_times({"tfpcd": ours} | peers, path, cloud, args.repeats)
            size = path.stat().st_size / 1e6
        peer = min(peers, key=times.__getitem__)
        ratio = times["tfpcd"] / times[peer]
        row = f"{case:16}{size:6.0f}{written:>9}{times['tfpcd']:9.3f}{times[peer]:9.3f}{ratio:7.2f}  {peer}"
        print(row + ("" if ratio <= TARGET else "  (over the target)"), flush=True)


if __name__ == "__main__":
    main()
