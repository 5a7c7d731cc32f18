"""The points of a scan that can shape a surface, in a frame in which float32 can measure their distances."""

from typing import NamedTuple

import tensorflow as tf

from tfpcd.ops.tracing import traced
from tfpcd.surface.backends import Backend
from tfpcd.surface.vectors import median, rows_where, sample_rows

# The frame comes from about this many points, and from medians, so that no-data values do not sway it.
_SAMPLE = 2048
# Points that lie farther out in the frame are left out, so that squared distances fit float32.
_FARTHEST = 2.0**30
# For the same reason, points that are nearer to each other than this count as one.
_RESOLUTION = 2.0**-40
# Beyond this, the way back from the frame could overflow.
_LARGEST = 1e300


class Frame(NamedTuple):
    """A float64 `[3]` origin and a size."""

    origin: tf.Tensor
    size: tf.Tensor

    def into(self, points: tf.Tensor) -> tf.Tensor:
        return (points - self.origin) / self.size

    def back(self, points: tf.Tensor) -> tf.Tensor:
        return points * self.size + self.origin


class Usable(NamedTuple):
    """The U usable points among N.

    Attributes:
        frame: Their frame.
        points: `[U, 3]` distinct points in it.
        rows: `[U]`, where each first appears in the scan.
        places: `[N]`, which of them each of the scan's points is, or -1.
        left_out: The rows of the distinct points that lie too far out.
    """

    frame: Frame
    points: tf.Tensor
    rows: tf.Tensor
    places: tf.Tensor
    left_out: tf.Tensor


@traced
def usable_points(points: tf.Tensor, backend: Backend) -> Usable:
    """Of `[N, 3]` finite float64 points, at least one."""
    firsts, copy_of = backend.distinct(points)
    points = tf.gather(points, firsts)
    sample = tf.gather(points, sample_rows(points, _SAMPLE))
    origin = median(tf.transpose(sample))
    frame = Frame(origin, median(tf.reduce_max(tf.abs(sample - origin), 1)))

    unit = frame.into(points)
    within = tf.reduce_all((tf.abs(unit) < _FARTHEST) & (tf.abs(points) < _LARGEST), 1)
    kept = rows_where(within)
    unit = tf.round(tf.gather(unit, kept) / _RESOLUTION) * _RESOLUTION
    rows, places = backend.distinct(unit)
    places = tf.scatter_nd(kept[:, None], places + 1, tf.shape(firsts)) - 1
    return Usable(
        frame,
        tf.gather(unit, rows),
        tf.gather(firsts, tf.gather(kept, rows)),
        tf.gather(places, copy_of),
        tf.boolean_mask(firsts, ~within),
    )
