"""Thinning scan lines, whose points see only their own line, until they see the lines beside them."""

import tensorflow as tf

from tfpcd.ops import noise
from tfpcd.ops.chunks import map_chunks
from tfpcd.ops.neighbourhoods import NEIGHBOURS, offsets_to, squared_length
from tfpcd.upsampling.search import Search

# So many nearest points tell a line. The wide look reaches lines over 20 in-line spacings away.
_NARROW, _WIDE = 7, 80
# No two points stay closer than this fraction of the distance between lines.
_APART = 0.18


def _line_directions(points: tf.Tensor, indices: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Whether each point lies on a line, and the line's direction."""
    offsets = offsets_to(points, indices[:, :_NARROW], points)
    direction = tf.math.l2_normalize(offsets[:, -1], -1, epsilon=1e-36)
    along = tf.reduce_sum(tf.square(offsets @ direction[..., None]), [1, 2])
    straight = tf.cast(along > 0.9 * tf.reduce_sum(offsets * offsets, [1, 2]), tf.float32)
    # A vote, so that chance alignments do not count and the bends of a line do.
    return tf.reduce_mean(tf.gather(straight, indices[:, :12]), 1) > 0.6, direction


def thin_lines(points: tf.Tensor, search: Search) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Thins `[N, 3]` distinct points where they form lines that run beside other lines.

    Returns:
        The `[S]` rows that stay, the `[S, NEIGHBOURS]` nearest of each among those, and for each of the N
        points the one of the S that stands for it.
    """
    total, indices = tf.shape(points)[0], search(points, points, NEIGHBOURS)
    on_line, directions = _line_directions(points, indices)
    lines = tf.cast(tf.where(on_line)[:, 0], tf.int32)
    untouched = tf.range(total), indices, tf.range(total)

    def thinned() -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        priority = noise.uniform(tf.constant([0]), tf.range(total), 1)[0, :, 0]
        wide = search(points, tf.gather(points, lines), _WIDE)

        def crowding(start: tf.Tensor, stop: tf.Tensor) -> tf.Tensor:
            rows, near = lines[start:stop], wide[start:stop]
            offsets = offsets_to(points, near, tf.gather(points, rows))
            squares = squared_length(offsets)
            along = tf.square(offsets @ tf.gather(directions, rows)[..., None])[..., 0]
            beside = tf.where(along < 0.1 * squares, squares, float("inf"))
            gap = -tf.math.top_k(-beside, 2).values[:, 1:]  # The second, as the first may be a stray.
            close = (squares < _APART**2 * gap) & tf.math.is_finite(gap)
            return close & (tf.gather(priority, near) > tf.gather(priority, rows)[:, None])

        outranked = map_chunks(crowding, tf.size(lines), 2048)
        # A point goes if a close one outranks it and stays. This settles on points that are evenly apart.
        stays = tf.ones([total], tf.bool)
        for _ in range(6):
            stays = tf.tensor_scatter_nd_update(
                stays, lines[:, None], ~tf.reduce_any(outranked & tf.gather(stays, wide), 1)
            )
        rows = tf.cast(tf.where(stays)[:, 0], tf.int32)
        kept = tf.gather(points, rows)
        return tf.cond(
            (tf.size(rows) >= NEIGHBOURS) & (tf.size(rows) < total),
            lambda: (rows, search(kept, kept, NEIGHBOURS), search(kept, points, 1)[:, 0]),
            lambda: untouched,
        )

    return tf.cond((tf.size(lines) > 0) & (total >= _WIDE), thinned, lambda: untouched)
