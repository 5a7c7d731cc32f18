"""Draws the README's picture: generated scans, and what `upsample`, `denoise` and `mesh` make of them."""

import numpy as np

import tfpcd
from tfpcd.figures import draw_clouds
from tfpcd.generated.bodies import random_body
from tfpcd.generated.objects import generate_shape
from tfpcd.geometry.frames import unit_frame
from tfpcd.geometry.sampling import sample_surface


def scan(mesh, count, noise, rng):
    points = sample_surface(mesh, count, rng)[0]
    center, scale = unit_frame(points)
    return (points - center) / scale + rng.normal(0, noise, points.shape)


if __name__ == "__main__":
    tfpcd.process.tune(for_scans=True)
    rng = np.random.default_rng(3)
    sparse = scan(generate_shape("mug", rng), 2048, 0, rng)
    noisy = scan(generate_shape("aeroplane", rng), 50_000, 0.012, rng)
    plain = scan(random_body(np.random.default_rng(7)), 8000, 0.002, rng)
    draw_clouds(
        "docs/overview.png",
        [[sparse, noisy, plain], [tfpcd.upsample(sparse, ratio=16), tfpcd.denoise(noisy), tfpcd.mesh(plain)]],
        titles=["tfpcd upsample", "tfpcd denoise", "tfpcd mesh"],
        row_labels=["the scan", "the result"],
        up="y",
    )
