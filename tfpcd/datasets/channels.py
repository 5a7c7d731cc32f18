"""A point's channels, in the one order that preparing and using share: x, y, z, any normal, any features."""

import numpy as np

from tfpcd.datasets.entries import NORMALS
from tfpcd.errors import UserError
from tfpcd.geometry.cloud import Cloud


def check_spread(points: np.ndarray) -> None:
    """Refuses `(N, 3)` points that have no unit frame."""
    if not np.isfinite(points).all():
        raise UserError("it has coordinates that are not finite")
    if (points == points[:1]).all():
        raise UserError("it has fewer than 2 distinct points")


def unit_normals(cloud: Cloud) -> np.ndarray:
    """The cloud's own normals, at unit length."""
    normals = cloud.attributes[NORMALS].astype(np.float64)
    if not np.isfinite(normals).all():
        raise UserError("it has normals that are not finite")
    return normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-30)


def join_channels(points: np.ndarray, normals: np.ndarray | None, features: np.ndarray | None) -> np.ndarray:
    """`(N, channels)`, from those of the parts that are not None."""
    if features is not None and not (np.abs(features) <= np.finfo(np.float32).max).all():
        raise UserError("it has features that are not finite")
    return np.concatenate([part for part in (points, normals, features) if part is not None], 1)
