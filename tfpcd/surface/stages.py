"""The stages of the surface model in order. Python and the SavedModel both come in here.

    usable points -> rings -> clumps -> pools = Reading -> tiles -> cells = Patch -> fill | clean

Everything is in the frame of `Usable`. Shapes: U usable points, S pools.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import tensorflow as tf

from tfpcd.ops.tracing import traced
from tfpcd.surface import rings, tiles
from tfpcd.surface.backends import Backend, Tile
from tfpcd.surface.beams import Linker, find_beams
from tfpcd.surface.bridges import bridge
from tfpcd.surface.clumps import one_of_each_clump
from tfpcd.surface.denoising import Cleaned, clean
from tfpcd.surface.gauge import judge
from tfpcd.surface.network import CellNetwork
from tfpcd.surface.options import MAX_RATIO, NEIGHBOURS
from tfpcd.surface.projection import Projection
from tfpcd.surface.sampling import Plan, natural_shares, sample, shares_for_spacing
from tfpcd.surface.search import Search
from tfpcd.surface.support import Support, choose_support
from tfpcd.surface.surface import Links, Surface, read_surface
from tfpcd.surface.usable import Usable
from tfpcd.surface.vectors import as_float, rows_where


class Known(NamedTuple):
    """What the caller knows of a scan, in its coordinates: the sensor's place, the noise, the widest gap."""

    sensor: tuple[float, ...] | None = None
    noise: float = math.nan
    max_gap: float = math.inf


class Reading(NamedTuple):
    """A scan after the support stage.

    Attributes:
        usable: Its points.
        support: The pools.
        pools: `[U]`, the pool that stands for each point.
        members: `[S, None]`, the points for which each pool stands.
        in_rings: Whether it is a spinning LiDAR's frame.
        noise: The known noise in the frame, or NaN.
        max_gap: The widest gap to bridge in the frame.
    """

    usable: Usable
    support: Support
    pools: tf.Tensor
    members: tf.RaggedTensor
    in_rings: tf.Tensor
    noise: tf.Tensor
    max_gap: tf.Tensor


class Patch(NamedTuple):
    """The surface of one tile.

    Attributes:
        surface: Its `[T]` cells.
        links: Their neighbours.
        rows: `[T]`, the pool of each.
        core: `[T]`, true for the cells that no other patch has in its core.
        members: The usable points in all its pools.
        cells: The cell of each of those.
    """

    surface: Surface
    links: Links
    rows: tf.Tensor
    core: tf.Tensor
    members: tf.Tensor
    cells: tf.Tensor


class Made(NamedTuple):
    """A patch's new points with the cell of each, and the usable points that are `passed` on as they are."""

    landed: Projection
    cells: tf.Tensor
    passed: tf.Tensor


def read(network: CellNetwork, usable: Usable, known: Known, backend: Backend) -> Reading:
    """The support of at least `NEIGHBOURS` usable points."""
    frame, search = usable.frame, backend.search
    noise, max_gap = (as_float(value / frame.size) for value in (known.noise, known.max_gap))
    sensor = frame.into(tf.constant(known.sensor or (0, 0, 0), tf.float64))
    in_rings, points = _fill_rings(
        network.linker, usable.points, sensor, known.sensor is not None, max_gap, search
    )
    points = tf.cond(in_rings, lambda: tf.gather(points, backend.distinct(points)[0]), lambda: points)

    def pool_tile(tile: Tile) -> tuple[tf.Tensor, Support, tf.Tensor]:
        rows = tf.gather(tile.rows, one_of_each_clump(tf.gather(points, tile.rows), search))
        part = tf.gather(points, rows)
        return rows, *choose_support(part, judge(network.gauge, part, noise, search), search)

    supports, members, pools, first_pool = [], [], [], 0
    for rows, support, pool in backend.each(pool_tile, backend.tiles(points, tiles.POOLED_AT_ONCE, False)):
        supports.append(support)
        members.append(rows)
        pools.append(pool + first_pool)
        first_pool += tf.size(support.counts)
    support = tf.nest.map_structure(lambda *parts: tf.concat(parts, 0), *supports)
    pooled = tf.concat(members, 0)
    stand_ins = tf.cond(
        in_rings | (tf.size(pooled) < tf.shape(points)[0]),
        lambda: search(tf.gather(points, pooled), usable.points, 1)[:, 0],
        lambda: tf.math.invert_permutation(pooled),
    )
    pool_of = tf.gather(tf.concat(pools, 0), stand_ins)
    counts = tf.math.bincount(pool_of, minlength=tf.size(support.counts))
    by_pool = tf.RaggedTensor.from_row_lengths(backend.argsort(pool_of), counts, validate=False)
    return Reading(usable, support, pool_of, by_pool, in_rings, noise, max_gap)


