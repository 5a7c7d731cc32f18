"""Drawing points into an image, in time linear in their number."""

import numpy as np

from tfpcd.figures.views import View
from tfpcd.geometry.neighbours import distinct, nearest
from tfpcd.geometry.normals import estimate_normals
from tfpcd.geometry.sampling import thinned

_SAMPLE = 60_000
_NEAR, _FAR = np.array([0.36, 0.66, 1.0]), np.array([0.72, 0.86, 1.0])
LAMP = np.array([-0.35, 0.7, 0.62])


def render(
    points: np.ndarray, view: View, size: int, colours: np.ndarray | None = None, dot_scale: float = 1
) -> np.ndarray:
    """A `(size, size, 3)` image from 0 to 1 of the points as shaded dots, blue or in uint8 `colours`."""
    from scipy import ndimage

    image = np.ones((size, size, 3))
    seen = (points - view.center) @ view.matrix
    rows = np.flatnonzero((np.abs(seen[:, :2]) < 1).all(1))
    if not len(rows):
        return image
    seen = seen[rows]
    sample = thinned(seen, _SAMPLE)
    share = len(sample) / len(seen)
    sample = sample[distinct(sample)[0]]
    radius = float(np.clip(0.28 * dot_scale * size * _spacing(sample) * np.sqrt(share), 1, size / 110))
    y, x = ((1 + seen[:, 1::-1] * [-1, 1]) * (size / 2)).astype(np.int64).clip(0, size - 1).T
    owners = _owners(y * size + x, seen[:, 2], size, radius)
    drawn = owners >= 0
    owner = owners[drawn]
    depth = seen[owner, 2]

    if colours is None:
        nearness = np.interp(depth, np.quantile(depth, [0.02, 0.98]), [0, 1])[:, None]
        paint = (_FAR + (_NEAR - _FAR) * nearness) * (0.6 + 0.4 * _lamplight(sample, seen[owner]))[:, None]
    else:
        paint = colours[rows[owner]] / 255
    # Darken each dot's rim, and what lies just behind something nearer. That brings out edges and relief.
    step = max(1, round(radius / 2))
    behind = ndimage.maximum_filter(np.where(drawn, seen[owners, 2], -np.inf), 2 * step + 1)[drawn] - depth
    down, across = np.nonzero(drawn)
    rim = np.hypot(down - y[owner], across - x[owner]) > max(radius - 1, 2)
    image[drawn] = paint * ((1 - 0.45 * np.tanh(behind * size / (28 * step))) * (1 - 0.2 * rim))[:, None]
    return image


def smooth_image(
    points: np.ndarray, view: View, size: int, colours: np.ndarray | None = None, dot_scale: float = 1
) -> np.ndarray:
    """`render` as uint8, drawn at twice the size and averaged, so that the dots have soft edges."""
    return halved(render(points, view, 2 * size, colours, dot_scale))


def halved(fine: np.ndarray) -> np.ndarray:
    """An image from 0 to 1 at half its size, as uint8."""
    total = fine[::2, ::2] + fine[1::2, ::2] + fine[::2, 1::2] + fine[1::2, 1::2]
    return (total * (255 / 4)).astype(np.uint8)


def _owners(pixels: np.ndarray, depths: np.ndarray, size: int, radius: float) -> np.ndarray:
    """The `(size, size)` index of the nearest point whose dot covers each pixel, or -1."""
    from scipy import ndimage

    nearest_depth = np.full(size * size, -np.inf)
    np.maximum.at(nearest_depth, pixels, depths)
    front = np.flatnonzero(depths == nearest_depth[pixels])
    front = front[np.argsort(depths[front])]
    # Each pixel holds its point's rank in depth, so a maximum filter grows dots that hide those behind.
    ranks = np.full(size * size, -1, dtype=np.int32)
    ranks[pixels[front]] = np.arange(len(front))
    offsets = np.arange(-int(radius), int(radius) + 1)
    dot = np.hypot(offsets, offsets[:, None]) <= radius
    shown = ndimage.maximum_filter(ranks.reshape(size, size), footprint=dot, mode="constant", cval=-1)
    return np.where(shown >= 0, front[shown], -1)


def _spacing(points: np.ndarray) -> float:
    """The usual distance to the fourth neighbour."""
    return float(np.median(nearest(points, points, 5)[0][:, -1])) if len(points) >= 5 else np.inf


def _lamplight(sample: np.ndarray, points: np.ndarray) -> np.ndarray:
    """How squarely the lamp lights the surface of `sample` at each of `points`, from 0 to 1."""
    if len(sample) < 3:
        return np.ones(len(points))
    normals = estimate_normals(sample)
    light = (normals @ LAMP * np.sign(normals[:, 2])).clip(0, 1)
    return light[nearest(sample, points)[1][:, 0]]
