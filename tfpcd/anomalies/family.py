"""The standard of good parts that vary, such as chairs. A shape must look like one of them."""

from functools import lru_cache

import numpy as np

from tfpcd.anomalies.findings import UNFAMILIAR, Findings, limit_for
from tfpcd.anomalies.outlines import OUTLINE_POINTS, Box, Gallery, outline
from tfpcd.anomalies.parts import GoodParts, shape_points
from tfpcd.geometry.neighbours import nearest
from tfpcd.geometry.sampling import thinned
from tfpcd.progress import track

_MOST_PARTS, _MOST_HELD_OUT = 10_000, 500
# Material is extra if none of the most similar good parts has it, and missing if all of them have it.
_SIMILAR_PARTS = 4
# Surfaces this close, as a share of the shape's radius, count as the same.
_NEAR = 0.1


class Family:
    """Scores a shape by the distance from its outline to the nearest good part's."""

    method = "family"
    mesh_points = OUTLINE_POINTS

    def __init__(self, parts: GoodParts, false_alarms: float) -> None:
        self._parts = parts
        self._numbers = parts.some(_MOST_PARTS)
        numbers = track(self._numbers, "Good parts", len(self._numbers))
        self._gallery = Gallery([outline(parts.sparse(number)) for number in numbers])
        self._in_unit_box = lru_cache(1024)(self._read_into_unit_box)

        # Each is held out in turn. Its nearest outline is its own, so the second counts.
        held_out = self._gallery.outlines[:_MOST_HELD_OUT]
        distances = [np.partition(self._gallery.distances(own), 1)[1] for own in held_out]
        self.held_out = len(held_out)
        self._limit = limit_for(np.array(distances), false_alarms)

    def inspect(self, points: np.ndarray, locate: bool = True) -> Findings:
        points = shape_points(points)
        distances = self._gallery.distances(outline(points))
        score = float(distances.min()) / self._limit
        if not locate:
            return Findings(score, UNFAMILIAR, None, np.empty(0), np.empty((0, 3)), 0.0)

        # The most similar good parts are stretched to fill the shape's box.
        centre, halves = Box.of(points)
        similar = [self._in_unit_box(row) * halves + centre for row in distances.argsort()[:_SIMILAR_PARTS]]
        near = _NEAR * float(np.linalg.norm(halves))
        errors = nearest(np.concatenate(similar), points)[0][:, 0]

        gaps, beside = (column[:, 0] for column in nearest(points, similar[0]))
        lacking = np.flatnonzero(gaps > near)
        for other in similar[1:]:
            if len(lacking):
                lacking = lacking[nearest(other, similar[0][lacking])[0][:, 0] <= near]
        at_rim = lacking[gaps[lacking] < 1.5 * near]
        errors[beside[at_rim]] = -gaps[at_rim]
        return Findings(score, UNFAMILIAR, None, errors, similar[0][lacking], 2 * near)

    def _read_into_unit_box(self, row: int) -> np.ndarray:
        points = thinned(self._parts.sparse(self._numbers[row]), OUTLINE_POINTS)
        centre, halves = Box.of(points)
        return (points - centre) / halves
