"""How well a run completes single views of meshes that it has not seen.

python benchmarks/completion.py PROTOCOL RUN [RUN ...]

PROTOCOL is a Python file whose `pairs()` yields each view with points on its whole shape. The model gets
the view alone, and is asked for as many points as the whole has, unless its decoder has a fixed count.
"""

import runpy
import sys

import numpy as np

import tfpcd
from tfpcd.cli.printing import print_result
from tfpcd.metrics import compare_clouds, resampling_floor


def row(method, outputs, wholes):
    scores = [
        compare_clouds(output, whole, 0.03)["chamfer"] for output, whole in zip(outputs, wholes, strict=True)
    ]
    return {"method": method, "chamfer": float(np.mean(scores)), "median_chamfer": float(np.median(scores))}


def main(protocol, *runs):
    tfpcd.process.tune()
    views, wholes = map(np.array, zip(*runpy.run_path(protocol)["pairs"](), strict=True))
    rows = [row("the view itself", views, wholes)]
    for run in runs:
        model = tfpcd.load(run)
        count = None if model.network.decoder.fixed_count else wholes.shape[1]
        rows.append(row(run, model.reconstruct(views, count), wholes))
    floor = float(np.mean([resampling_floor(whole) for whole in wholes]))
    print_result({"methods": rows, "shapes": len(wholes), "floor": floor})


if __name__ == "__main__":
    main(*sys.argv[1:])
