"""The two tests of a copy against its template: for points off the surface, and for surface without points.

Each gives a measure that is about 1 for a flawless scan, however many points that has.
Shapes: N points of the copy, in the template's frame.
"""

from typing import NamedTuple

import numpy as np

from tfpcd.anomalies.template import Template
from tfpcd.geometry.neighbours import Tree, nearest, nearest_one

# A point's error is the median over this many points, so that noise and lone strays count for little.
_AGREEING_POINTS = 5
# The median of five standard normal numbers has a deviation of 0.54, and the largest of N such medians is
# about this many times sqrt(log N).
_CHANCE_PEAK = 0.54 * np.sqrt(2)
# Empty balls are sought around this many places for each point.
_PLACES_A_POINT = 4
# A ball that should hold fewer points than this is empty by chance.
_CHANCE_POINTS = 4
# A ball's missing points are counted only up to this many.
_CERTAIN_POINTS = 100
_MOST_BALLS = 20_000
# The rim of a hole is as wide as the radius of a disc with this many points.
_RIM_POINTS = 20


class Offsets(NamedTuple):
    """The points' `(N,)` signed `errors`, those as `measures`, and the points' `(N, 3)` `feet`."""

    errors: np.ndarray
    measures: np.ndarray
    feet: np.ndarray


def find_offsets(points: np.ndarray, template: Template) -> Offsets:
    """How far each point is off the surface, beside what the good parts show at that place."""
    around = nearest(points, points, min(_AGREEING_POINTS, len(points)))[1]
    errors, relative = (np.median(values[around], axis=1) for values in template.deviations(points))
    by_chance = _CHANCE_PEAK * np.sqrt(np.log(len(points)))
    return Offsets(errors, np.abs(relative) / by_chance, template.project(points))


class Voids(NamedTuple):
    """Balls on the good surface that hold no point: their `(B, 3)` `centres`, `radii` and `measures`."""

    centres: np.ndarray
    radii: np.ndarray
    measures: np.ndarray


def find_voids(feet: np.ndarray, template: Template) -> Voids:
    """The larger empty balls, measured by how many of the good parts' points they hold.

    A ball that holds `count` of M good points is missed by all N of a good copy with the chance
    `(M / (M + N)) ** count`. That holds at edges and in thin walls, and where a scanner sees little.
    """
    places = _places(template, len(feet))
    radii = nearest_one(feet, places)[0]
    rows = np.flatnonzero(radii > _radius_for(_CHANCE_POINTS, template, len(feet)))[:_MOST_BALLS]
    centres, radii = places[rows], radii[rows]

    counted_radii = np.minimum(radii, _radius_for(_CERTAIN_POINTS, template, len(feet)))
    counts = template.feet.query_ball_point(centres, counted_radii, return_length=True) - 1
    surprise = counts * np.log1p(len(feet) / len(template.pool))
    # A ball too large to count grows with its radius, unless it is around a stray.
    growth = np.where(surprise > _CERTAIN_POINTS / 4, radii / counted_radii, 1)
    return Voids(centres, radii, np.sqrt(surprise / np.log(len(feet))) * growth)


def outline_holes(
    feet: np.ndarray, template: Template, voids: Voids, limit: float
) -> tuple[np.ndarray, np.ndarray]:
    """The `(M, 3)` good surface in the voids past `limit`, and the `(N,)` radius of the hole at each point.

    That radius fades to 0 across the rim of the hole.
    """
    is_hole = voids.measures > limit
    centres, radii = voids.centres[is_hole], voids.radii[is_hole]
    if not len(centres):
        return centres, np.zeros(len(feet))
    # The ball around the foot of a missing leg reaches the next leg, which is not on the rim.
    reaches = np.minimum(radii, 1.5 * radii.min())
    places = _places(template, len(feet))
    distances, balls = (column[:, 0] for column in Tree(centres).nearest(places, 1, reaches.max()))
    is_missing = distances < reaches[balls]
    missing = places[is_missing]
    sizes = radii[balls[is_missing]]

    rim_width = _radius_for(_RIM_POINTS, template, len(feet))
    distances, beside = (column[:, 0] for column in Tree(missing).nearest(feet, 1, rim_width))
    return missing, sizes[beside] * (1 - distances / rim_width).clip(0)


def _places(template: Template, count: int) -> np.ndarray:
    return template.feet.data[: _PLACES_A_POINT * count]


def _radius_for(expected: float, template: Template, count: int) -> float:
    """The radius of a flat disc that holds `expected` of a copy's `count` points."""
    return max(float(np.sqrt(expected * template.area_a_point * len(template.pool) / count / np.pi)), 1e-6)
