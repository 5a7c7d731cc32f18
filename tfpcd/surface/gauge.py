"""The gauge: a small network that tells, place by place, at which scale a scan should be read.

It looks from a random few of the points, the probes, at ever sparser subsets of the scan. Noise looks as
thick at every scale, a curved surface thicker at each, and scan lines turn into a surface at some scale.

Shapes: N points, P probes, K neighbours.
"""

import math
from typing import Any, NamedTuple

import keras
import tensorflow as tf

from tfpcd.layers.dense import perceptron
from tfpcd.ops.eigen import principal_axes
from tfpcd.ops.tracing import traced
from tfpcd.surface.options import NEIGHBOURS
from tfpcd.surface.search import Search
from tfpcd.surface.vectors import draws, length, median, offsets_to, rows_where, weighted_moments

FEATURES, PROBE_NEIGHBOURS = 64, 12
# Points are pooled until the noise is this share of the pools' spacing.
READABLE_NOISE = 0.38
# One point in so many is a probe, in a scan that has enough of them.
_PROBE_EVERY, _FEWEST_PROBES = 10, 128
# One point in so many is in each subset.
_LEVELS = (1, 4, 16, 64)
# One probe in so many overrules the others where it finds pools of at least so many points, but not where
# the scan is clean: where they want pools under this size, and see a sheet of under this thickness.
_JURIES, _CLEAN, _THIN = ((8, 2), (64, 16)), 0.7, 0.26
_WIDTH, _ROUNDS = 48, 3
# Lengths below this share of a neighbourhood's radius all look alike.
_FINEST = 2e-3
# A neighbourhood is a sheet if its radius is so many deviations of the noise.
_SHEET = 3.0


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
    total = tf.shape(points)[0]
    rank = tf.math.invert_permutation(tf.argsort(draws(total)))
    rows = rows_where(rank < tf.maximum(total // _PROBE_EVERY, _FEWEST_PROBES))
    places, views = tf.gather(points, rows), []
    for every in _LEVELS:
        subset = tf.boolean_mask(points, rank < tf.maximum(total // every, NEIGHBOURS))
        views.append(offsets_to(subset, search(subset, places, NEIGHBOURS), places))
    shapes, radii, axes, thickness = (
        tf.reshape(part, [len(_LEVELS), -1, *part.shape[1:]]) for part in _describe(tf.concat(views, 0))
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


class Gauge(keras.layers.Layer):
    """Rounds in which each probe hears the mean and the extremes of what its neighbours saw."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(autocast=False, **kwargs)
        self.embed = perceptron(FEATURES, (2 * _WIDTH, _WIDTH))
        self.rounds = [perceptron(3 * _WIDTH, (_WIDTH,), _WIDTH, gain=0.5) for _ in range(_ROUNDS)]
        self.verdict = perceptron(_WIDTH, (_WIDTH,), 2, gain=0.1)
        self.built = True

    def call(self, features: tf.Tensor, neighbours: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The `[P]` log of the number of points to pool, and the `[P]` logit of lying on a wire."""
        state = tf.cast(self.embed(features), tf.float32)
        for update in self.rounds:
            heard = tf.gather(state, neighbours)
            state += update(tf.concat([state, tf.reduce_mean(heard, 1), tf.reduce_max(heard, 1)], -1))
        log_size, wire = tf.unstack(self.verdict(state), axis=1)
        return log_size, wire


@traced
def pool_sizes(
    gauge: Gauge, points: tf.Tensor, noise: tf.Tensor, search: Search
) -> tuple[tf.Tensor, tf.Tensor]:
    """How many points to pool at each of `[N, 3]` distinct points, and which lie on wires.

    `noise` is the scan's deviation if the caller knows it, and otherwise NaN.
    """
    probes = probe(points, search)
    log_size, wire = gauge(probes.features, probes.neighbours)
    places = tf.gather(points, probes.rows)
    log_size = _agreed(log_size, places, probes, search)
    sizes = tf.where(tf.math.is_nan(noise), tf.exp(log_size), _sizes_for(noise, probes.radii))
    owners = search(places, points, 1)[:, 0]
    return tf.gather(sizes, owners), tf.gather(wire > 0, owners)


def _agreed(log_size: tf.Tensor, places: tf.Tensor, probes: Probes, search: Search) -> tf.Tensor:
    """The probes' verdicts, as medians over areas of many pools. A thin part would else pass for a twig."""
    log_size = median(tf.gather(log_size, probes.neighbours))
    is_clean = (log_size < math.log(_CLEAN)) & (
        median(tf.gather(probes.thickness, probes.neighbours)) < _THIN
    )
    rank = tf.math.invert_permutation(tf.argsort(draws(tf.size(log_size))))
    for every, smallest_pool in _JURIES:
        jury = rows_where(rank < tf.maximum(tf.size(rank) // every, PROBE_NEIGHBOURS))
        nearby = tf.gather(jury, search(tf.gather(places, jury), places, PROBE_NEIGHBOURS))
        wider = median(tf.gather(log_size, nearby))
        log_size = tf.where((wider > math.log(smallest_pool)) & ~is_clean, wider, log_size)
    return log_size


def _sizes_for(noise: tf.Tensor, radii: tf.Tensor) -> tf.Tensor:
    """The pools that make `noise` readable. The finest subset that is still a sheet gives the density."""
    areas = math.pi * tf.square(radii) / (NEIGHBOURS * tf.constant(_LEVELS, tf.float32)[:, None])
    level = tf.reduce_sum(tf.cast(radii[:-1] < _SHEET * noise, tf.int32), 0)
    return tf.square(noise / READABLE_NOISE) / tf.gather(tf.transpose(areas), level, batch_dims=1)
