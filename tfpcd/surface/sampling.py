"""Laying new points evenly on a surface.

Springs even out only what is near. So high ratios go in levels: the first has a few points a cell, and each
further one splits every point in four.

Shapes: S cells, M output points.
"""

import math
from typing import NamedTuple

import tensorflow as tf

from tfpcd.ops import noise
from tfpcd.ops.tracing import traced
from tfpcd.surface.budget import even_out, rounding_order, shares_at_spacing, trading_partners, whole_counts
from tfpcd.surface.network import CellNetwork
from tfpcd.surface.projection import Projection
from tfpcd.surface.relaxing import Layout, firm_neighbours, relax, uncrowded
from tfpcd.surface.search import Search
from tfpcd.surface.surface import Links, Surface
from tfpcd.surface.vectors import as_float, out_of_frames, rows_where, squared_length

# The most points that a typical cell gets at the first level.
_FIRST_LEVEL = 6.5
# The children of a point at each later level.
_SPLIT = 4
# A measured point is free of noise if its foot is within this many spacings. No estimate beats it.
_CLEAN = 0.02
# Such a point is kept if a cell gets this many points. With fewer, the scan would stay uneven.
_ROOM_TO_KEEP = 2
# Cells that are more links than this from the core get no points.
_PUSHING_LINKS = 2
# Up to this many children lie on a circle, and more on a sunflower spiral (Vogel 1979).
_ON_A_CIRCLE = 5
# The spiral's step, in turns.
_GOLDEN = 0.381966


class Plan(NamedTuple):
    """What to make in a tile.

    Attributes:
        shares: `[S]`, about how many points each cell should end up with, pins included.
        core: `[S]`, true for the cells whose points are wanted. The others push back at the tile's edge.
        count: How many points to make in the core.
        pins: `[P, 3]` measured points that the caller keeps, and that new ones leave room for.
        measured: `[S]`, true where the support point is one measured point.
        seed: An int32.
    """

    shares: tf.Tensor
    core: tf.Tensor
    count: tf.Tensor
    pins: tf.Tensor
    measured: tf.Tensor
    seed: tf.Tensor


class _Level(NamedTuple):
    """`[M]` points, each with its cell, the outputs that it stands for, and whether they are the core's."""

    landed: Projection
    owners: tf.Tensor
    weights: tf.Tensor
    core: tf.Tensor


def natural_shares(surface: Surface, links: Links, core: tf.Tensor, mass: tf.Tensor) -> tf.Tensor:
    """The `[S]` measured points of each cell, evened out by area. Loose cells have none."""
    evened = even_out(mass, surface.area, trading_partners(surface, links, core))
    return tf.where(surface.loose, 0.0, tf.nn.relu(evened))


def shares_for_spacing(surface: Surface, natural: tf.Tensor, spacing: tf.Tensor, most: float) -> tf.Tensor:
    """Fills sparse cells to the `spacing`, by a ratio of at `most` so much. Dense ones keep their points."""
    return tf.clip_by_value(shares_at_spacing(surface, spacing), natural, most * natural)


