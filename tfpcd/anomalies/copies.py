"""The standard of good parts that are copies of one design, or of a few. A shape must match one closely."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from tfpcd.alignment.motions import move
from tfpcd.anomalies.defects import Offsets, Voids, find_offsets, find_voids, outline_holes
from tfpcd.anomalies.findings import EXTRA, MISSING, Findings, limit_for
from tfpcd.anomalies.outlines import Gallery, outline
from tfpcd.anomalies.parts import DENSE_POINTS, GoodParts, shape_points
from tfpcd.anomalies.poses import UNTURNED, find_turn
from tfpcd.anomalies.template import Template, unit_sized
from tfpcd.geometry.neighbours import Tree, distinct, nearest, nearest_one, spatial_order
from tfpcd.progress import notice, track

_MOST_PARTS, _MOST_DESIGNS, _MOST_POOLED = 48, 8, 300_000
_FEWEST_HELD_OUT = 4
# A shape is tried against this many designs, the most similar in outline.
_TRIED_DESIGNS = 2
# The parts count as copies if this share of them belongs to designs.
_COPIED_SHARE = 0.8
# A design needs this many copies.
_FEWEST_COPIES = 3
# Copies are recognised from this many points.
_GROUPING_POINTS = 4096
# Nine in ten points of a copy lie this near the other copy, beyond what its noise explains.
_COPY_GAP = 0.015
# No noise excuses a wider gap than this.
_WIDEST_COPY_GAP = 0.05
# A held-out part that measures this many times the median is not good, and must not raise the limit.
_FLAWED = 2.5
# An error of this size is plainly a defect.
_LARGE_ERROR = 0.02
# In a noisy scan, it must also be this many times the noise.
_LARGE_NOISES = 6


@dataclass
class Design:
    """The rough `turns` of its copies by their numbers, and the first one's `outline` and `template`."""

    turns: dict[int, np.ndarray]
    outline: np.ndarray
    template: Template


class _Pose(NamedTuple):
    """A `design` that a shape may be a copy of, and the rough `turn` that would make it stand alike."""

    design: Design
    turn: np.ndarray


def group_copies(parts: GoodParts) -> list[Design]:
    """The designs that the parts are copies of. There are none if the parts vary."""
    designs: list[Design] = []
    numbers = parts.some(_MOST_PARTS)
    for number in numbers:
        points = _shuffled(parts.sparse(number), _GROUPING_POINTS)
        poses = chain(_as_it_stands(points, designs), _turned(points, designs))
        if match := next((pose for pose in poses if _is_copy(points, pose)), None):
            match.design.turns[number] = match.turn
        elif len(designs) == _MOST_DESIGNS:
            return []
        else:
            template = Template(move(points, unit_sized(points)))
            designs.append(Design({number: UNTURNED}, outline(points), template))
    copied = [design for design in designs if len(design.turns) >= _FEWEST_COPIES]
    count = sum(len(design.turns) for design in copied)
    if count < _COPIED_SHARE * len(numbers):
        return []
    _tell_left_out(parts, set(numbers).difference(*(design.turns for design in copied)))
    return copied


class _Tests(NamedTuple):
    """A shape's `points` after the `motion` that lays them on the `template`, and the two tests' results."""

    template: Template
    motion: np.ndarray
    points: np.ndarray
    offsets: Offsets
    voids: Voids

    @classmethod
    def of(cls, points: np.ndarray, pose: _Pose) -> "_Tests":
        template = pose.design.template
        motion = template.fit(points, pose.turn)
        points = move(points[spatial_order(points)], motion)
        offsets = find_offsets(points, template)
        return cls(template, motion, points, offsets, find_voids(offsets.feet, template))

    @property
    def measures(self) -> np.ndarray:
        """The worst offset and the worst void."""
        return np.array([self.offsets.measures.max(), self.voids.measures.max(initial=0)])


