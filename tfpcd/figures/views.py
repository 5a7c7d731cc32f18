"""Choosing where to look at clouds from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tfpcd.geometry.sampling import thinned

# Rows: right, up and towards the viewer, for an object that stands along each axis.
_UPRIGHT = {"x": np.eye(3)[[2, 0, 1]], "y": np.eye(3), "z": np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])}
UP_AXES = tuple(_UPRIGHT)
# The azimuth and elevation, in degrees, from which an object is usually seen.
CORNER = (35, 24)
# Height over width under which a cloud is flat along each axis. Terrain has z up, and trees on it.
_FLAT = (0.1, 0.1, 0.25)


@dataclass(frozen=True, eq=False)
class View:
    """`(points - center) @ matrix` is right, up and towards the viewer. The picture spans ±1."""

    center: np.ndarray
    matrix: np.ndarray


def choose_view(
    clouds: Sequence[np.ndarray], up: str | None = None, corner: tuple[float, float] | None = None
) -> View:
    """One view that frames all the clouds. `corner` is an azimuth and an elevation to look from."""
    points = np.concatenate([thinned(cloud, 20_000) for cloud in clouds])
    if not len(points):
        return View(np.zeros(3), np.eye(3))
    rotation = _turn(*corner) @ _UPRIGHT[up or "y"] if corner else _rotation(points, up)
    origin = np.median(points, axis=0)
    seen = (points - origin) @ rotation.T
    # A few strays far from the rest must not shrink it to a dot.
    low, high = np.quantile(seen, [0.005, 0.995], axis=0)
    margin = 0.5 * (high - low).max()
    seen = seen[((seen >= low - margin) & (seen <= high + margin)).all(1)]
    low, high = seen.min(0), seen.max(0)
    half = 0.53 * (high - low)[:2].max() or 1.0
    return View(origin + (low + high) / 2 @ rotation, rotation.T / half)


def _rotation(points: np.ndarray, up: str | None) -> np.ndarray:
    """From near the camera for a depth image, from above for a flat scan, and otherwise from a corner."""
    low, high = np.quantile(points, [0.02, 0.98], axis=0)
    around_z = (low[:2] < 0).all() and (high[:2] > 0).all()
    if up is None and around_z and (np.abs(points[:, :2]) < points[:, 2:]).all():
        return _turn(12, 10) @ np.diag([1, -1, -1])
    spread = high - low
    thinnest, middle, _ = np.argsort(spread)
    if spread[thinnest] < _FLAT[thinnest] * spread[middle] and up in (None, UP_AXES[thinnest]):
        return _turn(10, 55) @ _UPRIGHT[UP_AXES[thinnest]]
    return _turn(*CORNER) @ _UPRIGHT[up or "y"]


def _turn(azimuth: float, elevation: float) -> np.ndarray:
    angles = np.radians([azimuth, elevation])
    (ca, ce), (sa, se) = np.cos(angles), np.sin(angles)
    return np.array([[ca, 0, -sa], [-sa * se, ce, -ca * se], [sa * ce, se, ca * ce]])
