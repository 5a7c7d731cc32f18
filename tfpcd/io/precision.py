"""Whether float32, which more programs read than float64, holds a cloud's coordinates well enough."""

import numpy as np

from tfpcd.geometry.cloud import Cloud, Mesh, coordinates_of
from tfpcd.geometry.crs import crs_of
from tfpcd.geometry.degrees import is_plainly_degrees
from tfpcd.io.records import bounds, chunks

_FLOAT32_ROUNDING = 2.0**-24
_HALF_A_MILLIMETRE = 5e-4
# Beyond this, coordinates are taken for metres or feet on a map, whose millimetres count at any size.
MAP_COORDINATES = 1e5


def float32_is_exact(points: np.ndarray) -> bool:
    return all(np.array_equal(points[rows], points[rows].astype(np.float32)) for rows in chunks(len(points)))


def float32_is_enough(points: np.ndarray) -> bool:
    """Whether rounding is under a millionth of the size, or under both a ten-thousandth of it and 0.0005."""
    low, high = bounds(points)
    farthest = np.abs([low, high]).max()
    size = (high - low).max()
    allowed = min(1e-4 * size, _HALF_A_MILLIMETRE)
    if farthest < MAP_COORDINATES:
        allowed = max(allowed, 1e-6 * size)
    return bool(farthest * _FLOAT32_ROUNDING <= allowed)


def fits_float32(shape: Cloud | Mesh) -> bool:
    """Whether float32 is exact, or enough for the shape's units. For degrees it is never enough."""
    points = coordinates_of(shape)
    return float32_is_exact(points) or (float32_is_enough(points) and not in_degrees(shape))


def in_degrees(shape: Cloud | Mesh) -> bool:
    """Whether x and y are longitude and latitude, by the shape's CRS or else by their look."""
    if crs := crs_of(shape):
        return crs.kind == "geographic"
    return is_plainly_degrees(coordinates_of(shape))


def coordinate_type(shape: Cloud | Mesh) -> np.dtype:
    """float32 if it is exact, or if the source had it and it still fits. Otherwise float64."""
    points = coordinates_of(shape)
    single = fits_float32(shape) if shape.metadata.get("float32") else float32_is_exact(points)
    return np.dtype("<f4" if single else "<f8")
