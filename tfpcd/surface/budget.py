"""How many output points each cell gets.

Shapes: S cells, K neighbours.
"""

import tensorflow as tf

from tfpcd.surface.surface import Links, Surface

_DIFFUSION_STEPS = 8
# Mass flows to all but this many nearest neighbours, so that each step reaches farther.
_TOO_NEAR = 4
# A patch is the cells that share the lowest row among this many nearest.
_PATCH = 7
# Each round doubles the distance over which a cluster agrees on its lowest row.
_CLUSTER_ROUNDS = 5


def trading_partners(surface: Surface, links: Links, core: tf.Tensor) -> tf.Tensor:
    """`[S, K]` neighbours with which a cell may trade. The others are replaced by the cell itself."""
    kind = tf.where(surface.loose, 2, tf.cast(core, tf.int32))
    alike = links.joined & (tf.gather(kind, links.indices) == kind[:, None])
    return tf.where(alike, links.indices, links.indices[:, :1])


def even_out(mass: tf.Tensor, area: tf.Tensor, partners: tf.Tensor) -> tf.Tensor:
    """Lets `[S]` mass flow between partners towards equal mass per area.

    Clumps and gaps of a few spacings even out. The scan's overall density stays, and so does the mass of
    a tile's core, and of each separate cluster.
    """
    total = tf.shape(mass)[0]
    partners = partners[:, _TOO_NEAR:]
    degree = tf.math.unsorted_segment_sum(tf.ones_like(partners, tf.float32), partners, total)
    capacity = area / (degree + partners.shape[1])
    conductance = tf.minimum(capacity[:, None], tf.gather(capacity, partners))

    def flow(mass: tf.Tensor) -> list[tf.Tensor]:
        density = mass / area
        inflow = conductance * (tf.gather(density, partners) - density[:, None])
        return [mass + tf.reduce_sum(inflow, 1) - tf.math.unsorted_segment_sum(inflow, partners, total)]

    return tf.while_loop(
        lambda _: True, flow, [mass], [tf.TensorShape([None])], maximum_iterations=_DIFFUSION_STEPS
    )[0]


def rounding_order(partners: tf.Tensor) -> tf.Tensor:
    """The cells in an order in which small clusters, and patches of large ones, are consecutive.

    Rounding in that order leaves each cluster its whole count, and each patch about its share.
    """
    patch = cluster = tf.reduce_min(partners[:, :_PATCH], 1)
    for _ in range(_CLUSTER_ROUNDS):
        lowest = tf.reduce_min(tf.gather(cluster, partners), 1)
        cluster = tf.gather(lowest, lowest)
    keys = tf.cast(cluster, tf.float64) * tf.cast(tf.size(patch), tf.float64) + tf.cast(patch, tf.float64)
    return tf.argsort(keys)


def whole_counts(shares: tf.Tensor, core: tf.Tensor, count: tf.Tensor) -> tf.Tensor:
    """Whole numbers in proportion to `[S]` shares, rounded in order, that sum to `count` over the `core`."""
    shares = tf.cast(shares, tf.float64) + 1e-9
    shares *= tf.math.divide_no_nan(tf.cast(count, tf.float64), tf.reduce_sum(tf.where(core, shares, 0)))
    ends = (tf.cast(tf.cumsum(tf.where(part, shares, 0)) + 0.5, tf.int32) for part in (core, ~core))
    totals = tf.add_n(list(ends))
    return totals - tf.pad(totals[:-1], [[1, 0]])


def shares_at_spacing(surface: Surface, spacing: tf.Tensor) -> tf.Tensor:
    """The `[S]` points that fill each cell at a `spacing`. A wire's area is the square of its length."""
    filled = surface.area / tf.square(spacing)
    return tf.where(surface.wire, tf.sqrt(filled), filled)