def _fill_rings(
    linker: Linker, points: tf.Tensor, sensor: tf.Tensor, is_known: bool, max_gap: tf.Tensor, search: Search
) -> tuple[tf.Tensor, tf.Tensor]:
    """Whether the points lie on rings around the sensor, and the points with the rings' gaps bridged."""
    total = tf.shape(points)[0]

    def look() -> tuple[tf.Tensor, tf.Tensor]:
        found = rings.find_rings(points - sensor, tf.constant(is_known), search)
        return found.found, tf.cond(
            found.found, lambda: _bridged(linker, points, sensor, found, max_gap, search), lambda: points
        )

    possible = (total >= rings.FEWEST_POINTS) & (total <= rings.MOST_POINTS)
    return tf.cond(possible & rings.surrounds(points, sensor), look, lambda: (tf.constant(False), points))


@traced
def _bridged(
    linker: Linker,
    points: tf.Tensor,
    sensor: tf.Tensor,
    found: rings.Rings,
    max_gap: tf.Tensor,
    search: Search,
) -> tf.Tensor:
    axes = tf.ensure_shape(found.axes, [3, 3])
    seen = as_float(points - sensor) @ axes
    beams = find_beams(seen, found.step, search)
    bridges = bridge(seen, beams, linker.joins(beams.features), max_gap)
    added = tf.cast(tf.matmul(bridges.points, axes, transpose_b=True), tf.float64) + sensor
    filled = tf.concat([tf.gather(points, bridges.stays), added], 0)
    return tf.cond(tf.shape(filled)[0] >= NEIGHBOURS, lambda: filled, lambda: points)


def cut(reading: Reading, size: int, backend: Backend) -> Iterator[Tile]:
    """The pools, in tiles of about `size` with their margins."""
    return backend.tiles(reading.support.points, size, True)


def read_patch(network: CellNetwork, reading: Reading, tile: Tile, search: Search) -> Patch:
    """The surface of a tile."""
    support = Support(*(tf.gather(part, tile.rows) for part in reading.support))
    surface, links = read_surface(network, support, reading.max_gap, search)
    members = tf.gather(reading.members, tile.rows)
    return Patch(surface, links, tile.rows, tile.core, members.flat_values, members.value_rowids())


@traced
def fill(
    network: CellNetwork,
    reading: Reading,
    patch: Patch,
    count: tf.Tensor | None,
    spacing: tf.Tensor | None,
    keep_input: bool,
    seed: tf.Tensor,
    search: Search,
) -> Made:
    """`count` points for a patch's core, or as many as fill it to a `spacing` in the frame.

    With `keep_input` the caller adds the measured points to those, so room is left around them.
    """
    surface, core = patch.surface, patch.core
    surface = surface._replace(loose=surface.loose & tf.reduce_any(core & ~surface.loose))
    shares = natural_shares(surface, patch.links, core, tf.gather(reading.support.counts, patch.rows))

    # A loose point has no surface to fill, so it comes out as it went in.
    in_core = tf.gather(core, patch.cells)
    loose = tf.gather(surface.loose, patch.cells)
    passed = tf.boolean_mask(patch.members, in_core & loose & (not keep_input))
    pins = tf.gather(reading.usable.points, tf.boolean_mask(patch.members, ~loose & keep_input))
    measured = tf.reduce_sum(as_float(in_core & ~loose))
    kept = measured if keep_input else 0.0

    def in_total(shares: tf.Tensor) -> tf.Tensor:
        return tf.reduce_sum(tf.where(core, shares, 0))

    if count is None:
        shares = shares_for_spacing(
            surface, shares * tf.maximum(measured, 1) / in_total(shares), spacing, MAX_RATIO
        )
        count = tf.cast(tf.round(tf.nn.relu(in_total(shares) - kept)), tf.int32)
    else:
        count -= tf.size(passed)
        shares *= (as_float(count) + kept) / in_total(shares)

    def nothing() -> tuple[Projection, tf.Tensor]:
        no_numbers = surface.scale[:0]
        return Projection(surface.points[:0], surface.normals[:0], no_numbers, no_numbers), patch.rows[:0]

    plan = Plan(shares, core, count, pins, tf.gather(reading.support.counts, patch.rows) == 1, seed)
    landed, cells = tf.cond(count > 0, lambda: sample(network, surface, patch.links, plan, search), nothing)
    return Made(landed, cells, passed)


def clean_patch(
    network: CellNetwork, reading: Reading, patch: Patch, search: Search
) -> tuple[tf.Tensor, Cleaned]:
    """The usable points of a patch's core, and what becomes of them."""
    own = rows_where(tf.gather(patch.core, patch.cells))
    members, cells = tf.gather(patch.members, own), tf.gather(patch.cells, own)
    points = tf.gather(reading.usable.points, members)
    return members, clean(network, patch.surface, points, cells, reading.noise, search)
