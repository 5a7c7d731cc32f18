"""Choosing the scales and offsets of the 32-bit grid on which a LAS file stores its points."""

import numpy as np

from tfpcd.io.records import bounds, chunks

Grid = tuple[np.ndarray, np.ndarray]
_REACH = 2**31 - 2


def choose_grid(points: np.ndarray, source: Grid | None) -> Grid:
    """The source file's scales and offsets if the points lie on them, and otherwise a finer grid.

    The finer grid's step is at most 0.0001, a millionth of the cloud's size and a hundredth of the source's
    step, as far as 32 bits reach. It divides the source's step, so measured points stay where they were.
    """
    low, high = bounds(points)
    if source and _reaches(low, high, *source).all() and _lies_on(points, *source):
        return source
    base, origin = source or (np.ones(3), np.zeros(3))
    wanted = np.minimum(base / 100, min(1e-4, 1e-6 * (high - low).max() or 1e-4))
    finest = np.maximum((high - low) / (2 * _REACH - 4), np.spacing(np.maximum(-low, high)))
    powers = np.maximum(np.floor(np.log10(wanted / base) + 1e-9), np.ceil(np.log10(finest) - np.log10(base)))
    scales = np.array([float(f"{scale:.15g}") for scale in base * 10.0**powers])

    offsets = origin
    for step in (1e6 * scales, scales):  # Round offsets are easier to read.
        centred = origin + np.rint(((low + high) / 2 - origin) / step) * step
        offsets = np.where(_reaches(low, high, scales, offsets), offsets, centred)
    return scales, offsets


def _reaches(low: np.ndarray, high: np.ndarray, scales: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    return np.maximum(high - offsets, offsets - low) <= _REACH * scales


def _lies_on(points: np.ndarray, scales: np.ndarray, offsets: np.ndarray) -> bool:
    steps = ((points[rows] - offsets) / scales for rows in chunks(len(points)))
    return all(np.abs(each - np.rint(each)).max() < 1e-3 for each in steps)
