"""Draws the README's picture: a generated shape, scanned at random and upsampled."""

import numpy as np

import tfpcd
from tfpcd.figures import draw_clouds
from tfpcd.generated.objects import generate_shape
from tfpcd.geometry.sampling import sample_surface

rng = np.random.default_rng(3)
scans = [sample_surface(generate_shape(kind, rng), 2048, rng)[0] for kind in ("mug", "aeroplane")]
scans = [(scan - scan.mean(0)) / np.linalg.norm(scan - scan.mean(0), axis=1).max() for scan in scans]
cells = [cloud for scan in scans for cloud in (scan, tfpcd.upsample(scan, ratio=16))]
draw_clouds("docs/upsampling.png", [cells], titles=["2,048 points in", "32,768 out"] * 2)