@traced
def sample(
    network: CellNetwork, surface: Surface, links: Links, plan: Plan, search: Search
) -> tuple[Projection, tf.Tensor]:
    """The plan's `count` points, and the cell of each."""
    shares = plan.shares
    typical = tf.reduce_sum(tf.square(shares)) / tf.reduce_sum(shares)
    splits = tf.cast(tf.math.ceil(tf.math.log(typical / _FIRST_LEVEL) / math.log(_SPLIT)), tf.int32)
    clean = plan.measured & (squared_length(surface.foot) < _CLEAN**2) & (tf.size(plan.pins) == 0)
    clean &= tf.reduce_mean(shares) >= _ROOM_TO_KEEP - 0.01

    around = firm_neighbours(surface, links)

    def next_level(left: tf.Tensor, parents: _Level) -> tuple[tf.Tensor, _Level]:
        """Splits `parents`, with `left` levels still to come."""
        is_last = left == 0
        stands_for = as_float(_SPLIT**left)
        pins = plan.pins[: tf.where(is_last, tf.shape(plan.pins)[0], 0)]
        wanted = tf.where(
            is_last, _less_pins(parents, pins, search), tf.maximum(parents.weights / stands_for, 1)
        )
        in_core = tf.cast(tf.math.ceil(tf.reduce_sum(tf.where(parents.core, wanted, 0))), tf.int32)
        counts = whole_counts(wanted, parents.core, tf.where(is_last, plan.count, in_core))
        parent, positions = _split(surface, parents, counts, plan.seed + left)

        per_cell = tf.where(is_last, tf.maximum(shares, 1e-6), tf.maximum(shares / stands_for, 1))
        spacing = tf.sqrt(surface.area / per_cell)
        anchors = clean & is_last & uncrowded(surface, links.indices[:, 1], spacing)
        layout = Layout(spacing, pins, anchors, around)
        landed, owners = relax(network, surface, positions, tf.gather(parents.owners, parent), layout, search)
        weights = tf.minimum(tf.gather(parents.weights, parent), stands_for)
        return left - 1, _Level(landed, owners, weights, tf.gather(parents.core, parent))

    order = rounding_order(trading_partners(surface, links, plan.core))
    order = tf.boolean_mask(order, tf.gather((shares > 0) & _beside(plan.core, links), order))
    cells = Projection(surface.centres, surface.normals, surface.scale, surface.scale)
    first = tf.nest.map_structure(
        lambda part: tf.gather(part, order), _Level(cells, tf.range(tf.size(shares)), shares, plan.core)
    )
    shapes = tf.nest.map_structure(lambda part: tf.TensorShape([None, *part.shape[1:]]), first)
    _, last = tf.while_loop(
        lambda left, _: left >= 0, next_level, (tf.maximum(splits, 0), first), (tf.TensorShape([]), shapes)
    )
    rows = rows_where(last.core)
    return tf.nest.map_structure(lambda part: tf.gather(part, rows), (last.landed, last.owners))


def _beside(core: tf.Tensor, links: Links) -> tf.Tensor:
    """`[S]`: the core, and the cells that are near enough for their points to push against the core's."""
    for _ in range(_PUSHING_LINKS):
        core = tf.reduce_any(tf.gather(core, links.indices), 1)
    return core


def _less_pins(parents: _Level, pins: tf.Tensor, search: Search) -> tf.Tensor:
    """Each parent's outputs, less the pins that stand nearest it."""

    def less() -> tf.Tensor:
        nearest = search(parents.landed.points, pins, 1)[:, 0]
        return tf.nn.relu(
            parents.weights - as_float(tf.math.bincount(nearest, minlength=tf.size(parents.weights)))
        )

    return tf.cond(tf.size(pins) > 0, less, lambda: parents.weights)


def _split(
    surface: Surface, parents: _Level, counts: tf.Tensor, seed: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """Lays each parent's children over its part of its cell. Returns the parent and the position of each."""
    ends = tf.cumsum(counts)
    parent = tf.searchsorted(ends, tf.range(ends[-1]), "right")
    place = as_float(tf.range(ends[-1]) - tf.gather(ends - counts, parent))
    pattern = _pattern(place, as_float(tf.gather(counts, parent)), noise.uniform(seed[None], parent, 2)[0])

    owners = tf.gather(parents.owners, parent)
    sharing = as_float(tf.math.bincount(parents.owners, minlength=tf.size(surface.area)))
    offsets = out_of_frames(pattern, tf.gather(surface.roots, owners))
    offsets *= tf.math.rsqrt(tf.gather(sharing, owners))[:, None]
    return parent, tf.gather(parents.landed.points, parent) + tf.cast(offsets, tf.float64)


def _pattern(place: tf.Tensor, siblings: tf.Tensor, chance: tf.Tensor) -> tf.Tensor:
    """`[M, 3]`: child number `place` in an even pattern of about unit covariance. An only child stays."""
    turn, lift = tf.unstack(chance, axis=-1)
    on_circle = siblings <= _ON_A_CIRCLE
    radius = tf.where(on_circle, 1.5 * tf.sqrt(1 - 1 / siblings), 2 * tf.sqrt((place + 0.5) / siblings))
    angle = 2 * math.pi * (turn + tf.where(on_circle, place / siblings, _GOLDEN * place))
    depth = 12**0.5 * ((lift - _GOLDEN * place) % 1 - 0.5) * tf.minimum(siblings - 1, 1)
    return tf.stack([radius * tf.cos(angle), radius * tf.sin(angle), depth], -1)
