"""Making a LiDAR frame equally dense across its rings and along them, so that it reads like any other scan.

Points are added between the rings, on a Fibonacci lattice, and the rings are thinned to match. Where two
beams met different things, each thing is continued part of the way, so that nothing floats between them.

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
# A link is bridged if it is longer than this many steps along its ring.
_SHORTEST = 1.5
# Rings that are more mean gaps apart than this, and that met different things, have no return between them.
_WIDEST_JUMP = 2.0
# The nearer of two things is continued by this share of the gap between its ring and the next.
_NEARER_REACH = 0.3


class Bridges(NamedTuple):
    """The `[B, 3]` new points, the `[B]` measured point that each is nearest, and the rows that stay."""

    points: tf.Tensor
    sources: tf.Tensor
    stays: tf.Tensor


@traced
def bridge(points: tf.Tensor, beams: Beams, joined: tf.Tensor, max_gap: tf.Tensor) -> Bridges:
    """For `[N, 3]` float32 points. `joined` tells which lie on one surface with the point above them."""
    own = tf.range(tf.shape(points)[0])
    above = beams.above
    below = beams.below
    chord = tf.gather(points, above) - points
    joined &= (above != own) & (length(chord) <= max_gap)
    joined_below = tf.gather(joined, below) & (below != own)
    rise = tf.gather(beams.elevation, above) - beams.elevation
    linked = joined | ((above != own) & (rise < tf.minimum(_WIDEST_JUMP * beams.gap, max_gap / beams.ranges)))

    steps = tf.where(joined, length(chord) / beams.ranges, rise) / beams.step
    steps = tf.where(linked & (steps > _SHORTEST), steps, 0)

    # The lattice is this share of a link apart. Its points near a ring give way to the ring's own.
    spacing = tf.math.rsqrt(_PER_LINK * tf.maximum(steps, 1e-6))
    phase = (tf.round(beams.azimuth / beams.step) * _GOLDEN) % 1
    shares = (phase[:, None] + tf.range(_PER_LINK, dtype=tf.float32)) / _PER_LINK
    wanted = tf.where(tf.abs(shares - 0.5) < (1 - spacing[:, None]) / 2)
    lower = tf.cast(wanted[:, 0], tf.int32)
    share = tf.gather_nd(shares, wanted)
    added, sources = _between_rings(beams, joined, lower, share)

    # A ring is thinned to the finer of the lattices beside it, but keeps the edges of things.
    spacing_above, spacing_below = (
        tf.where(found, spacing_there, 0)
        for found, spacing_there in ((joined, spacing), (joined_below, tf.gather(spacing, below)))
    )
    kept_share = _PER_LINK * tf.maximum(spacing_above, spacing_below)
    stays = (kept_share == 0) | ((phase + kept_share / 2) % 1 < kept_share)
    return Bridges(added, sources, rows_where(stays))


def _between_rings(
    beams: Beams, joined: tf.Tensor, lower: tf.Tensor, share: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """The points that lie a `share` of the way up from the beams `lower`, and the beam that each is nearest.

    It works with nearness, the inverse of the range, which on a plane is about linear in the elevation.
    """
    upper = tf.gather(beams.above, lower)
    is_joined = tf.gather(joined, lower)
    nearness = 1 / beams.ranges
    near_low, near_up = tf.gather(nearness, lower), tf.gather(nearness, upper)
    # On one surface the share is of the distance, and between two things it is of the angle.
    turn = tf.where(is_joined, share * near_low / (share * near_low + (1 - share) * near_up), share)
    rise = tf.gather(beams.elevation, beams.above) - beams.elevation
    slopes = tf.math.divide_no_nan(tf.gather(nearness, beams.above) - nearness, rise)

    def slope_of(links: tf.Tensor) -> tf.Tensor:
        """The change of nearness over this link, on the surface of those others."""
        found = tf.gather(joined, links) & (links != lower)
        unknown = tf.where(is_joined, near_up - near_low, 0)
        return tf.where(found, tf.gather(slopes, links) * tf.gather(rise, lower), unknown)

    straight = near_low + turn * (near_up - near_low)
    from_below = near_low + turn * slope_of(tf.gather(beams.below, lower))
    from_above = near_up - (1 - turn) * slope_of(upper)
    # The median of the three follows a corner, such as the foot of a wall, instead of cutting it.
    least, most = tf.minimum(from_below, from_above), tf.maximum(from_below, from_above)
    one_surface = tf.clip_by_value(straight, least, most)
    is_lower = turn < tf.where(is_joined, 0.5, tf.where(near_low > near_up, _NEARER_REACH, 1 - _NEARER_REACH))
    two_things = tf.where(is_lower, from_below, from_above)
    found = tf.where(is_joined, one_surface, two_things)
    distance = 1 / tf.clip_by_value(found, tf.minimum(near_low, near_up), tf.maximum(near_low, near_up))

    start = tf.gather(beams.azimuth, lower)
    azimuth = start + turn * turn_between(start, tf.gather(beams.azimuth, upper))
    elevation = tf.gather(beams.elevation, lower) + turn * tf.gather(rise, lower)
    directions = [tf.cos(elevation) * tf.cos(azimuth), tf.cos(elevation) * tf.sin(azimuth), tf.sin(elevation)]
    return distance[:, None] * tf.stack(directions, 1), tf.where(is_lower, lower, upper)
