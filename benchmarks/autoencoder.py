"""Whether an auto-encoder's latent describes the surface, or only the points it was given.

python benchmarks/autoencoder.py RUN MODELNET10_MESHES [test|train] [MESHES]

A model that copied its input would score far worse against an independent sample, and no better when dense.
"""

import sys

import numpy as np

import tfpcd
from tfpcd.datasets.sources import list_entries
from tfpcd.geometry.frames import unit_frame
from tfpcd.geometry.sampling import sample_surface
from tfpcd.metrics import compare_clouds
from tfpcd.process import tune


def scores(model, mesh, rng):
    points = sample_surface(mesh, 2048 + 16384, rng)[0]
    center, scale = unit_frame(points[:1024])
    given, other, dense = np.split((points - center) / scale, [1024, 2048])
    output = model.reconstruct(given, 1024)
    pairs = {
        "1,024 out, against the input": (output, given),
        "1,024 out, against an independent sample": (output, other),
        "16,384 out, against 16,384 true points": (model.reconstruct(given, 16384), dense),
        "256 in and 1,024 out, against an independent sample": (model.reconstruct(given[:256], 1024), other),
        "floor: the input against an independent sample": (given, other),
    }
    return {name: compare_clouds(a, b, 1)["chamfer"] for name, (a, b) in pairs.items()}


def main(run, folder, split="test", count=0):
    tune()
    model = tfpcd.load(run)
    rng = np.random.default_rng(0)
    entries = [entry for entry in list_entries(folder) if entry.split == split]
    rows = [scores(model, entry.load(), rng) for entry in rng.permutation(entries)[: int(count) or None]]
    print(f"Chamfer x1e3 on {len(rows)} {split} meshes")
    for name in rows[0]:
        print(f"{1e3 * np.mean([row[name] for row in rows]):7.3f}  {name}")


if __name__ == "__main__":
    main(*sys.argv[1:])
