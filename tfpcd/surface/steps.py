"""The upsampler, from distinct points to new ones. docs/upsampling.md tells the method.

Shapes: N input points, S of them with a cell, M output points.
"""

import math
from typing import Any, NamedTuple

import tensorflow as tf

from tfpcd.ops import noise
from tfpcd.surface.budget import even_out, rounding_order, whole_counts
from tfpcd.surface.neighbourhoods import squared_length
from tfpcd.surface.network import CellNetwork
from tfpcd.surface.relaxing import relax
from tfpcd.surface.search import Search
from tfpcd.surface.support import choose_support
from tfpcd.surface.surface import Surface

# Springs even out only what is near. So high ratios go in levels: the first has up to 6 points a cell, and
# each further one splits every point in 4.
_FIRST_LEVEL, _SPLIT = 6, 4
# A measured point counts as free of noise if its foot is within so many spacings.
_CLEAN = 0.02


class _Points(NamedTuple):
    """The `[M, 3]` positions of a level, with each one's cell, and whether it counts towards the core."""

    positions: tf.Tensor
    owners: tf.Tensor
    core: tf.Tensor


def densify(
    network: CellNetwork,
    points: tf.Tensor,
    core: tf.Tensor,
    count: tf.Tensor,
    seed: tf.Tensor,
    keep_input: bool,
    search: Search,
) -> tf.Tensor:
    """`[count, 3]` float64 points on the surface of the core.

    Args:
        network: The trained network.
        points: `[N, 3]` float64, distinct, and at least `NEIGHBOURS`.
        core: `[N]` booleans. The other points only give context, as around a tile.
        count: How many points to make. Unless `keep_input`, at least as many as the core has.
        seed: An int32.
        keep_input: The caller adds the input to the result, so leave room around its points.
        search: The neighbour search.
    """
    origin = points[0]
    size = tf.reduce_max(tf.abs(points - origin))
    unit = (points - origin) / size
    rows, indices, stand_in = choose_support(unit, search)
    surface = Surface(network, tf.gather(unit, rows), indices, search)
    hoods, cells = surface.hoods, tf.size(rows)

    in_core = tf.math.unsorted_segment_sum(tf.cast(core, tf.float32), stand_in, cells)
    mass = tf.where(
        in_core > 0, in_core, tf.math.unsorted_segment_sum(tf.ones_like(core, tf.float32), stand_in, cells)
    )
    # A loose point has no surface to fill, so it comes out as it went in.
    loose = tf.gather(hoods.loose, stand_in)
    loose &= tf.reduce_any(core & ~loose)
    passed = tf.boolean_mask(points, core & loose & (not keep_input))
    pins = tf.boolean_mask(unit, ~loose & keep_input)
    count -= tf.shape(passed)[0]
    measured = tf.reduce_sum(tf.cast(core & ~loose, tf.float32))
    wanted = tf.cast(count, tf.float32) + measured * keep_input

    shares = even_out(mass, surface.area, hoods, in_core > 0)
    shares *= tf.cast(tf.math.unsorted_segment_max(tf.cast(~loose, tf.int32), stand_in, cells), tf.float32)
    area_per_mass = surface.area / tf.maximum(shares, 1e-6)
    rank = rounding_order(hoods, in_core > 0)
    per_cell = wanted / tf.reduce_sum(tf.cast(in_core > 0, tf.float32))
    splits = tf.cast(tf.math.ceil(tf.math.log(per_cell / _FIRST_LEVEL) / math.log(_SPLIT)), tf.int32)

    # No estimate beats a measurement without noise. Near ratio 1, keeping those would leave the scan uneven.
    trusted = (squared_length(surface.cells.foot) < _CLEAN**2) & (wanted >= 2 * measured) & (not keep_input)

    def next_level(left: tf.Tensor, parents: _Points, shares: tf.Tensor) -> Any:
        """Splits `parents`, with `left` levels still to come."""
        total = wanted / tf.cast(_SPLIT**left, tf.float32)
        fixed = pins[: tf.where(left == 0, tf.shape(pins)[0], 0)]
        if keep_input:
            shares = _less_pins(parents, shares, total, fixed, search)
        counts = whole_counts(shares, parents.core, tf.where(left == 0, count, tf.cast(total, tf.int32)))
        children = _split(surface, parents, counts, seed + left)
        spacing = tf.sqrt(area_per_mass * measured / total)
        anchors = trusted & (left == 0)
        positions, owners = relax(surface, children.positions, children.owners, fixed, spacing, anchors)
        return left - 1, _Points(positions, owners, children.core), tf.ones_like(owners, tf.float32)

    order = tf.math.invert_permutation(rank)
    first = _Points(tf.gather(surface.centres, order), order, tf.gather(in_core > 0, order))
    vector = tf.TensorShape([None])
    _, result, _ = tf.while_loop(
        lambda left, *_: left >= 0,
        next_level,
        (tf.maximum(splits, 0), first, tf.gather(shares, order)),
        (tf.TensorShape([]), _Points(tf.TensorShape([None, 3]), vector, vector), vector),
    )
    return tf.concat([tf.boolean_mask(result.positions, result.core) * size + origin, passed], 0)


def _less_pins(
    parents: _Points, shares: tf.Tensor, total: tf.Tensor, pins: tf.Tensor, search: Search
) -> tf.Tensor:
    """Each parent's part of `total`, less the pins that stand nearest it."""
    shares *= total / tf.reduce_sum(tf.where(parents.core, shares, 0))
    nearest = search(parents.positions, pins, 1)[:, 0]
    return tf.nn.relu(
        shares - tf.math.unsorted_segment_sum(tf.ones_like(nearest, tf.float32), nearest, tf.size(shares))
    )


def _split(surface: Surface, parents: _Points, counts: tf.Tensor, seed: tf.Tensor) -> _Points:
    """Lays each parent's children on a sunflower spiral, over its part of its cell."""
    ends = tf.cumsum(counts)
    parent = tf.searchsorted(ends, tf.range(ends[-1]), "right")
    place = tf.cast(tf.range(ends[-1]) - tf.gather(ends - counts, parent), tf.float32)
    siblings = tf.cast(tf.gather(counts, parent), tf.float32)
    turn, lift = tf.unstack(noise.uniform(seed[None], parent, 2)[0], axis=-1)
    radius = 2 * tf.sqrt((place + 0.5) / siblings) * tf.minimum(siblings - 1, 1)
    angle = 2 * math.pi * tf.where(siblings <= 5, turn + place / siblings, turn + 0.381966 * place)
    radius = tf.where(siblings <= 5, 1.5 * tf.sqrt(1 - 1 / siblings), radius)
    depth = 3.46 * ((lift + 0.618034 * place) % 1 - 0.5) * tf.minimum(siblings - 1, 1)
    pattern = tf.stack([radius * tf.cos(angle), radius * tf.sin(angle), depth], -1)

    positions, owners, core = (tf.gather(part, parent) for part in parents)
    sharing = tf.math.unsorted_segment_sum(
        tf.ones_like(counts, tf.float32), parents.owners, tf.size(surface.area)
    )
    offsets = tf.linalg.matvec(tf.gather(surface.roots, owners), pattern)
    offsets *= tf.math.rsqrt(tf.gather(sharing, owners))[:, None]
    return _Points(positions + tf.cast(offsets, tf.float64), owners, core)
