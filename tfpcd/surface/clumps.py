"""Points that nearly coincide, as when a scan was saved twice. They would be each other's only neighbours."""

import tensorflow as tf

from tfpcd.ops.tracing import traced
from tfpcd.surface.options import NEIGHBOURS
from tfpcd.surface.search import Search
from tfpcd.surface.vectors import as_float, length, offsets_to, rows_where, sample_rows

# A clump ends where the next neighbour is this many times as far as the last. A smaller jump may be the end
# of a small object, which keeps its shape.
_JUMP = 60.0
# Clumps are first looked for at this many points.
_SAMPLE = 512
# If this share of those is in a clump, they are looked for everywhere.
_WORTHWHILE = 0.01


def one_of_each_clump(points: tf.Tensor, search: Search) -> tf.Tensor:
    """The rows of `[N, 3]` distinct points that stay."""
    every = tf.range(tf.shape(points)[0])
    sampled = _follows(points, sample_rows(points, _SAMPLE), search)
    rows = tf.cond(
        tf.reduce_mean(as_float(sampled)) > _WORTHWHILE,
        lambda: rows_where(~_follows(points, every, search)),
        lambda: every,
    )
    return tf.cond(tf.size(rows) >= NEIGHBOURS, lambda: rows, lambda: every)


@traced
def _follows(points: tf.Tensor, rows: tf.Tensor, search: Search) -> tf.Tensor:
    """Whether each of the `rows` shares a clump with an earlier point."""
    places = tf.gather(points, rows)
    near = search(points, places, NEIGHBOURS)
    distances = length(offsets_to(points, near, places))
    jumps = as_float(distances[:, 2:] > _JUMP * distances[:, 1:-1])
    in_clump = tf.cumsum(jumps, 1, reverse=True) > 0
    return tf.reduce_any(in_clump & (near[:, 1:-1] < rows[:, None]), 1)
