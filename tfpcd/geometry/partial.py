"""Cutting partial scans out of whole shapes that lie in the unit sphere."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

CAMERA_DISTANCE = 3.25
# The pixels along a side of the depth image.
_PIXELS = 64
# Half of the width that they cover at the shape's centre.
_HALF_WIDTH = 1.06
_PIXEL = 2 * _HALF_WIDTH / _PIXELS
# The probe is a paraboloid. Its surface lies behind its tip by this many times the squared distance from its
# axis. That is too blunt to pass between the points of a sample of a few thousand.
_PROBE_SHARPNESS = 40
# Its radius, in pixels.
_PROBE_REACH = 5
# A point lies anywhere in its pixel, so it counts as touched by a probe that is this many pixels wider.
_SLACK = 0.35
_DEPTH_TOLERANCE = 0.004


def visible_rows(points: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """The rows of `(N, 3)` points that a camera sees, which looks at the origin from the unit `direction`.

    A point is visible if a probe that comes from the camera can touch it. For a distant camera, that is what
    hidden point removal computes with a convex hull (Katz et al., "Direct visibility of point sets", 2007).
    Here the probe moves over a depth image, which is many times faster.
    """
    across, along, towards = _camera_axes(direction) @ points.T
    depth = CAMERA_DISTANCE - towards
    margin = 2 * _PROBE_REACH
    row, column = (
        np.clip((side * CAMERA_DISTANCE / depth + _HALF_WIDTH) / _PIXEL, 0, _PIXELS - 1).astype(np.intp)
        for side in (across, along)
    )
    side = _PIXELS + 2 * margin
    image = np.full(side * side, np.inf, np.float32)
    np.minimum.at(image, (row + margin) * side + column + margin, depth)

    # How deep the tip gets at each pixel, and then how deep any part of the probe gets.
    tips = _erode(image.reshape(side, side), _probe(0))
    reached = -_erode(-tips, _probe(_SLACK))
    return np.flatnonzero(depth <= reached[row, column] + _DEPTH_TOLERANCE)


def cropped_rows(points: np.ndarray, direction: np.ndarray, kept: float) -> np.ndarray:
    """The rows of the part `kept` of the points that lies farthest from the point `direction`."""
    distances = np.square(points - direction).sum(1)
    return np.flatnonzero(distances >= np.quantile(distances, 1 - kept))


def _camera_axes(direction: np.ndarray) -> np.ndarray:
    """Three perpendicular unit rows, the last of which is `direction`."""
    x, y, z = direction
    across = np.array([-y, x, 0] if abs(z) < abs(x) + abs(y) else [0, -z, y])
    a, b, c = across = across / np.linalg.norm(across)
    return np.array([across, [y * c - z * b, z * a - x * c, x * b - y * a], direction], np.float32)


def _probe(slack: float) -> np.ndarray:
    """A cut through the probe: how far it lies behind its tip, pixel by pixel."""
    pixels = np.maximum(np.abs(np.arange(-_PROBE_REACH, _PROBE_REACH + 1, dtype=np.float32)) - slack, 0)
    return _PROBE_SHARPNESS * (_PIXEL * pixels) ** 2


def _erode(image: np.ndarray, probe: np.ndarray) -> np.ndarray:
    """At each pixel, the least of the image plus the probe. It loses the probe's reach on all sides."""
    for axis in (0, 1):
        shifted = sliding_window_view(image, image.shape[axis] - 2 * _PROBE_REACH, axis)
        # The windows' own axis comes last. Each shift becomes one whole image along the first axis.
        shifted = shifted.swapaxes(1, 2) if axis == 0 else shifted.swapaxes(0, 1)
        image = (shifted + probe[:, None, None]).min(0)
    return image
