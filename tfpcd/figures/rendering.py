"""Drawing points into an image, in time linear in their number."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tfpcd.geometry.neighbours import distinct, nearest

_SAMPLE = 20_000
_FLAT = 0.12
# Rows: right, up and towards the viewer, for an object that stands along each axis.
_UPRIGHT = {"x": np.eye(3)[[2, 0, 1]], "y": np.eye(3), "z": np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])}
UP_AXES = tuple(_UPRIGHT)
_NEAR, _FAR = np.array([0.3, 0.58, 0.9]), np.array([0.72, 0.84, 0.96])


@dataclass(frozen=True, eq=False)
class View:
    """`(points - center) @ matrix` is right, up and towards the viewer. The picture spans ±1."""

    center: np.ndarray
    matrix: np.ndarray


def choose_view(clouds: Sequence[np.ndarray], up: str | None = None) -> View:
    """One view that frames all the clouds: from a corner, or from above if they are flat."""
    points = np.concatenate([_thinned(cloud) for cloud in clouds])
    if not len(points):
        return View(np.zeros(3), np.eye(3))
    origin = np.median(points, axis=0)
    points = points - origin
    spread = np.ptp(np.quantile(points, [0.02, 0.98], axis=0), axis=0)
    thinnest, middle, _ = np.argsort(spread)
    flat = spread[thinnest] < _FLAT * spread[middle]
    if flat and up in (None, UP_AXES[thinnest]):
        rotation = _turn(10, 60) @ _UPRIGHT[UP_AXES[thinnest]]
    else:
        rotation = _turn(35, 24) @ _UPRIGHT[up or "y"]
    seen = points @ rotation.T
    # A few strays far from the rest must not shrink it to a dot.
    low, high = np.quantile(seen, [0.005, 0.995], axis=0)
    margin = 0.5 * (high - low).max()
    seen = seen[((seen >= low - margin) & (seen <= high + margin)).all(1)]
    low, high = seen.min(0), seen.max(0)
    half = 0.53 * (high - low)[:2].max() or 1.0
    return View(origin + (low + high) / 2 @ rotation, rotation.T / half)


def render(points: np.ndarray, view: View, size: int, colours: np.ndarray | None = None) -> np.ndarray:
    """A `(size, size, 3)` image from 0 to 1 of the points as shaded dots, blue or in uint8 `colours`."""
    from scipy import ndimage

    seen = (points - view.center) @ view.matrix
    rows = np.flatnonzero((np.abs(seen[:, :2]) < 1).all(1))
    if not len(rows):
        return np.ones((size, size, 3))
    seen = seen[rows]
    x, y = ((seen[:, :2] * [1, -1] + 1) * (size / 2)).astype(np.int64).clip(0, size - 1).T
    pixels = y * size + x
    depths = np.full(size * size, -np.inf)
    np.maximum.at(depths, pixels, seen[:, 2])
    front = np.flatnonzero(seen[:, 2] == depths[pixels])
    front = front[np.argsort(seen[front, 2])]

    # Each pixel holds its point's rank in depth, so a maximum filter grows dots that hide those behind.
    ranks = np.full(size * size, -1, dtype=np.int32)
    ranks[pixels[front]] = np.arange(len(front))
    radius = np.clip(0.8 * _spacing(seen) * size / 2, 1, size / 110)
    offsets = np.arange(-int(radius), int(radius) + 1)
    dot = np.hypot(offsets, offsets[:, None]) <= radius
    shown = ndimage.maximum_filter(ranks.reshape(size, size), footprint=dot, mode="constant", cval=-1)
    drawn = shown >= 0
    owner = front[shown]
    depth = np.where(drawn, seen[owner, 2], -np.inf)

    # Darken what lies just behind something nearer, which brings out edges and relief.
    step = max(1, round(radius / 2))
    behind = ndimage.maximum_filter(depth, 2 * step + 1)[drawn] - depth[drawn]
    light = 1 - 0.5 * np.tanh(behind * size / (2 * step) / 14)
    owner = owner[drawn]
    if colours is None:
        nearness = np.interp(depth[drawn], np.quantile(depth[drawn], [0.02, 0.98]), [0, 1])[:, None]
        paint = _FAR + (_NEAR - _FAR) * nearness
    else:
        paint = colours[rows[owner]] / 255
    light *= np.where(
        np.hypot(*(np.array(np.nonzero(drawn)) - [y[owner], x[owner]])) > max(radius - 1, 2), 0.75, 1
    )
    image = np.ones((size, size, 3))
    image[drawn] = paint * light[:, None]
    return image


def _turn(azimuth: float, elevation: float) -> np.ndarray:
    (ca, ce), (sa, se) = np.cos(np.radians([azimuth, elevation])), np.sin(np.radians([azimuth, elevation]))
    return np.array([[ca, 0, -sa], [-sa * se, ce, -ca * se], [sa * ce, se, ca * ce]])


def _thinned(points: np.ndarray) -> np.ndarray:
    if len(points) <= _SAMPLE:
        return points
    return points[np.random.default_rng(0).integers(len(points), size=_SAMPLE)]


def _spacing(points: np.ndarray) -> float:
    """The usual distance between neighbours, for points on a surface."""
    sample = _thinned(points)
    share = len(sample) / len(points)
    sample = sample[distinct(sample)[0]]
    if len(sample) < 5:
        return np.inf
    return float(np.median(nearest(sample, sample, 5)[0][:, -1]) * np.sqrt(share) / 1.5)
