"""What a SavedModel accepts, and the checks that refuse every other request."""

from dataclasses import asdict, dataclass
from numbers import Integral
from typing import Any

import tensorflow as tf

from tfpcd.errors import UserError
from tfpcd.ops.checks import require

# An answer must fit the 2 GiB of one protocol buffer.
_MOST = 80_000_000
# What each row of a request asks for.
REQUEST_SPECS = [tf.TensorSpec([None], tf.int32, name) for name in ("num_points", "seed")]


@dataclass(frozen=True)
class Limits:
    """Sizes of a request. Where a most is None, the kind of model chooses it.

    Attributes:
        max_input_points: The most points that it may bring, over all its rows.
        max_output_points: The most that it may ask for, over all its rows.
        input_points: If given, the only number of points that a row may bring.
        num_points: If given, the only number that a row may ask for.
    """

    max_input_points: int | None = None
    max_output_points: int | None = None
    input_points: int | None = None
    num_points: int | None = None

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if value is not None and not (isinstance(value, Integral) and 1 <= int(value) <= _MOST):
                raise UserError(f"--{name} must be a whole number from 1 to {_MOST:,}, not {value}.")
        for fixed, most in (("input_points", "max_input_points"), ("num_points", "max_output_points")):
            if (getattr(self, fixed) or 0) > (getattr(self, most) or _MOST):
                raise UserError(f"--{fixed} is above --{most}, which is {getattr(self, most):,}.")


def checked(value: tf.Tensor, condition: tf.Tensor, message: str) -> tf.Tensor:
    """`value`, which no op can use before all of `condition` is known to hold."""
    with tf.control_dependencies([require(condition, message)]):
        return tf.identity(value)


def finite(values: tf.Tensor, message: str) -> tf.Tensor:
    """`values`, if none is infinite or NaN."""
    return checked(values, tf.math.is_finite(values), message)


def checked_shape(values: tf.Tensor, name: str, shape: list[Any]) -> tf.Tensor:
    """`values`, if its shape is `shape`, in which a letter stands for any size.

    A server does not compare a request with the signature, and the graph optimiser takes the signature's
    sizes on trust. So the shape is read through an op that hides them.
    """
    hidden = tf.raw_ops.PlaceholderWithDefault(input=values, shape=None)
    message = f"{name} must have shape [{', '.join(map(str, shape))}]."
    actual = tf.shape(checked(hidden, tf.rank(hidden) == len(shape), message))
    wanted = tf.constant([size if isinstance(size, int) else -1 for size in shape])
    return checked(values, (actual == wanted) | (wanted < 0), message)


def checked_points(points: tf.Tensor, limits: Limits) -> tf.Tensor:
    """A request's `[B, N, C]` points, if they are finite and within the limits."""
    channels = points.shape[-1]
    most = limits.max_input_points
    points = checked_shape(points, "points", ["B", limits.input_points or "N", channels])
    count = tf.size(points, tf.int64) // channels
    points = checked(points, count > 0, "points has too few points: it is empty.")
    points = checked(points, count <= most, f"points, over all rows, is above the limit of {most} points.")
    return finite(points, "points holds a value that is not finite.")


def checked_request(
    rows: tf.Tensor, num_points: tf.Tensor, seed: tf.Tensor, limits: Limits
) -> tuple[tf.Tensor, tf.Tensor]:
    """The one count that all `rows` ask for, if it is within the limits, and their seeds."""
    num_points, seed = checked_shape(num_points, "num_points", ["B"]), checked_shape(seed, "seed", ["B"])
    count = tf.reduce_max(num_points)
    most = limits.max_output_points
    rules = {
        "The request has no rows.": rows > 0,
        "num_points and seed need one value a row.": (tf.size(num_points) == rows) & (tf.size(seed) == rows),
        "num_points must be at least 1.": num_points >= 1,
        "All rows must ask for the same num_points.": num_points == count,
        f"num_points, over all rows, is above the limit of {most} points.": (
            tf.cast(count, tf.int64) * tf.cast(rows, tf.int64) <= most
        ),
    }
    if limits.num_points:
        rules[f"num_points must be {limits.num_points}: this export fixes it."] = count == limits.num_points
    for message, condition in rules.items():
        count = checked(count, condition, message)
    with tf.control_dependencies([count]):
        return count, tf.identity(seed)


def checked_answer(**outputs: tf.Tensor) -> dict[str, tf.Tensor]:
    """A signature's outputs, if they are finite."""
    message = "would not be finite: the request's values are too large."
    return {
        name: checked(value, tf.math.is_finite(tf.reduce_sum(value)), f"{name} {message}")
        for name, value in outputs.items()
    }
