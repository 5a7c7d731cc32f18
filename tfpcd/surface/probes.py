"""Probes: a random few of a scan's points, from which the gauge looks at ever sparser subsets of the scan.

Noise looks as thick at every scale, a curved surface thicker at each, and scan lines turn into a surface at
some scale.

Shapes: N points, P probes, K neighbours.
"""

from typing import NamedTuple

import tensorflow as tf

from tfpcd.ops.eigen import principal_axes
from tfpcd.ops.tracing import traced
from tfpcd.surface.options import NEIGHBOURS
from tfpcd.surface.search import Search
from tfpcd.surface.vectors import length, offsets_to, random_rows, weighted_moments

FEATURES, PROBE_NEIGHBOURS = 64, 12
# One point in this many is in each subset.
LEVELS = (1, 4, 16, 64)
# One point in this many is a probe.
_PROBE_EVERY = 10
# A small scan still gets this many.
_FEWEST_PROBES = 128
# Lengths below this share of a neighbourhood's radius all look alike.
_FINEST = 2e-3


class Probes(NamedTuple):
    """What the probes see.

    Attributes:
        rows: `[P]`, the points that they are.
        features: `[P, FEATURES]`.
        neighbours: `[P, PROBE_NEIGHBOURS]`, the probes nearest each.
        radii: `[levels, P]`, the distance to the farthest neighbour in each subset.
        thickness: `[P]`, the deviation of the nearest points from their plane, as a share of their radius.
    """

    rows: tf.Tensor
    features: tf.Tensor
    neighbours: tf.Tensor
    radii: tf.Tensor
    thickness: tf.Tensor


@traced
def probe(points: tf.Tensor, search: Search) -> Probes:
    """Looks at `[N, 3]` distinct points from its probes."""
    rows = random_rows(points, _PROBE_EVERY, _FEWEST_PROBES)
    places, views = tf.gather(points, rows), []
    for every in LEVELS:
        subset = tf.gather(points, random_rows(points, every, NEIGHBOURS))
        views.append(offsets_to(subset, search(subset, places, NEIGHBOURS), places))
    shapes, radii, axes, thickness = (
        tf.reshape(part, [len(LEVELS), -1, *part.shape[1:]]) for part in _describe(tf.concat(views, 0))
    )
    # How each level relates to the one before, and the first to the last.
    growth = tf.math.log(radii / tf.roll(radii, 1, 0))[..., None]
    agreement = tf.abs(tf.reduce_sum(axes * tf.roll(axes, 1, 0), 2))[..., ::2]
    features = tf.transpose(tf.concat([shapes, tf.asinh(growth), agreement], -1), [1, 0, 2])
    return Probes(
        rows,
        tf.reshape(features, [-1, FEATURES]),
        search(places, places, PROBE_NEIGHBOURS),
        radii,
        thickness[0],
    )


def _describe(offsets: tf.Tensor) -> tuple[tf.Tensor, ...]:
    """Thirteen numbers about the shape of each `[M, K, 3]` neighbourhood, its radius, axes and thickness."""
    distances = length(offsets)
    radius = distances[:, -1]
    offsets /= radius[:, None, None]
    mean, covariance = weighted_moments(offsets, tf.ones_like(distances))
    axes = principal_axes(covariance)
    centred = tf.transpose((offsets - mean[:, None]) @ axes, [2, 1, 0])
    deviations = tf.sqrt(tf.reduce_mean(tf.square(centred), 1)) + _FINEST
    x, y, z = tf.unstack(centred / deviations[:, None])

    def mean_of(values: tf.Tensor) -> tf.Tensor:
        return tf.reduce_mean(values, 0)

    bends = [
        mean_of(z * term) * tf.math.rsqrt(mean_of(term * term) + 0.01)
        for term in (x * x - 1, y * y - 1, x * y)
    ]
    thickness = 0.5 * tf.math.log(deviations[1:]) + 1
    # Two walls have light tails, outliers heavy ones, and a tube is hollow.
    tails = [tf.math.log(mean_of(tf.square(term)) + 0.5) - 1 for term in (z * z, y * y, y * y + z * z)]
    off_centre = tf.asinh(tf.abs(tf.transpose((mean[:, None] @ axes)[:, 0])) / deviations)
    profile = tf.math.log(tf.gather(tf.transpose(distances), [1, 2, 4, 8]) / radius + _FINEST) + 1
    curved = tf.add_n([2 * tf.square(bend) for bend in bends])
    features = tf.concat([thickness, tf.stack([*tails, curved]), off_centre, profile], 0)
    return tf.transpose(features), radius, axes, deviations[2]
