"""Turning normals the right way, once all the tiles of a scan have been read."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tfpcd.surface.intake import Intake
from tfpcd.surface.orientation import orient
from tfpcd.surface.stages import Patch, Reading
from tfpcd.surface.usable import Frame

# What a point that lies on no surface gets.
UP = np.array([0, 0, 1], np.float32)


class _Cells(NamedTuple):
    numbers: np.ndarray
    feet: np.ndarray
    normals: np.ndarray
    area: np.ndarray
    spacing: np.ndarray
    noise: np.ndarray
    foliage: np.ndarray


class Facing:
    """Collects a scan's cells, and gives normals their signs: towards the sensor, or else outward."""

    def __init__(self, intake: Intake) -> None:
        self._sensors = intake.sensors
        self._cells: list[_Cells] = []
        self._first = self._total = 0
        self._frame: Frame | None = None

    def begin(self, reading: Reading) -> None:
        """Comes before the patches of each group."""
        self._first = self._total
        self._total = self._total + len(reading.support.counts)
        self._frame = self._frame or reading.usable.frame
        if self._sensors is None and reading.in_rings:
            self._sensors = np.zeros((1, 3))

    def add(self, reading: Reading, patch: Patch) -> np.ndarray:
        """Returns the number of each of the patch's cells among all those of the scan."""
        surface = patch.surface
        frame = reading.usable.frame
        numbers = patch.rows.numpy() + self._first
        if self._sensors is None and self._frame:
            # All groups go in the frame of the first, in which squared lengths cannot overflow.
            feet = self._frame.into(frame.back(surface.feet()))
            size = float(frame.size / self._frame.size)
            firm = (patch.core & ~surface.loose).numpy()
            area, spacing, noise = (
                tf.cast(part, tf.float64) for part in (surface.area, surface.scale, surface.noise)
            )
            cells = (
                numbers,
                feet,
                surface.normals,
                area * size * size,
                spacing * size,
                noise * size,
                surface.foliage,
            )
            self._cells.append(_Cells(*(np.asarray(part)[firm] for part in cells)))
        return numbers

    def turn(self, normals: np.ndarray, points: np.ndarray, cells: np.ndarray, sources: np.ndarray) -> None:
        """Signs `(M, 3)` normals in place.

        Args:
            normals: In the metric frame.
            points: Where they stand.
            cells: The number of each one's cell, or -1.
            sources: The row of the measured point nearest each.
        """
        if self._sensors is not None:
            wanted = (self._sensors if len(self._sensors) == 1 else self._sensors[sources]) - points
        else:
            outward = np.tile(UP, (self._total + 1, 1))
            if self._cells:
                read = _Cells(*map(np.concatenate, zip(*self._cells, strict=True)))
                outward[read.numbers] = orient(
                    read.feet, read.normals, read.area, read.spacing, noise=read.noise, foliage=read.foliage
                )
            wanted = outward[cells]
        agree(normals, wanted)


def agree(normals: np.ndarray, wanted: np.ndarray) -> None:
    """Flips the `(M, 3)` normals that point away from the `wanted` directions, in place."""
    normals[np.einsum("md,md->m", normals, wanted) < 0] *= -1
