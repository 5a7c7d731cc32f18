"""The gauge: a small network that tells, place by place, at which scale a scan should be read.

It judges what the probes see. One probe can mistake a noisy thin part for a twig, or the two sides of a wall
for noise, so juries of probes from a wider area have the last word.

Shapes: N points, P probes.
"""

import math
from typing import Any, NamedTuple

import keras
import tensorflow as tf

from tfpcd.layers.dense import perceptron
from tfpcd.ops.tracing import traced
from tfpcd.surface.options import NEIGHBOURS
from tfpcd.surface.probes import FEATURES, LEVELS, PROBE_NEIGHBOURS, Probes, probe
from tfpcd.surface.search import Search
from tfpcd.surface.vectors import median, random_rows, rows_where

# Points are pooled until the noise is this share of the pools' spacing.
READABLE_NOISE = 0.38
# For each jury: one probe in how many is a juror, and the smallest pool for which it overrules a probe.
_JURIES = ((8, 2), (64, 16))
# No jury overrules a clean place. There the probes want smaller pools than this, and see a thin sheet.
_CLEAN_SIZE = 0.7
# A sheet is thin if its deviation is under this share of the neighbourhood's radius.
_THIN_SHEET = 0.26
# The cap on a size comes from this many peers, which are noisy probes from a wide area.
_PEERS = 24
# One noisy probe in this many is a peer.
_PEER_EVERY = 64
# The usual size is that of the peer with this rank from the lowest.
_PEER_RANK = 9
# The log of a size may exceed the usual one by this much.
_PEER_LEEWAY = 0.15
# It may also exceed the lowest opinion nearby by this much.
_NEARBY_LEEWAY = 0.35
_WIDTH, _ROUNDS = 48, 3
# A neighbourhood is a sheet if its radius is this many deviations of the noise.
_SHEET = 3.0


class Opinions(NamedTuple):
    """The `[P]` log of the points to pool, and the `[P]` logits of lying on a wire and in foliage."""

    log_size: tf.Tensor
    wire: tf.Tensor
    foliage: tf.Tensor


class Verdicts(NamedTuple):
    """For `[N]` points.

    Attributes:
        size: About how many points to pool there.
        wire: True on a wire.
        foliage: The share of the points around it that lie on no surface, as leaves do.
    """

    size: tf.Tensor
    wire: tf.Tensor
    foliage: tf.Tensor


class Gauge(keras.layers.Layer):
    """Rounds in which each probe hears the mean and the extremes of what its neighbours saw."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(autocast=False, **kwargs)
        self.embed = perceptron(FEATURES, (2 * _WIDTH, _WIDTH))
        self.rounds = [perceptron(3 * _WIDTH, (_WIDTH,), _WIDTH, gain=0.5) for _ in range(_ROUNDS)]
        self.verdict = perceptron(_WIDTH, (_WIDTH,), len(Opinions._fields), gain=0.1)
        self.built = True

    def call(self, features: tf.Tensor, neighbours: tf.Tensor) -> Opinions:
        state = tf.cast(self.embed(features), tf.float32)
        for update in self.rounds:
            heard = tf.gather(state, neighbours)
            state += update(tf.concat([state, tf.reduce_mean(heard, 1), tf.reduce_max(heard, 1)], -1))
        return Opinions(*tf.unstack(self.verdict(state), axis=1))


@traced
def judge(gauge: Gauge, points: tf.Tensor, noise: tf.Tensor, search: Search) -> Verdicts:
    """For `[N, 3]` distinct points. `noise` is their deviation if the caller knows it, and otherwise NaN."""
    probes = probe(points, search)
    opinions = gauge(probes.features, probes.neighbours)
    places = tf.gather(points, probes.rows)
    juries = find_juries(places, search)
    lowest_nearby = tf.reduce_min(tf.gather(opinions.log_size, juries[0]), 1)
    log_size = _capped(_agreed(opinions.log_size, probes, juries), lowest_nearby, places, search)
    verdicts = Verdicts(
        size=tf.where(tf.math.is_nan(noise), tf.exp(log_size), _sizes_for(noise, probes.radii)),
        wire=tf.maximum(opinions.wire, median(tf.gather(opinions.wire, juries[0]))) > 0,
        foliage=foliage_share(tf.sigmoid(opinions.foliage), probes, juries),
    )
    owners = search(places, points, 1)[:, 0]
    return Verdicts(*(tf.gather(part, owners) for part in verdicts))


def find_juries(places: tf.Tensor, search: Search) -> list[tf.Tensor]:
    """For each size of jury, the `[P, PROBE_NEIGHBOURS]` jurors of the probes at the `[P, 3]` places."""
    juries = []
    for every, _ in _JURIES:
        jurors = random_rows(places, every, PROBE_NEIGHBOURS)
        juries.append(tf.gather(jurors, search(tf.gather(places, jurors), places, PROBE_NEIGHBOURS)))
    return juries


def foliage_share(chances: tf.Tensor, probes: Probes, juries: list[tf.Tensor]) -> tf.Tensor:
    """The mean of the probes' `[P]` chances of lying in foliage, over the area of the smallest jury."""
    nearby = tf.reduce_mean(tf.gather(chances, probes.neighbours), 1)
    return tf.reduce_mean(tf.gather(nearby, juries[0]), 1)


def _agreed(log_size: tf.Tensor, probes: Probes, juries: list[tf.Tensor]) -> tf.Tensor:
    """The probes' `[P]` sizes, as medians over areas of many pools."""
    log_size = median(tf.gather(log_size, probes.neighbours))
    is_thin = median(tf.gather(probes.thickness, probes.neighbours)) < _THIN_SHEET
    is_clean = (log_size < math.log(_CLEAN_SIZE)) & is_thin
    for jurors, (_, smallest_pool) in zip(juries, _JURIES, strict=True):
        wider = median(tf.gather(log_size, jurors))
        log_size = tf.where((wider > math.log(smallest_pool)) & ~is_clean, wider, log_size)
    return log_size


def _capped(log_size: tf.Tensor, lowest_nearby: tf.Tensor, places: tf.Tensor, search: Search) -> tf.Tensor:
    """The `[P]` sizes, lowered to what is usual in a wide area, if some probe nearby finds that enough.

    The two sides of a thin wall look like more noise than there is, and nothing looks like less.
    """
    noisy = rows_where(log_size > math.log(_CLEAN_SIZE))

    def cap() -> tf.Tensor:
        peers = tf.gather(noisy, random_rows(noisy, _PEER_EVERY, _PEERS))
        heard = tf.gather(tf.gather(log_size, peers), search(tf.gather(places, peers), places, _PEERS))
        usual = -tf.math.top_k(-heard, _PEER_RANK).values[:, -1]
        return tf.minimum(log_size, tf.maximum(usual + _PEER_LEEWAY, lowest_nearby + _NEARBY_LEEWAY))

    return tf.cond(tf.size(noisy) >= _PEERS, cap, lambda: log_size)


def _sizes_for(noise: tf.Tensor, radii: tf.Tensor) -> tf.Tensor:
    """The pools that make `noise` readable. The finest subset that is still a sheet gives the density."""
    areas = math.pi * tf.square(radii) / (NEIGHBOURS * tf.constant(LEVELS, tf.float32)[:, None])
    level = tf.reduce_sum(tf.cast(radii[:-1] < _SHEET * noise, tf.int32), 0)
    return tf.square(noise / READABLE_NOISE) / tf.gather(tf.transpose(areas), level, batch_dims=1)
