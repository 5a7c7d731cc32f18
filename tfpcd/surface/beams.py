"""A spinning LiDAR's beams, as the sensor saw them, and the network that tells which met one surface.

In space a point's nearest neighbours all lie on its own ring. By angle from the sensor it also has one above
and one below, and no ring numbers are needed to find them.

Shapes: N points.
"""

import math
from typing import Any, NamedTuple

import keras
import tensorflow as tf

from tfpcd.layers.dense import perceptron
from tfpcd.ops.tracing import traced
from tfpcd.surface.search import Search
from tfpcd.surface.vectors import as_float, length

FEATURES = 48
_CANDIDATES = 14
# Neighbours are searched as if rings were this many steps of azimuth apart, so that several are in reach.
_SQUEEZED_GAP = 0.5
_AZIMUTH_BINS = 180
# A false link leaves points in mid-air, and a missed one only a short gap. So a link needs this logit, which
# is a chance of about three in four.
_SURE_LINK = 1.0


class Beams(NamedTuple):
    """The beams of points around a sensor at the origin that spins about z.

    Attributes:
        azimuth: `[N]`, in radians.
        elevation: `[N]`, in radians.
        ranges: `[N]` distances.
        above: `[N]` rows of the nearest beam on the next ring. Where there is none, the point's own.
        below: Likewise, on the ring before.
        step: The angle between a ring's beams.
        gap: The mean angle between rings.
        features: `[N, FEATURES]` about the link from each point to the one above it.
    """

    azimuth: tf.Tensor
    elevation: tf.Tensor
    ranges: tf.Tensor
    above: tf.Tensor
    below: tf.Tensor
    step: tf.Tensor
    gap: tf.Tensor
    features: tf.Tensor


def angles(points: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The azimuth and the elevation of `[..., 3]` points."""
    x, y, z = tf.unstack(points, axis=-1)
    return tf.atan2(y, x), tf.atan2(z, tf.sqrt(x * x + y * y))


def turn_between(start: tf.Tensor, end: tf.Tensor) -> tf.Tensor:
    """The signed difference of two azimuths, the short way round."""
    return (end - start + math.pi) % (2 * math.pi) - math.pi


@traced
def find_beams(points: tf.Tensor, step: tf.Tensor, search: Search) -> Beams:
    """The beams of `[N, 3]` float32 points, whose azimuths on a ring are `step` apart."""
    azimuth, elevation = angles(points)
    total = tf.shape(points)[0]
    bins = tf.histogram_fixed_width(azimuth, [-math.pi, math.pi], _AZIMUTH_BINS)
    view = 2 * math.pi * tf.reduce_mean(as_float(bins > 0)) * 12**0.5 * tf.math.reduce_std(elevation)
    gap = tf.maximum(view / (as_float(total) * step), step / 2)
    height = elevation * (_SQUEEZED_GAP * step / gap)
    picture = tf.cast(tf.stack([tf.cos(azimuth), tf.sin(azimuth), height], 1), tf.float64)
    near = search(picture, picture, _CANDIDATES)
    aside = turn_between(azimuth[:, None], tf.gather(azimuth, near))
    up = tf.gather(elevation, near) - elevation[:, None]

    def closest(allowed: tf.Tensor, cost: tf.Tensor) -> tf.Tensor:
        best = tf.gather(near, tf.argmin(tf.where(allowed, cost, math.inf), 1), batch_dims=1)
        return tf.where(tf.reduce_any(allowed, 1), best, tf.range(total))

    off_ring = tf.abs(up) > tf.maximum(step / 2, gap / 5)
    in_column = tf.abs(aside) < 1.5 * step
    apart = tf.abs(up) + tf.abs(aside)
    above, below = (closest(off_ring & in_column & side, apart) for side in (up > 0, up < 0))
    left, right = (closest(~off_ring & side, apart) for side in (aside > step / 2, aside < -step / 2))

    ranges = tf.maximum(length(points), 1e-12)
    log_range = tf.math.log(ranges)

    def describe(other: tf.Tensor) -> tuple[list[tf.Tensor], tf.Tensor]:
        """Whether there is a link to `other`, its angle, slope and rise, and its direction in space."""
        angle = tf.abs(tf.gather(elevation, other) - elevation)
        chord = tf.math.l2_normalize(tf.gather(points, other) - points, 1, epsilon=1e-30)
        slope = tf.math.divide_no_nan(tf.gather(log_range, other) - log_range, angle)
        return [as_float(angle > 0), tf.asinh(angle / gap), tf.asinh(slope) / 2, chord[:, 2]], chord

    (upward, up_chord), (downward, down_chord) = describe(above), describe(below)
    along = [tf.asinh((tf.gather(log_range, other) - log_range) / step) / 2 for other in (left, right)]
    own = tf.stack([*upward, *downward, *along, tf.reduce_sum(up_chord * down_chord, 1)], 1)
    about_link = [
        3 * elevation,
        tf.fill([total], tf.math.log(gap) + 4),
        tf.fill([total], tf.math.log(gap / step) - 1),
        as_float(tf.gather(below, above) == tf.range(total)),
    ]
    around = [tf.gather(own, other) for other in (above, left, right)]
    features = tf.concat([own, *around, tf.stack(about_link, 1)], 1)
    return Beams(azimuth, elevation, ranges, above, below, step, gap, features)


class Linker(keras.layers.Layer):
    """`[N, FEATURES]` to the `[N]` logit that a point and the one above it lie on one surface."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(autocast=False, **kwargs)
        self.network = perceptron(FEATURES, (64, 64, 32), 1, gain=0.1)
        self.built = True

    def call(self, features: tf.Tensor) -> tf.Tensor:
        return self.network(features)[:, 0]

    def joins(self, features: tf.Tensor) -> tf.Tensor:
        """`[N]`: whether to bridge each link as one surface."""
        return self(features) > _SURE_LINK
