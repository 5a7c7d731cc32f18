"""Differentiable distances between clouds.

All take `a[..., N, D]` and `b[..., M, D]`, whose batch dimensions broadcast. With `a_lengths[...]` or
`b_lengths[...]`, only each cloud's first so many points count, whatever the rest hold.
"""

from tfpcd.losses.chamfer import chamfer_distance, density_aware_chamfer, point_distances
from tfpcd.losses.earth_movers import earth_movers_distance
from tfpcd.losses.for_keras import ChamferLoss, DensityAwareChamferLoss, EarthMoversLoss

__all__ = [
    "ChamferLoss",
    "DensityAwareChamferLoss",
    "EarthMoversLoss",
    "chamfer_distance",
    "density_aware_chamfer",
    "earth_movers_distance",
    "point_distances",
]
