"""A shape's outline: where its surface lies in its bounding box, as a blurred grid.

Two samples of one surface have nearly the same outline, so outlines find the good parts most like a shape.
"""

from typing import NamedTuple

import numpy as np

from tfpcd.geometry.sampling import thinned

OUTLINE_POINTS = 1024
_GRID = np.linspace(-1, 1, 12, dtype=np.float32)
_BLUR, _FILL = 0.1, 0.85
# The box leaves out this share of the points at each side, so that a few strays do not stretch it.
_STRAYS = 0.005
# The thinnest box, as a share of its length.
_THINNEST = 0.02
# At 0 every box is stretched to a cube, and at 1 none is. Parts of one family vary most in proportion.
_PROPORTIONS_KEPT = 0.25


class Box(NamedTuple):
    """A `(3,)` `centre`, and half of each side."""

    centre: np.ndarray
    halves: np.ndarray

    @classmethod
    def of(cls, points: np.ndarray) -> "Box":
        strays = int(_STRAYS * len(points))
        axes = np.sort(points.T)
        low = axes[:, strays]
        high = axes[:, -1 - strays]
        halves = (high - low) / 2
        return cls(
            (low + high) / 2, np.maximum(halves, _THINNEST * halves.max()) if halves.any() else np.ones(3)
        )


def outline(points: np.ndarray) -> np.ndarray:
    """The float32 vector that describes `(N, 3)` points, whatever their place and size."""
    points = thinned(points, OUTLINE_POINTS)
    centre, halves = Box.of(points)
    sides = halves * (halves.max() / halves) ** _PROPORTIONS_KEPT
    axes = ((points - centre) * (_FILL / sides)).T.astype(np.float32, order="C")
    # A Gaussian is the product of one along each axis. The cap keeps out the slow numbers next to 0.
    x, y, z = np.exp(-np.minimum(np.square(axes[:, None] - _GRID[:, None]) / (2 * _BLUR**2), 25))
    density = (x[:, None] * y).reshape(-1, len(points)) @ z.T
    # The fourth root lets a thin leg count beside a broad seat.
    return np.sqrt(np.sqrt(density.ravel() / density.sum()))


class Gallery:
    """The outlines of many shapes."""

    def __init__(self, outlines: list[np.ndarray]) -> None:
        self.outlines = np.stack(outlines)
        self._squares = np.square(self.outlines).sum(1)

    def distances(self, other: np.ndarray) -> np.ndarray:
        """The distance from each to the `other` outline."""
        return np.sqrt((self._squares - 2 * (self.outlines @ other) + other @ other).clip(1e-6))
