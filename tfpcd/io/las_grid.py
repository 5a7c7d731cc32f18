"""Choosing the scales and offsets of the 32-bit grid on which a LAS file stores its points."""

import numpy as np

from tfpcd.io.records import bounds, chunks

Grid = tuple[np.ndarray, np.ndarray]
_REACH = 2**31 - 2
_MILLIMETRE_IN_DEGREES = 1e-8
# A point lies on the grid if it is within this share of a step.
_ON_GRID = 1e-3


def choose_grid(points: np.ndarray, source: Grid | None, in_degrees: bool, notes: list[str]) -> Grid:
    """The source file's scales and offsets if the points lie on them, and otherwise a finer grid.

    On each axis, the finer grid's step is at most a tenth of a millimetre, a millionth of the cloud's size
    and a hundredth of the source's step, as far as 32 bits reach. It divides the source's step, so measured
    points stay where they were.
    """
    low, high = bounds(points)
    if source and _reaches(low, high, *source).all() and _lies_on(points, *source):
        return source
    base, origin = source or (np.ones(3), np.zeros(3))
    millimetre = np.array(
        [_MILLIMETRE_IN_DEGREES, _MILLIMETRE_IN_DEGREES, 1e-3] if in_degrees else [1e-3] * 3
    )
    # The heights say nothing of the size of x and y, which may be in another unit.
    size = (high - low).max() or np.inf
    width = (high - low)[:2].max() or size
    wanted = np.min([base / 100, millimetre / 10, 1e-6 * np.array([width, width, size])], axis=0)
    finest = np.maximum((high - low) / (2 * _REACH - 4), np.spacing(np.maximum(-low, high)))
    powers = np.maximum(np.floor(np.log10(wanted / base) + 1e-9), np.ceil(np.log10(finest) - np.log10(base)))
    scales = np.array([float(f"{scale:.15g}") for scale in base * 10.0**powers])
    if (too_coarse := scales > np.maximum(base if source else 0, millimetre)).any():
        notes.append(
            f"the cloud is so wide that LAS holds its coordinates only to {scales[too_coarse].max():g}"
        )

    offsets = origin
    for step in (1e6 * scales, scales):  # Round offsets are easier to read.
        centred = origin + np.rint(((low + high) / 2 - origin) / step) * step
        offsets = np.where(_reaches(low, high, scales, offsets), offsets, centred)
    return scales, offsets


def _reaches(low: np.ndarray, high: np.ndarray, scales: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    return np.maximum(high - offsets, offsets - low) <= _REACH * scales


def _lies_on(points: np.ndarray, scales: np.ndarray, offsets: np.ndarray) -> bool:
    steps = ((points[rows] - offsets) / scales for rows in chunks(len(points)))
    return all(np.abs(each - np.rint(each)).max() < _ON_GRID for each in steps)
