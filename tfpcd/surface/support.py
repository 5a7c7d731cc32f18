"""Choosing the points that get a cell.

A point in a clump, or on a scan line, has only its own kind as neighbours and sees no surface. So these are
thinned first.

Shapes: N points, S of which stay, K neighbours.
"""

from typing import NamedTuple

import tensorflow as tf

from tfpcd.ops import noise
from tfpcd.ops.chunks import map_chunks
from tfpcd.surface.neighbourhoods import NEIGHBOURS, offsets_to, squared_length
from tfpcd.surface.search import Search

# Where the next neighbour is so many times farther than the last, a clump ends, or a cluster does.
_CLUMP_JUMP, _CLUSTER_JUMP = 15.0, 4.0
# So many nearest points tell a clean line. The wide look reaches lines over 20 in-line spacings away.
_NARROW, _WIDE = 7, 80
# No two points stay closer than this fraction of the distance between lines.
_APART = 0.18
# Lines are filled up to this many times the distance of the 20th neighbour, or 30 in-line spacings.
_REACH = 3.0


class Support(NamedTuple):
    """The `[S]` rows that stay, their `[S, K]` nearest among them, and which stands in for each of the N."""

    rows: tf.Tensor
    indices: tf.Tensor
    stand_in: tf.Tensor


def choose_support(points: tf.Tensor, search: Search) -> Support:
    """The support of `[N, 3]` distinct points."""
    every = tf.range(tf.shape(points)[0])
    support = Support(every, search(points, points, NEIGHBOURS), every)
    support = _keep(points, support, _one_a_clump(points, support.indices), search)
    kept = tf.gather(points, support.rows)
    support = _keep(kept, support, _thin_lines(kept, support.indices, search), search)
    # In a cluster of fewer than K points, the neighbours across the gap become the point itself.
    kept, indices = tf.gather(points, support.rows), support.indices
    too_far = tf.cumsum(_jumps(kept, indices, _CLUSTER_JUMP, 4), 1) > 0
    # So do the far neighbours on a wire, whose bend would look like a surface.
    too_far |= _on_wire(kept, indices)[:, None] & (tf.range(NEIGHBOURS) >= _NARROW)
    return support._replace(indices=tf.where(too_far, indices[:, :1], indices))


