"""What an inspection finds, and the limit between a pass and a fail."""

from typing import NamedTuple, Protocol

import numpy as np

from tfpcd.errors import UserError

FALSE_ALARMS = 0.02
EXTRA, MISSING, UNFAMILIAR = "extra material", "missing material", "unfamiliar shape"
# A few good parts may agree by chance. Their measures are taken to scatter by at least this share.
_LEAST_SCATTER = 0.08


class Findings(NamedTuple):
    """One shape's result, in its own coordinates and units.

    Attributes:
        score: How far the shape is from good, over the limit. Above 1 it fails.
        kind: What decided the score: `EXTRA`, `MISSING` or `UNFAMILIAR`.
        place: `(3,)`, where that is, if it is in one place.
        errors: `(N,)` distances from the good surface. They are negative where material is missing: in a
            dent, and on the rim of a hole.
        missing: `(M, 3)` points of the good surface that the shape lacks.
        large_error: An error that is plainly a defect, for scaling colours.
    """

    score: float
    kind: str
    place: np.ndarray | None
    errors: np.ndarray
    missing: np.ndarray
    large_error: float

    @property
    def passed(self) -> bool:
        return self.score <= 1


class Standard(Protocol):
    """What good parts are like.

    Attributes:
        method: Its name in the result.
        mesh_points: How many points of a mesh it needs.
        held_out: How many good parts set its limit.
    """

    method: str
    mesh_points: int
    held_out: int

    def inspect(self, points: np.ndarray, locate: bool = True) -> Findings:
        """Judges `(N, 3)` points. Without `locate`, `errors` and `missing` may be left empty."""


def check_false_alarms(share: float) -> None:
    if not 0 < share <= 0.5:
        raise UserError(f"false_alarms must be above 0 and at most 0.5, not {share}.")


def limit_for(measures: np.ndarray, false_alarms: float) -> float:
    """The value that a new good part exceeds with the chance `false_alarms`, given those of held-out ones.

    With enough parts it is one of their values, which assumes nothing. With fewer it is the prediction bound
    of a log-normal distribution.
    """
    from scipy.special import stdtrit

    count = len(measures)
    rank = int(np.ceil((count + 1) * (1 - false_alarms)))
    if rank <= count:
        return float(np.sort(measures)[rank - 1])
    # A part that has a twin measures almost 0, which says nothing about the high end.
    logs = np.log(np.maximum(measures, np.median(measures) / 2))
    scatter = max(float(logs.std(ddof=1)), _LEAST_SCATTER) * np.sqrt(1 + 1 / count)
    return float(np.exp(logs.mean() + stdtrit(count - 1, 1 - false_alarms) * scatter))
