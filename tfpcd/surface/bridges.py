"""Making a LiDAR frame equally dense across its rings and along them, so that it reads like any other scan.

Points are added between the rings, on a Fibonacci lattice, and the rings are thinned to match. Where two
beams met different things, each thing is continued half of the way, so that nothing floats between them.

Shapes: N points, B bridging points.
"""

from typing import NamedTuple

import tensorflow as tf

from tfpcd.ops.tracing import traced
from tfpcd.surface.beams import Beams, turn_between
from tfpcd.surface.vectors import length, rows_where

_GOLDEN = 0.6180339887
# Points of the lattice for each link.
_PER_LINK = 2
# A link is bridged if it is longer than so many steps along its ring.
_SHORTEST = 1.5
# Rings that are more mean gaps apart than this, and that met different things, have no return between them.
_WIDEST_JUMP = 2.0


class Bridges(NamedTuple):
    """The `[B, 3]` new points, the `[B]` measured point that each is nearest, and the rows that stay."""

    points: tf.Tensor
    sources: tf.Tensor
    stays: tf.Tensor


@traced
def bridge(points: tf.Tensor, beams: Beams, joined: tf.Tensor, max_gap: tf.Tensor) -> Bridges:
    """For `[N, 3]` float32 points. `joined` tells which lie on one surface with the point above them."""
    own, above, below = tf.range(tf.shape(points)[0]), beams.above, beams.below
    chord = tf.gather(points, above) - points
    joined &= (above != own) & (length(chord) <= max_gap)
    joined_below = tf.gather(joined, below) & (below != own)
    log_range = tf.math.log(beams.ranges)
    rise = tf.gather(beams.elevation, above) - beams.elevation
    linked = joined | ((above != own) & (rise < tf.minimum(_WIDEST_JUMP * beams.gap, max_gap / beams.ranges)))

    # How fast the log of the range grows with elevation, on the surface above each point and below it.
    slope_above = tf.where(joined, tf.math.divide_no_nan(tf.gather(log_range, above) - log_range, rise), 0)
    slope_below = tf.where(joined_below, tf.gather(slope_above, below), 0)
    steps = tf.where(joined, length(chord) / beams.ranges, rise) / beams.step
    steps = tf.where(linked & (steps > _SHORTEST), steps, 0)

    # The lattice is this share of a link apart. Its points near a ring give way to the ring's own.
    spacing = tf.math.rsqrt(_PER_LINK * tf.maximum(steps, 1e-6))
    phase = (tf.round(beams.azimuth / beams.step) * _GOLDEN) % 1
    shares = (phase[:, None] + tf.range(_PER_LINK, dtype=tf.float32)) / _PER_LINK
    wanted = tf.where(tf.abs(shares - 0.5) < (1 - spacing[:, None]) / 2)
    lower, share = tf.cast(wanted[:, 0], tf.int32), tf.gather_nd(shares, wanted)
    upper = tf.gather(above, lower)
    sources = tf.where(share < 0.5, lower, upper)

    def between(values: tf.Tensor) -> tf.Tensor:
        return tf.gather(values, lower) * (1 - share) + tf.gather(values, upper) * share

    elevation, start = between(beams.elevation), tf.gather(beams.azimuth, lower)
    azimuth = start + share * turn_between(start, tf.gather(beams.azimuth, upper))
    slope = tf.where(share < 0.5, tf.gather(slope_below, lower), tf.gather(slope_above, upper))
    continued = tf.gather(log_range, sources) + slope * (elevation - tf.gather(beams.elevation, sources))
    ends = tf.gather(log_range, tf.stack([lower, upper]))
    distance = tf.exp(tf.clip_by_value(continued, tf.reduce_min(ends, 0), tf.reduce_max(ends, 0)))
    level = distance * tf.cos(elevation)
    apart = tf.stack([level * tf.cos(azimuth), level * tf.sin(azimuth), distance * tf.sin(elevation)], 1)
    on_chord = tf.gather(points, lower) + share[:, None] * tf.gather(chord, lower)
    added = tf.where(tf.gather(joined, lower)[:, None], on_chord, apart)

    # A ring is thinned to the finer of the lattices beside it, but keeps the edges of things.
    spacing_above, spacing_below = (
        tf.where(found, spacing_there, 0)
        for found, spacing_there in ((joined, spacing), (joined_below, tf.gather(spacing, below)))
    )
    kept_share = _PER_LINK * tf.maximum(spacing_above, spacing_below)
    stays = (kept_share == 0) | ((phase + kept_share / 2) % 1 < kept_share)
    return Bridges(added, sources, rows_where(stays))
