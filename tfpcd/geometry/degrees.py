"""Telling from coordinates alone that x and y are longitude and latitude, beside heights in metres."""

import numpy as np

from tfpcd.geometry.sampling import thinned

_SAMPLE_POINTS = 4000
_MIN_POINTS = 100
# A degree is 100 km, so ground with slopes of 1 in 1,000 is a hundred times as tall as it is wide.
_MIN_HEIGHT_TO_WIDTH = 100
# Things that are modelled or scanned on their own stand near the origin. Surveys do not.
_MIN_DEGREES_FROM_ORIGIN = 0.5
_MAX_WIDTH_DEGREES = 0.5
# The reach to this neighbour is compared with that to the neighbour of four times the rank.
_FEW = 4
_MANY = 16
# That ratio is 2 for points that cover an area, and 4 for points along a curve.
_MAX_REACH_RATIO = 3
# A wire's course has a lower `_roughness` than this.
_WIRE_ROUGHNESS = 0.5
# The heights of a plain slope have a lower one than this.
_SLOPE_ROUGHNESS = 0.2
# Unrelated values have a roughness of 1, with a standard error of about one over the root of their count.
_STANDARD_ERRORS = 6


def sample_of(points: np.ndarray) -> np.ndarray:
    """A few thousand finite points, always the same ones, from all over the cloud."""
    points = thinned(points, _SAMPLE_POINTS)
    return points[np.isfinite(points).all(axis=1)]


def in_range_of_degrees(points: np.ndarray) -> bool:
    """Whether x and y could be longitude and latitude, apart from a few strays."""
    return bool(np.mean((np.abs(points[:, 0]) <= 360) & (np.abs(points[:, 1]) <= 90)) > 0.99)


def is_plainly_degrees(points: np.ndarray) -> bool:
    """Whether the points, read in one unit, are a speck of ground with cliffs that no object has.

    A pole or a wire is as tall and thin, so the points must also lie as those of ground do.
    """
    points = sample_of(points)
    if len(points) < _MIN_POINTS or not in_range_of_degrees(points):
        return False
    low, middle, high = np.quantile(points, [0.01, 0.5, 0.99], axis=0)
    width = (high - low)[:2].max()
    height = (high - low)[2]
    is_tall_speck = 0 < width < min(_MAX_WIDTH_DEGREES, height / _MIN_HEIGHT_TO_WIDTH)
    if not is_tall_speck or np.hypot(*middle[:2]) < _MIN_DEGREES_FROM_ORIGIN:
        return False
    return _is_ground(points[((low <= points) & (points <= high)).all(axis=1)] - middle)


def _is_ground(points: np.ndarray) -> bool:
    """Whether the points cover an area when seen from above, and their heights depend on the place in it."""
    from pykdtree.kdtree import KDTree

    plan, rows = np.unique(points[:, :2], axis=0, return_index=True)
    if len(plan) <= _MANY:
        return False
    heights = points[rows, 2:]
    distances, neighbours = KDTree(plan).query(plan, _MANY + 1)
    is_outline = np.median(distances[:, _MANY] / distances[:, _FEW]) > _MAX_REACH_RATIO
    by_height = plan[np.argsort(heights[:, 0])]
    is_wire = _roughness(by_height, np.roll(by_height, 1, axis=0)) < _WIRE_ROUGHNESS
    if is_outline or is_wire:
        return False

    if _roughness(heights, heights[neighbours[:, 1]]) < _SLOPE_ROUGHNESS:
        return True
    # Once its lean and bend are taken out, a place on a pole's plan says nothing about the height.
    terms = np.vander(heights[:, 0], 3)
    upright = plan - terms @ np.linalg.lstsq(terms, plan)[0]
    nearest = KDTree(upright).query(upright, 2)[1][:, 1]
    return bool(_roughness(heights, heights[nearest]) < 1 - _STANDARD_ERRORS / np.sqrt(len(plan)))


def _roughness(values: np.ndarray, of_neighbours: np.ndarray) -> float:
    """The mean distance from `(N, D)` values to their neighbours', beside that to any other's."""
    others = np.random.default_rng(0).permutation(values)
    near, far = (np.linalg.norm(values - each, axis=1).mean() for each in (of_neighbours, others))
    return float(near / far) if far else 1.0
