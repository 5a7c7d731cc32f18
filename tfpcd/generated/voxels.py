"""Simulated scans whose coordinates were rounded to a grid: the centres of voxels, or too few digits."""

from dataclasses import replace

import numpy as np

from tfpcd.generated.draws import Rng, log_uniform, rotation
from tfpcd.generated.samplers import clean_scan, surface_area
from tfpcd.generated.scans import Scan
from tfpcd.geometry.cloud import Mesh
from tfpcd.geometry.neighbours import distinct
from tfpcd.geometry.sampling import sample_surface

# A surface passes through this many voxels for each square of their side, on average over its directions.
_VOXELS_A_SQUARE = 1.5
_SHARE_TURNED = 0.6
# Neighbours on one terrace share their error.
_COHERENCE = 1.6
# A face lies along the grid if its normal has a larger component than this.
_ALONG_GRID = 0.9999


def scan_voxels(mesh: Mesh, rng: Rng) -> Scan:
    """One point in the middle of each voxel that a sample of the surface met."""
    if rng.random() < _SHARE_TURNED:
        mesh = Mesh(mesh.vertices @ rotation(rng), mesh.faces)
    voxels = log_uniform(rng, 2500, 12_000)
    side = np.sqrt(_VOXELS_A_SQUARE * surface_area(mesh) / voxels)
    points, faces = sample_surface(mesh, int(voxels * log_uniform(rng, 0.8, 16)), rng)
    noise = rng.choice([0, 0, rng.uniform(0, 0.4)]) * side
    rounded = side * np.round((points + rng.normal(0, noise, points.shape)) / side)
    rows = distinct(rounded)[0]
    scan = clean_scan(mesh, points[rows], faces[rows], rng)
    # A face that lies along the grid is only shifted, and nothing in the scan could show that.
    is_shifted = (np.abs(scan.normals).max(1, keepdims=True) > _ALONG_GRID) & (noise == 0)
    clean = np.where(is_shifted, rounded[rows], scan.clean)
    return replace(scan, points=rounded[rows], clean=clean, coherence=_COHERENCE)
