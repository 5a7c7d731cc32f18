"""What the nearest cells say about a place: how far outside the surface it lies, and how surely.

Each cell is a small disc, and a place takes the mean of its heights above the discs that are nearest.

Shapes: Q places, K nearest cells.
"""

from typing import NamedTuple

import numpy as np

from tfpcd.geometry.neighbours import Tree
from tfpcd.surface.meshing.cells import Cells

# A disc's radius, in spacings.
_DISC = 0.5
# The distance over which discs blend, in spacings.
_BLEND = 0.8
# A disc is believed up to this many spacings beside it.
_REACH_BESIDE = 1.0
# It is believed up to this many spacings above it, or leaves where those are larger.
_REACH_ABOVE = 4.0
_CHUNK = 8192


class Reading(NamedTuple):
    """`(Q,)` values.

    Attributes:
        height: The signed distance, which is positive outside.
        sureness: From 0 to 1. It is low far from the cells, and where they disagree.
        gap: The distance to the nearest disc.
        beside: How far the place lies beside the discs, in spacings.
        spacing: That of the nearest cells.
        leaf_size: The smallest that one of them asks for.
    """

    height: np.ndarray
    sureness: np.ndarray
    gap: np.ndarray
    beside: np.ndarray
    spacing: np.ndarray
    leaf_size: np.ndarray


class Field:
    """The signed distance of `cells`, whose feet are in the `tree`."""

    def __init__(self, cells: Cells, tree: Tree, leaf_sizes: np.ndarray) -> None:
        self.feet, self.leaf_sizes, self._tree = cells.feet, leaf_sizes, tree
        self.normals, self._spacing = cells.normals.astype(np.float32), cells.spacing.astype(np.float32)
        self.widest_spacing = float(cells.spacing.max())

    def read(self, places: np.ndarray) -> Reading:
        parts = [self._read(places[start : start + _CHUNK]) for start in range(0, len(places), _CHUNK)]
        return Reading(*map(np.concatenate, zip(*parts, strict=True)))

    def _read(self, places: np.ndarray) -> Reading:
        distances, near = self._tree.nearest(places)
        near = near.T  # NumPy sums `(K, Q)` arrays over K several times faster.
        spacing = self._spacing.take(near).mean(0)
        offsets = (places - self.feet.take(near, 0)).astype(np.float32)
        heights = np.einsum("kqd,kqd->kq", offsets, self.normals.take(near, 0)) / spacing
        distances = distances.T.astype(np.float32, order="C") / spacing
        besides = np.maximum(np.sqrt(np.maximum(distances**2 - heights**2, 0)) - _DISC, 0)

        squares = heights**2 + besides**2
        least = squares.min(0)
        weights = np.exp((least - squares) / _BLEND**2)
        weights /= weights.sum(0)
        height, beside = (weights * heights).sum(0), (weights * besides).sum(0)
        agreement = np.abs(height) / np.maximum((weights * np.abs(heights)).sum(0), 1e-30)
        leaf_size = self.leaf_sizes.take(near).min(0)
        reach_above = _REACH_ABOVE * np.maximum(leaf_size / spacing, 1)
        sureness = agreement * np.exp(-np.square(beside / _REACH_BESIDE) - least / reach_above**2)
        return Reading(
            height * spacing, sureness, np.sqrt(least) * spacing, besides.min(0), spacing, leaf_size
        )
