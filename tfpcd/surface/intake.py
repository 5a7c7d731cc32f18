"""Taking a user's cloud in: its metric frame, its sensors, and the groups that are read together."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tfpcd.errors import UserError
from tfpcd.geometry.cloud import Cloud
from tfpcd.geometry.metric import MetricFrame, metric_frame
from tfpcd.surface.backends import IN_PYTHON
from tfpcd.surface.options import NEIGHBOURS, Hints, check_input_count, classes_of
from tfpcd.surface.scattered import scattered
from tfpcd.surface.stages import Known
from tfpcd.surface.usable import Usable, usable_points

# Low and high noise, in the classes of the LAS specification.
NOISE_CLASSES = (7, 18)


class Group(NamedTuple):
    """The `rows` of a cloud that are read as one surface, and the `usable` points among them.

    The first `own` of the usable points are the cloud's. The others are its margin's.
    """

    rows: np.ndarray
    usable: Usable
    own: int

    def sources(self, members: tf.Tensor) -> np.ndarray:
        """The cloud's rows of some of the usable points."""
        return self.rows[tf.gather(self.usable.rows, members).numpy()]


@dataclass(frozen=True)
class Intake:
    """A cloud that is ready to be read.

    Attributes:
        cloud: As it was given.
        frame: Its metric frame.
        points: `(N, 3)`, in that frame. Those of the margin follow the cloud's.
        sensors: `(N, 3)`, the place in that frame from which each was measured, if that is known.
        known: What the stages are told.
        groups: Those that have enough points for a surface.
        untouched: The rows that pass through and shape nothing.
    """

    cloud: Cloud
    frame: MetricFrame
    points: np.ndarray
    sensors: np.ndarray | None
    known: Known
    groups: list[Group]
    untouched: np.ndarray

    def share_among_copies(self, *columns: np.ndarray) -> None:
        """Gives a repeated point the values of its first copy. The columns start with the cloud's."""
        for group in self.groups:
            places = group.usable.places.numpy()
            if len(places) > len(group.usable.rows):
                shares = (places >= 0) & (group.rows < len(self.cloud))
                copies = group.rows[shares]
                firsts = group.sources(places[shares])
                for values in columns:
                    values[copies] = values[firsts]


def take_in(cloud: Cloud, hints: Hints, by_class: bool = True) -> Intake:
    """Sorts a cloud's points into groups: one for each class, or with `by_class` false one for all.

    Raises:
        UserError: It has too few points or too many, or some that are not finite.
    """
    check_input_count(len(cloud))
    whole = _with_margin(cloud, hints.margin)
    if not np.isfinite(whole.points).all():
        raise UserError("It has coordinates that are not finite.")
    frame = metric_frame(cloud)
    points = frame.to_metric(whole.points)
    shaping = hints.chosen_rows(whole) & ~_flagged(whole, hints)
    if by_class and (classes := classes_of(whole)) is not None:
        shaping &= ~scattered(points, classes)

    groups, untouched, most = [], ~shaping, 0
    for rows in _split(np.flatnonzero(shaping), classes_of(whole) if by_class else None):
        usable = usable_points(tf.constant(points[rows]), IN_PYTHON)
        own = int(np.searchsorted(rows[usable.rows], len(cloud)))
        most = max(most, len(usable.rows))
        if own and len(usable.rows) >= NEIGHBOURS:
            groups.append(Group(rows, usable, own))
        else:
            untouched[rows] = True
    if not groups and hints.classes is None:
        if by_class and classes_of(cloud) is not None:
            return take_in(cloud, hints, by_class=False)
        raise UserError(f"It has too few points: {max(most, 1)} distinct ones, and {NEIGHBOURS} are needed.")

    places, sensors = _sensors(cloud, hints, frame, len(points))
    known = Known(
        sensor=tuple(places[0]) if len(places) == 1 else None,
        noise=math.nan if hints.noise is None else hints.noise,
        max_gap=hints.max_gap or math.inf,
    )
    return Intake(cloud, frame, points, sensors, known, groups, np.flatnonzero(untouched[: len(cloud)]))


def _with_margin(cloud: Cloud, margin: Cloud | None) -> Cloud:
    """The points of both, with the attributes that decide their groups."""
    if margin is None:
        return cloud
    attributes = {
        name: np.concatenate([values, margin.attributes.get(name, np.zeros(len(margin), values.dtype))])
        for name, values in cloud.attributes.items()
        if name in ("classification", "withheld") and values.ndim == 1
    }
    return Cloud(np.concatenate([cloud.points, margin.points]), attributes)


def _flagged(cloud: Cloud, hints: Hints) -> np.ndarray:
    """`(N,)`: withheld points, and those of the noise classes unless the user chose these."""
    flagged = np.zeros(len(cloud), bool)
    if (withheld := cloud.attributes.get("withheld")) is not None and withheld.ndim == 1:
        flagged |= withheld == 1
    if (classes := classes_of(cloud)) is not None and hints.classes is None:
        flagged |= np.isin(classes, NOISE_CLASSES)
    return flagged


def _split(rows: np.ndarray, classes: np.ndarray | None) -> list[np.ndarray]:
    """The `rows` of each class."""
    if classes is None or not len(rows):
        return [rows] if len(rows) else []
    rows = rows[np.argsort(classes[rows], kind="stable")]
    return np.split(rows, np.unique(classes[rows], return_index=True)[1][1:])


def _sensors(
    cloud: Cloud, hints: Hints, frame: MetricFrame, total: int
) -> tuple[np.ndarray, np.ndarray | None]:
    """The `(S, 3)` places of the sensors in the metric frame, and if possible each of `total` points'."""
    given = cloud.metadata.get("sensors", []) if hints.sensor is None else hints.sensor
    places = frame.to_metric(np.array(given, np.float64).reshape(-1, 3))
    if len(places) == 1:
        return places, np.broadcast_to(places, (total, 3))
    scans = cloud.attributes.get("scan")
    if scans is None or scans.dtype.kind not in "iu" or not 0 <= scans.min() <= scans.max() < len(places):
        return places, None
    return places, places[np.pad(scans, (0, total - len(scans)), "edge")]
