"""The closest point of a triangle, for many pairs of a point and a triangle at once.

Coordinates come first in every array here, because NumPy is fastest along a long last axis.
"""

import numpy as np

_TINY = np.finfo(np.float64).tiny


def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The `(N,)` dot products of `(3, N)` vectors."""
    return np.einsum("dn,dn->n", a, b)


class Triangles:
    """Triangles, given as `corners[3 corners, 3 coordinates, F]`. They need not have an area.

    Each is held as two right triangles, cut along the altitude that stands on its longest side. A point's
    closest lies in the half on its own side of that cut, which leaves two cases in place of the usual seven.
    """

    def __init__(self, corners: np.ndarray) -> None:
        sides = np.roll(corners, -1, axis=0) - corners
        longest = np.square(sides).sum(1).argmax(0)
        rolled = (longest + np.arange(3)[:, None, None]) % 3
        left, right, apex = np.take_along_axis(corners, rolled, axis=0)
        self._along, length = _direction_and_length(right - left)
        self._left_width = dot(apex - left, self._along).clip(0, length)
        self._right_width = length - self._left_width
        self._foot = left + self._along * self._left_width
        self._up, self._height = _direction_and_length(apex - self._foot)

    def closest(self, points: np.ndarray, faces: np.ndarray) -> np.ndarray:
        """The `(3, N)` point of each of `faces[N]` that is closest to the same column of `points[3, N]`."""
        foot, along, up = (vectors.take(faces, 1) for vectors in (self._foot, self._along, self._up))
        offsets = points - foot
        signed_x, y = dot(offsets, along), dot(offsets, up)
        width = np.where(signed_x < 0, self._left_width.take(faces), self._right_width.take(faces))
        height = self._height.take(faces)

        # The half has its corners at (0, 0), (width, 0) and (0, height).
        x = np.abs(signed_x)
        above_base = np.maximum(y, 0)
        under_slope = x * height + above_base * width < width * height
        climbed = ((width - x) * width + y * height) / (width * width + height * height + _TINY)
        climbed = climbed.clip(0, 1)
        closest_x = np.where(under_slope, x, width - climbed * width)
        closest_y = np.where(under_slope, above_base, climbed * height)
        return foot + along * np.copysign(closest_x, signed_x) + up * closest_y


def _direction_and_length(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    lengths = np.sqrt(dot(vectors, vectors))
    return vectors / np.where(lengths > 0, lengths, 1), lengths
