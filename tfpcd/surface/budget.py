"""How many output points each cell gets."""

import tensorflow as tf

from tfpcd.surface.neighbourhoods import Neighbourhoods

_DIFFUSION_STEPS = 8


def _links(hoods: Neighbourhoods, core: tf.Tensor) -> tf.Tensor:
    """`[N, K]` neighbours with which a point may trade. The others are replaced by the point itself."""
    kind = tf.where(hoods.loose, 2, tf.cast(core, tf.int32))
    linked = hoods.joined & (tf.gather(kind, hoods.indices) == kind[:, None])
    return tf.where(linked, hoods.indices, hoods.indices[:, :1])


def even_out(mass: tf.Tensor, area: tf.Tensor, hoods: Neighbourhoods, core: tf.Tensor) -> tf.Tensor:
    """Lets `[N]` mass flow between neighbours towards equal mass per area.

    Clumps and gaps of a few spacings even out. The scan's overall density stays, and so does the mass of
    the `core`, and of each separate cluster.
    """
    total, links = tf.shape(mass)[0], _links(hoods, core)[:, 4:]
    degree = tf.math.unsorted_segment_sum(tf.ones_like(links, tf.float32), links, total) + links.shape[1]
    capacity = area / degree
    conductance = tf.minimum(capacity[:, None], tf.gather(capacity, links))

    def flow(mass: tf.Tensor) -> list[tf.Tensor]:
        density = mass / area
        inflow = conductance * (tf.gather(density, links) - density[:, None])
        return [mass + tf.reduce_sum(inflow, 1) - tf.math.unsorted_segment_sum(inflow, links, total)]

    return tf.while_loop(
        lambda _: True, flow, [mass], [tf.TensorShape([None])], maximum_iterations=_DIFFUSION_STEPS
    )[0]


def rounding_order(hoods: Neighbourhoods, core: tf.Tensor) -> tf.Tensor:
    """A rank for each point, in which small clusters, and patches of large ones, are consecutive.

    Rounding in that order leaves each cluster its whole count, and each patch about its share.
    """
    links = _links(hoods, core)
    patch = cluster = tf.reduce_min(links[:, :7], 1)
    for _ in range(5):
        lowest = tf.reduce_min(tf.gather(cluster, links), 1)
        cluster = tf.gather(lowest, lowest)
    keys = tf.cast(cluster, tf.float64) * tf.cast(tf.size(patch), tf.float64) + tf.cast(patch, tf.float64)
    return tf.math.invert_permutation(tf.argsort(keys))


def whole_counts(shares: tf.Tensor, core: tf.Tensor, count: tf.Tensor) -> tf.Tensor:
    """Whole numbers in proportion to `[N]` shares, rounded in order, that sum to `count` over the `core`."""
    shares = tf.cast(shares, tf.float64) + 1e-9
    shares *= tf.cast(count, tf.float64) / tf.reduce_sum(tf.where(core, shares, 0))
    ends = (tf.cast(tf.cumsum(tf.where(part, shares, 0)) + 0.5, tf.int32) for part in (core, ~core))
    totals = tf.add_n(list(ends))
    return totals - tf.pad(totals[:-1], [[1, 0]])
