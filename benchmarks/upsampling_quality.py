"""The shipped upsampler's quality beside its peers'. All figures are x1e3, unless they have a unit.

python benchmarks/upsampling_quality.py pugan FOLDER       # .npz shapes and peers.csv
python benchmarks/upsampling_quality.py meshes MODELNET10  # its test meshes
python benchmarks/upsampling_quality.py scans FILE...      # real scans, three quarters held out
"""

import csv
import sys
from pathlib import Path

import numpy as np

from tfpcd.process import tune

tune(for_scans=True)

import tfpcd  # noqa: E402
from tfpcd.cli.printing import print_result  # noqa: E402
from tfpcd.datasets.sources import list_entries  # noqa: E402
from tfpcd.geometry.baselines import midpoint_upsample  # noqa: E402
from tfpcd.geometry.cloud import Mesh  # noqa: E402
from tfpcd.metrics import compare_clouds  # noqa: E402
from tfpcd.surface.own_shapes import Subject  # noqa: E402
from tfpcd.surface.scoring import scan_scores, score_scans  # noqa: E402

CASES = [("input", 4), ("input_random", 4), ("input_noisy", 4), ("input", 16)]


def pugan(folder):
    with (Path(folder) / "peers.csv").open() as file:
        peers = list(csv.DictReader(file))
    shapes = [np.load(path) for path in sorted(Path(folder).glob("*.npz"))]
    for kind, ratio in CASES:
        rows = []
        for shape in shapes:
            mesh = Mesh(shape["vertices"], shape["faces"])
            truth = shape["truth" if ratio == 4 else "truth_16x"]
            rows.append(list(scan_scores(tfpcd.upsample(shape[kind], ratio), truth, mesh).values()))
        table = {"tfpcd": 1e3 * np.mean(rows, 0)}
        for method in ("pugaussian", "gradpu", "midpoint_fps", "floor_poisson"):
            own = [
                r
                for r in peers
                if (r["method"], int(r["ratio"])) == (method, ratio) and r["input"] in (kind, "mesh")
            ]
            table[method] = np.mean([[float(row[key]) for key in ("cd", "hd", "p2f")] for row in own], 0)
        print(f"{kind}, {ratio}x: Chamfer, hd, distance to the surface")
        for method, values in table.items():
            print(f"  {method:<14}", *(f"{value:8.4f}" for value in values))


def meshes(folder, each=4):
    entries = [entry for entry in list_entries(folder) if entry.split == "test"]
    labels = sorted({entry.label for entry in entries})
    chosen = [entry for label in labels for entry in [e for e in entries if e.label == label][: int(each)]]
    print_result(score_scans(tfpcd.load("pretrained"), [Subject(entry.load()) for entry in chosen]))


def scans(*paths):
    for path in paths:
        points = np.random.default_rng(0).permutation(tfpcd.read_cloud(path).points)
        given, held = np.split(points, [len(points) // 4])
        print(f"{Path(path).name}, in its units: Chamfer to the held-out points, and to all points")
        outputs = {"tfpcd": tfpcd.upsample(given, 4), "midpoint": midpoint_upsample(given, 4 * len(given))}
        for method, output in outputs.items():
            chamfers = [compare_clouds(output, truth, 1)["chamfer"] for truth in (held, points)]
            print(f"  {method:<10} {chamfers[0]:.4g}  {chamfers[1]:.4g}")


if __name__ == "__main__":
    {"pugan": pugan, "meshes": meshes, "scans": scans}[sys.argv[1]](*sys.argv[2:])
