"""What a user can say about a scan, and ask of it. Checking it needs no TensorFlow, so it is quick."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from tfpcd.errors import UserError
from tfpcd.geometry.cloud import Cloud

# The points of a neighbourhood, and so the fewest that a scan can have.
NEIGHBOURS = 20
MAX_INPUT_POINTS, MAX_OUTPUT_POINTS, MAX_RATIO = 50_000_000, 200_000_000, 4096
# The most faces that a mesh's `spacing` may ask for.
MAX_FACES = 20_000_000


@dataclass(frozen=True)
class Hints:
    """What is known of a scan. Lengths are in the unit of its x and y, or in metres if those are degrees.

    Attributes:
        sensor: Where it was taken from, in its own coordinates. It wins over the file's viewpoint.
        classes: The values of `classification` to work on. Other points pass through.
        noise: The deviation of its noise.
        max_gap: The widest gap to bridge.
        margin: Points around it, which shape its surface and give no output.
    """

    sensor: Sequence[float] | None = None
    classes: Sequence[int] | None = None
    noise: float | None = None
    max_gap: float | None = None
    margin: Cloud | None = None

    def __post_init__(self) -> None:
        if self.sensor is not None and not (_all_of(Real, self.sensor) and len(self.sensor) == 3):
            raise UserError(f"sensor must be three numbers, such as [0, 0, 1.7], not {self.sensor}.")
        if self.classes is not None and not _all_of(Integral, self.classes):
            raise UserError(f"classes must be a list of whole numbers, such as [2, 6], not {self.classes}.")
        if self.noise is not None and not (_all_of(Real, [self.noise]) and self.noise >= 0):
            raise UserError(f"noise must be a distance of 0 or more, not {self.noise}.")
        check_distance("max_gap", self.max_gap)

    def chosen_rows(self, cloud: Cloud) -> np.ndarray:
        """`(N,)`: whether each point is of the `classes`."""
        if self.classes is None:
            return np.ones(len(cloud), bool)
        if (classes := classes_of(cloud)) is None:
            raise UserError(
                "It has no numeric attribute named classification, so classes cannot choose from it."
            )
        return np.isin(classes, self.classes)


@dataclass(frozen=True)
class Request:
    """What an upsampling should make. `tfpcd.upsample` describes the fields."""

    ratio: float | None = None
    num_points: int | None = None
    spacing: float | None = None
    keep_input: bool = False
    normals: bool = False
    expected_error: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        if sum(size is not None for size in (self.ratio, self.num_points, self.spacing)) != 1:
            raise UserError("Give either ratio, num_points or spacing.")
        if self.ratio is not None and not (_all_of(Real, [self.ratio]) and 1 <= self.ratio <= MAX_RATIO):
            raise UserError(f"ratio must be from 1 to {MAX_RATIO:,}, not {self.ratio}.")
        count = self.num_points
        if count is not None and not (isinstance(count, Integral) and 1 <= count <= MAX_OUTPUT_POINTS):
            raise UserError(
                f"num_points must be a whole number from 1 to {MAX_OUTPUT_POINTS:,}, not {count}."
            )
        check_distance("spacing", self.spacing)

    def output_count(self, inputs: int, chosen: int) -> int:
        """The points that come out of so many `inputs`, of which the ratio applies to the `chosen`."""
        check_input_count(inputs)
        count = round(chosen * self.ratio) + inputs - chosen if self.ratio else int(self.num_points or inputs)
        if count < inputs:
            raise UserError(f"num_points is {count:,}, fewer than its {inputs:,} points.")
        check_output_count(inputs, count)
        return count


def classes_of(cloud: Cloud) -> np.ndarray | None:
    values = cloud.attributes.get("classification")
    return values if values is not None and values.ndim == 1 and values.dtype.kind in "iuf" else None


def check_distance(name: str, value: float | None) -> None:
    if value is not None and not (_all_of(Real, [value]) and value > 0):
        raise UserError(f"{name} must be a positive distance, not {value}.")


def check_input_count(inputs: int) -> None:
    if inputs == 0:
        raise UserError("It has too few points: none.")
    if inputs > MAX_INPUT_POINTS:
        raise UserError(
            f"It has {inputs:,} points, and the limit is {MAX_INPUT_POINTS:,}. Cut it into parts."
        )


def check_output_count(inputs: int, count: float) -> None:
    if count > MAX_OUTPUT_POINTS or count > MAX_RATIO * inputs:
        raise UserError(
            f"{count:,.0f} points from {inputs:,} is past the limits: {MAX_OUTPUT_POINTS:,} points, "
            f"and a ratio of {MAX_RATIO:,}."
        )


def _all_of(kind: type, values: Sequence[float]) -> bool:
    """Whether `values` is a sequence of one or more finite numbers of that kind."""
    try:
        return len(values) > 0 and all(isinstance(value, kind) and math.isfinite(value) for value in values)
    except TypeError:
        return False
