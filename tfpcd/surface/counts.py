"""Checking what an upsampling is asked for. This needs no TensorFlow, so a refusal is quick."""

from numbers import Integral

from tfpcd.errors import UserError

MAX_INPUT_POINTS, MAX_OUTPUT_POINTS, MAX_RATIO = 50_000_000, 200_000_000, 4096


def check_request(ratio: float | None, num_points: int | None) -> None:
    """Refuses a request that no input could meet."""
    if (ratio is None) == (num_points is None):
        raise UserError("Give either ratio or num_points.")
    if ratio is not None and not 1 <= ratio <= MAX_RATIO:
        raise UserError(f"ratio must be from 1 to {MAX_RATIO:,}, not {ratio}.")
    if num_points is not None and not (
        isinstance(num_points, Integral) and 1 <= num_points <= MAX_OUTPUT_POINTS
    ):
        raise UserError(
            f"num_points must be a whole number from 1 to {MAX_OUTPUT_POINTS:,}, not {num_points}."
        )


def output_count(inputs: int, ratio: float | None, num_points: int | None) -> int:
    """The number of points that come out of so many."""
    check_request(ratio, num_points)
    count = round(inputs * ratio) if ratio else int(num_points or 0)
    if inputs == 0:
        raise UserError("It has too few points: none.")
    if inputs > MAX_INPUT_POINTS:
        raise UserError(
            f"It has {inputs:,} points, and the limit is {MAX_INPUT_POINTS:,}. Cut it into parts."
        )
    if count < inputs:
        raise UserError(f"num_points is {count:,}, fewer than its {inputs:,} points.")
    if count > MAX_OUTPUT_POINTS or count > MAX_RATIO * inputs:
        raise UserError(
            f"{count:,} points from {inputs:,} is past the limits: {MAX_OUTPUT_POINTS:,} points, "
            f"and a ratio of {MAX_RATIO:,}."
        )
    return count
