"""Recognising a spinning LiDAR's frame by its coordinates: seen from the sensor, its points lie on rings."""

import math
from typing import NamedTuple

import tensorflow as tf

from tfpcd.ops.eigen import principal_axes
from tfpcd.ops.tracing import traced
from tfpcd.surface.search import Search
from tfpcd.surface.vectors import as_float, length, median, offsets_to, sample_rows

# A frame has between this many points. More are a merged survey, and a few could lie on rings by chance.
FEWEST_POINTS, MOST_POINTS = 500, 2_000_000
_SAMPLE, _AROUND = 600, 6
# A neighbour is level with a beam if the direction to it has at most this slope.
_LEVEL = 0.06
# In a frame, this share of beams has two level neighbours. Among random directions it is under a tenth.
_SHARE_ON_RINGS = 0.55
# The sensor counts as tilted only if that puts this much larger a share of the beams on rings.
_TILT_MUST_GAIN = 0.02
# Beams nearer than this many radians are two returns of one pulse.
_SAME_PULSE = 2e-5
# From far enough away, slices of an object look like rings. So a frame is at least this wide.
_NARROWEST_VIEW = math.radians(40)
# Where the sensor is only guessed, the vertices of a turned shape must not pass for a frame. So the rings
# stay clear of the poles, and the range varies along them or between them.
_STEEPEST = math.radians(62)
_MOST_STEEP_BEAMS = 0.02
_SLOPE_ALONG_RINGS, _SPREAD_OF_LOG_RANGE = 0.01, 0.4


class Rings(NamedTuple):
    """Whether rings were `found`, `[3, 3]` axes whose last column they turn about, and the azimuth's step."""

    found: tf.Tensor
    axes: tf.Tensor
    step: tf.Tensor


@traced
def surrounds(points: tf.Tensor, sensor: tf.Tensor) -> tf.Tensor:
    """Whether `[N, 3]` points fill a wide enough view from the `sensor` to be a frame. It is quick."""
    sample = tf.math.l2_normalize(tf.gather(points, sample_rows(points, _SAMPLE)) - sensor, 1)
    # Directions that fill an angle evenly have a mean of this length.
    return tf.norm(tf.reduce_mean(sample, 0)) < math.sin(_NARROWEST_VIEW / 2) / (_NARROWEST_VIEW / 2)


@traced
def find_rings(points: tf.Tensor, sensor_is_known: tf.Tensor, search: Search) -> Rings:
    """Looks at `[N, 3]` float64 points from the origin."""
    directions = tf.math.l2_normalize(points, 1, epsilon=1e-300)
    rows = sample_rows(points, _SAMPLE)
    sample = tf.gather(directions, rows)
    near = search(directions, sample, _AROUND + 1)[:, 1:]
    tangents = offsets_to(directions, near, sample)
    apart = length(tangents)
    tangents = tf.where(apart[..., None] > _SAME_PULSE, tangents / apart[..., None], math.nan)

    def level_with(axis: tf.Tensor) -> tf.Tensor:
        return tf.abs(tf.linalg.matvec(tangents, axis)) < _LEVEL

    def share_on_rings(axis: tf.Tensor) -> tf.Tensor:
        return tf.reduce_mean(as_float(tf.reduce_sum(as_float(level_with(axis)), 1) >= 2))

    fitted = _across(tangents[:, 0])
    upright = tf.eye(3)
    is_tilted = share_on_rings(fitted[:, 2]) > share_on_rings(upright[2]) + _TILT_MUST_GAIN
    axes = tf.where(is_tilted, fitted, upright)
    level = level_with(axes[:, 2])
    elevation = tf.asin(tf.clip_by_value(tf.linalg.matvec(as_float(sample), axes[:, 2]), -1, 1))
    step = median(tf.reduce_min(tf.where(level, apart, math.inf), 1) / tf.cos(elevation))
    found = (share_on_rings(axes[:, 2]) > _SHARE_ON_RINGS) & (
        median(tf.abs(elevation - median(elevation))) > step
    )

    log_range = as_float(tf.math.log(length(points) + 1e-300))
    slopes = tf.abs(tf.gather(log_range, near) - tf.gather(log_range, rows)[:, None]) / apart
    varies = median(tf.reduce_max(tf.where(level, slopes, 0), 1)) > _SLOPE_ALONG_RINGS
    varies |= tf.math.reduce_std(tf.gather(log_range, rows)) > _SPREAD_OF_LOG_RANGE
    clear_of_poles = tf.reduce_mean(as_float(tf.abs(elevation) > _STEEPEST)) < _MOST_STEEP_BEAMS
    return Rings(found & (sensor_is_known | (varies & clear_of_poles)), axes, step)


def _across(tangents: tf.Tensor) -> tf.Tensor:
    """Axes whose last column is across most of `[M, 3]` unit tangents, by reweighted least squares."""
    tangents = tf.where(tf.math.is_nan(tangents), 0.0, tangents)

    def refit(axes: tf.Tensor, weights: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        axes = tf.ensure_shape(
            principal_axes(tf.matmul(tangents * weights, tangents, transpose_a=True)[None])[0], [3, 3]
        )
        return axes, 1 / (_LEVEL**2 + tf.square(tangents @ axes[:, 2:]))

    start = tf.eye(3), tf.ones_like(tangents[:, :1])
    return tf.while_loop(lambda *_: True, refit, start, maximum_iterations=6)[0]