class Copies:
    """Pools the good copies into a template, and scores a shape by its worst offset or void."""

    method = "copies"
    mesh_points = DENSE_POINTS

    def __init__(self, parts: GoodParts, designs: list[Design], false_alarms: float) -> None:
        # A third of the parts is held out, but never the first copy of a design.
        count = sum(len(design.turns) for design in designs)
        later_copies = {number for design in designs for number in list(design.turns)[1:]}
        held_out = [number for number in parts.some(_MOST_PARTS) if number in later_copies]
        held_out = held_out[: max(count // 3, _FEWEST_HELD_OUT)]
        self._designs = [_pooled(parts, design, held_out) for design in designs]

        self._limits = np.full(2, _FLAWED)  # Until the held-out parts have set them.
        scans = (_shuffled(parts.dense(number), DENSE_POINTS) for number in held_out)
        measures = np.array([self._test(scan).measures for scan in track(scans, "Good parts", len(held_out))])
        # Nothing counts as better than chance, so that a noiseless scan sets no limit that noise would break.
        measures = np.maximum(measures, 1)
        is_flawed = (measures > _FLAWED * np.quantile(measures, 0.5, axis=0, method="higher")).any(1)
        _tell_left_out(parts, {number for number, flawed in zip(held_out, is_flawed, strict=True) if flawed})
        self._limits = np.array([limit_for(column, false_alarms / 2) for column in measures[~is_flawed].T])
        self.held_out = int((~is_flawed).sum())

    def inspect(self, points: np.ndarray, locate: bool = True) -> Findings:
        points = shape_points(points)
        tests = self._test(_shuffled(points, DENSE_POINTS))
        template, motion, tested, offsets, voids = tests
        offset_score, void_score = tests.measures / self._limits
        if void_score > offset_score:
            kind = MISSING
            place = voids.centres[voids.measures.argmax()]
        else:
            worst = offsets.measures.argmax()
            kind = EXTRA if offsets.errors[worst] > 0 else MISSING
            place = tested[worst]

        back = np.linalg.inv(motion)
        unit = float(np.linalg.norm(back[:3, 0]))
        errors, missing = np.empty(0), np.empty((0, 3))
        if locate:
            missing, holes = outline_holes(offsets.feet, template, voids, self._limits[1])
            errors = np.where(holes > np.abs(offsets.errors), -holes, offsets.errors)
            errors = errors[nearest_one(tested, move(points, motion))[1]]
        large_error = max(_LARGE_ERROR, _LARGE_NOISES * template.noise)
        score = float(max(offset_score, void_score))
        place = move(place[None], back)[0]
        return Findings(score, kind, place, errors * unit, move(missing, back), large_error * unit)

    def _test(self, points: np.ndarray) -> _Tests:
        """The tests against the design that the points match best. If they fail, they may be turned."""
        tried = [_Tests.of(points, pose) for pose in _as_it_stands(points, self._designs)]
        if min(map(self._score, tried)) > 1:
            tried += [_Tests.of(points, pose) for pose in _turned(points, self._designs)]
        return min(tried, key=self._score)

    def _score(self, tests: _Tests) -> float:
        return float((tests.measures / self._limits).max())


def _shuffled(points: np.ndarray, count: int) -> np.ndarray:
    """At most `count` distinct points, in a random order."""
    return points[np.random.default_rng(0).permutation(distinct(points)[0])[:count]]


def _as_it_stands(points: np.ndarray, designs: list[Design]) -> list[_Pose]:
    """The designs that are most similar in outline."""
    if len(designs) > 1:
        distances = Gallery([design.outline for design in designs]).distances(outline(points))
        designs = [designs[row] for row in distances.argsort()[:_TRIED_DESIGNS]]
    return [_Pose(design, UNTURNED) for design in designs]


def _turned(points: np.ndarray, designs: list[Design]) -> Iterator[_Pose]:
    """The designs that have the points' proportions, each in the pose that fits best."""
    for design in designs:
        if (turn := find_turn(points, design.template)) is not None:
            yield _Pose(design, turn)


def _is_copy(points: np.ndarray, pose: _Pose) -> bool:
    """Whether the points lie on the design's template, and cover it."""
    template = pose.design.template
    moved = move(points, template.fit(points, pose.turn))
    gap, own_gap = (np.quantile(template.contacts(cloud).gaps, 0.9) for cloud in (moved, template.pool))
    allowed = min(_COPY_GAP + 1.5 * own_gap, _WIDEST_COPY_GAP)
    if gap > allowed:
        return False
    spacing = np.quantile(nearest(moved, moved, 2)[0][:, 1], 0.95)
    return bool(np.quantile(nearest(moved, template.pool)[0], 0.95) <= allowed + spacing)


def _pooled(parts: GoodParts, design: Design, held_out: list[int]) -> Design:
    """The design with a template of all its copies that are not held out."""
    numbers = [number for number in design.turns if number not in held_out]
    if len(numbers) > 2 and _are_sampled_alike(parts, numbers[:2], design):
        numbers = numbers[:2]  # More would only pile up, until a patch of the template is one pile.
    copies = {number: _shuffled(parts.dense(number), _MOST_POOLED // len(numbers)) for number in numbers}
    # The first template is one sparse copy. A rough pool of all gives the last fit a better surface.
    template = design.template
    for count in (_MOST_POOLED // 5, _MOST_POOLED):
        fitted = [move(copy, template.fit(copy, design.turns[number])) for number, copy in copies.items()]
        template = Template(_shuffled(np.concatenate(fitted), count))
    return replace(design, template=template)


def _are_sampled_alike(parts: GoodParts, pair: list[int], design: Design) -> bool:
    """Whether two copies have their points at the same places, as a scanner with a fixture may give them."""
    copies = [(parts.dense(number), design.turns[number]) for number in pair]
    first, second = (move(points, design.template.fit(points, turn)) for points, turn in copies)
    tree = Tree(first, 2)
    some = [_shuffled(points, _GROUPING_POINTS) for points in (first, second)]
    spacing, apart = tree.nearest(some[0])[0][:, 1], tree.nearest(some[1])[0][:, 0]
    return bool(np.median(apart) < np.median(spacing) / 2)


def _tell_left_out(parts: GoodParts, numbers: set[int]) -> None:
    for number in sorted(numbers):
        notice(f"Left out the good part {parts.names[number]}: it differs from the others.")
