"""The outline of a scan as seen from above: the convex hull of its x and y.

The hulls of tiles that were cut along straight lines never overlap, whichever way the lines run.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import ConvexHull, QhullError

# A point is a no-data value if it is this many times as far from the middle as most others.
_FAR_OUT = 100
# The share of the points that counts as most.
_MOST_OTHERS = 0.99
_SAMPLE = 10_000
_POINTS_AT_ONCE = 8192


@dataclass(frozen=True, eq=False)
class Outline:
    """A convex polygon.

    Attributes:
        corners: `(V, 2)`, anticlockwise.
    """

    corners: np.ndarray

    @property
    def centre(self) -> np.ndarray:
        return (self.corners.min(axis=0) + self.corners.max(axis=0)) / 2

    @property
    def radius(self) -> float:
        """That of the circle about `centre` which holds the polygon."""
        return float(np.linalg.norm(self.corners - self.centre, axis=1).max())

    @property
    def area(self) -> float:
        x, y = (self.corners - self.corners[0]).T
        return float(x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2

    def distance_outside(self, points: np.ndarray) -> np.ndarray:
        """`(N,)`: how far each point lies past the outline in x and y. Inside, it is minus its depth."""
        distances = np.empty(len(points))
        for start in range(0, len(points), _POINTS_AT_ONCE):
            rows = slice(start, start + _POINTS_AT_ONCE)
            distances[rows] = self._past_each_side(points[rows, :2]).max(axis=0)
        return distances

    def gap_to(self, other: "Outline") -> float:
        """The width of the widest clear strip along a side of either. If they overlap, minus how deeply."""
        ours = self._past_each_side(other.corners).min(axis=1)
        theirs = other._past_each_side(self.corners).min(axis=1)
        return float(max(ours.max(), theirs.max()))

    def _past_each_side(self, places: np.ndarray) -> np.ndarray:
        """`(V, N)`: the signed distances of `(N, 2)` places from the sides' lines."""
        corners = self.corners - self.corners[0]
        sides = np.roll(corners, -1, axis=0) - corners
        along_x, along_y = sides.T / np.linalg.norm(sides, axis=1)
        outwards = np.stack([along_y, -along_x], axis=1)
        return outwards @ (places - self.corners[0]).T - (outwards * corners).sum(axis=1, keepdims=True)


def outline_of(points: np.ndarray) -> Outline | None:
    """The outline of `(N, 3)` points, or None if they span no area."""
    sample = points[:: len(points) // _SAMPLE + 1, :2]
    middle = np.median(sample, axis=0)
    limit = _FAR_OUT * np.quantile(np.abs(sample - middle), _MOST_OTHERS, method="lower")
    offsets = points[:, :2] - middle
    offsets = offsets[(np.abs(offsets[:, 0]) <= limit) & (np.abs(offsets[:, 1]) <= limit)]
    try:
        return Outline(offsets[ConvexHull(offsets).vertices] + middle)
    except QhullError:
        return None