def _keep(points: tf.Tensor, support: Support, stays: tf.Tensor, search: Search) -> Support:
    rows = tf.cast(tf.where(stays)[:, 0], tf.int32)

    def fewer() -> Support:
        kept = tf.gather(points, rows)
        stand_in = tf.gather(search(kept, points, 1)[:, 0], support.stand_in)
        return Support(tf.gather(support.rows, rows), search(kept, kept, NEIGHBOURS), stand_in)

    # Dropping a chance few would not pay for the search.
    worthwhile = (tf.size(rows) >= NEIGHBOURS) & (tf.size(stays) - tf.size(rows) > tf.size(stays) // 100)
    return tf.cond(worthwhile, fewer, lambda: support)


def _jumps(points: tf.Tensor, indices: tf.Tensor, factor: float, first: int) -> tf.Tensor:
    """`[N, K]`: 1 at each neighbour, from place `first` on, that is `factor` times farther than the last."""
    squares = squared_length(offsets_to(points, indices, points))
    jumps = squares[:, first:] > factor**2 * squares[:, first - 1 : -1]
    return tf.pad(tf.cast(jumps, tf.int32), [[0, 0], [first, 0]])


def _one_a_clump(points: tf.Tensor, indices: tf.Tensor) -> tf.Tensor:
    """`[N]`: false for all but the first of points that nearly coincide."""
    mates = tf.cumsum(_jumps(points, indices, _CLUMP_JUMP, 2), 1, exclusive=True, reverse=True) > 0
    return ~tf.reduce_any(mates & (indices < indices[:, :1]), 1)


def _straight(offsets: tf.Tensor, indices: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Whether each point's `[N, k, 3]` neighbours form a line, and its direction."""
    direction = tf.math.l2_normalize(offsets[:, -1], -1, epsilon=1e-36)
    along = tf.reduce_sum(tf.square(offsets @ direction[..., None]), [1, 2])
    straight = tf.cast(along > 0.88 * tf.reduce_sum(offsets * offsets, [1, 2]), tf.float32)
    # A vote, so that chance alignments do not count and the bends of a line do.
    return tf.reduce_mean(tf.gather(straight, indices[:, :12]), 1) > 0.55, direction


def _on_wire(points: tf.Tensor, indices: tf.Tensor) -> tf.Tensor:
    """`[N]`: points on a clean line with nothing beside it, so that distance grows in step with rank."""
    offsets = offsets_to(points, tf.concat([indices[:, :_NARROW], indices[:, -1:]], 1), points)
    near, far = tf.unstack(squared_length(offsets[:, -2:]), axis=1)
    alone = tf.reduce_mean(tf.gather(tf.cast(far > 2.5**2 * near, tf.float32), indices), 1) > 0.6
    return alone & _straight(offsets[:, :_NARROW], indices)[0]


def _thin_lines(points: tf.Tensor, indices: tf.Tensor, search: Search) -> tf.Tensor:
    """`[N]`: the points that stay when lines that run beside other lines are thinned."""
    total, offsets = tf.shape(points)[0], offsets_to(points, indices, points)
    clean, near_direction = _straight(offsets[:, :_NARROW], indices)
    rough, far_direction = _straight(offsets, indices)
    # A noisy line looks like a thin rod. But a scanner draws lines everywhere.
    rough &= tf.reduce_mean(tf.cast(rough, tf.float32)) > 0.25
    on_line, directions = clean | rough, tf.where(rough[:, None], far_direction, near_direction)
    own_line = tf.where(rough, NEIGHBOURS, _NARROW // 2)
    lines, everything = tf.cast(tf.where(on_line)[:, 0], tf.int32), tf.ones([total], tf.bool)

    def thinned() -> tf.Tensor:
        priority = noise.uniform(tf.constant([0]), tf.range(total), 1)[0, :, 0]
        wide = search(points, tf.gather(points, lines), _WIDE)
        # The end of a line sees twice as far as its middle, so the least view among neighbours counts.
        reach = _REACH**2 * tf.reduce_min(tf.gather(squared_length(offsets[:, -1]), indices), 1)

        def crowding(start: tf.Tensor, stop: tf.Tensor) -> tf.Tensor:
            rows, near = lines[start:stop], wide[start:stop]
            offsets = offsets_to(points, near, tf.gather(points, rows))
            squares = squared_length(offsets)
            heading = tf.gather(directions, rows)[..., None]
            along = tf.square(offsets @ heading)[..., 0]
            beside = (along < 0.1 * squares) & (tf.range(_WIDE) >= tf.gather(own_line, rows)[:, None])
            beside &= tf.abs(tf.gather(directions, near) @ heading)[..., 0] > 0.9  # Not its own line's bend.
            beside = tf.where(beside & tf.gather(on_line, near), squares, float("inf"))
            gap = -tf.math.top_k(-beside, 2).values[:, 1:]  # The second, as the first may be a stray.
            close = (squares < _APART**2 * gap) & (gap < tf.gather(reach, rows)[:, None])
            return close & (tf.gather(priority, near) > tf.gather(priority, rows)[:, None])

        outranked, stays = map_chunks(crowding, tf.size(lines), 2048), everything
        # A point goes if a close one outranks it and stays. This settles on points that are evenly apart.
        for _ in range(6):
            free = ~tf.reduce_any(outranked & tf.gather(stays, wide), 1)
            stays = tf.tensor_scatter_nd_update(stays, lines[:, None], free)
        return stays

    return tf.cond((tf.size(lines) > 0) & (total >= _WIDE), thinned, lambda: everything)
