"""The quality of `denoise`, `normals` and `upsample --ratio 1` on meshes with noise, beside their peers'.

    python benchmarks/surface_quality.py FOLDER [denoise] [normals] [even]

FOLDER holds the .npz shapes, `peers.csv`, and `protocol.py`, which gives the inputs and the scores.
"""

import csv
import runpy
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np

import tfpcd


class Benchmark:
    def __init__(self, folder):
        self.protocol = SimpleNamespace(**runpy.run_path(str(folder / "protocol.py")))
        self.shapes = [dict(np.load(path)) for path in sorted(folder.glob("*.npz"))]
        with (folder / "peers.csv").open() as file:
            self.peers = list(csv.DictReader(file))

    def run(self, function, score, count, noise):
        """Each measure's value on each shape, and the median CPU seconds."""
        rows, seconds = [], []
        for shape in self.shapes:
            scan = self.protocol.scan(shape, count, noise)
            start = time.process_time()
            output = function(scan)
            seconds.append(time.process_time() - start)
            rows.append(score(shape, count, output))
        return {name: np.array([row[name] for row in rows]) for name in rows[0]}, np.median(seconds)

    def peer(self, method, measure, count, noise):
        wanted = {"method": method, "measure": measure, "points": str(count), "noise": str(noise)}
        return np.mean([float(row["value"]) for row in self.peers if wanted.items() <= row.items()])

    def denoise(self):
        print("Points, noise in %, distance to the surface x1e3, PD-LTS's, CPU seconds")
        for case in self.protocol.DENOISE:
            scores, seconds = self.run(tfpcd.denoise, self.protocol.denoise_scores, *case)
            peer = self.peer("pdlts_light", "p2f", *case)
            print(*case, f"{scores['p2f'].mean():.3f} {peer:.2f} {seconds:.2f}", flush=True)

    def even(self):
        print("Points, noise in %, Chamfer x1e4 at ratio 1, PD-LTS's")
        for case in self.protocol.DENOISE[1:]:
            scores, _ = self.run(lambda scan: tfpcd.upsample(scan, 1), self.protocol.denoise_scores, *case)
            print(*case, f"{scores['cd'].mean():.3f} {self.peer('pdlts_light', 'cd', *case):.2f}", flush=True)

    def normals(self):
        print("Points, noise in %, RMS angle, the best peer's, % outward, and that on the worst shape")
        for case in self.protocol.NORMALS:
            scores, _ = self.run(tfpcd.normals, self.protocol.normal_scores, *case)
            peer = min(self.peer(method, "rmse", *case) for method in ("lenssen_tuned", "pca_best_tuned"))
            figures = scores["rmse"].mean(), peer, scores["outward"].mean(), scores["outward"].min()
            print(*case, *(f"{figure:.2f}" for figure in figures), flush=True)


if __name__ == "__main__":
    tfpcd.process.tune(for_scans=True)
    benchmark = Benchmark(Path(sys.argv[1]))
    for task in sys.argv[2:] or ["denoise", "normals", "even"]:
        getattr(benchmark, task)()
