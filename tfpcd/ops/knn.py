"""Exact k nearest neighbours in plain TensorFlow ops, for SavedModels.

Both clouds are cut into compact blocks. A block of queries meets only the blocks of references that could
hold its neighbours.
"""

import tensorflow as tf

from tfpcd.ops.chunks import map_chunks

_QUERIES, _REFERENCES = 128, 32


def _blocks(points: tf.Tensor, size: int) -> tf.Tensor:
    """`[blocks, <= size]` rows: the leaves of a balanced KD-tree. Rows from `len(points)` on are filler."""
    count = tf.shape(points)[0]
    depth = tf.cast(
        tf.math.ceil(tf.math.log(tf.cast(count, tf.float64) / size) / 0.6931471805599453), tf.int32
    )
    leaves = tf.bitwise.left_shift(1, tf.maximum(depth, 0))

    def halve(rows: tf.Tensor) -> list[tf.Tensor]:
        members = tf.gather(points, rows % count)
        widest = tf.argmax(tf.reduce_max(members, 1) - tf.reduce_min(members, 1), -1)
        order = tf.argsort(tf.gather(members, widest, axis=2, batch_dims=1))
        return [tf.reshape(tf.gather(rows, order, batch_dims=1), [2 * tf.shape(rows)[0], -1])]

    rows = tf.range(-(-count // leaves) * leaves)[None]
    return tf.while_loop(
        lambda rows: tf.shape(rows)[0] < leaves, halve, [rows], [tf.TensorShape([None, None])]
    )[0]


def k_nearest(references: tf.Tensor, queries: tf.Tensor, k: int) -> tf.Tensor:
    """The `[Q, k]` rows of `[N, 3]` references that are nearest each of `[Q, 3]` queries, nearest first.

    Both are float64, and neither is empty. N is at least k.
    """
    count, blocks, groups = (
        tf.shape(references)[0],
        _blocks(references, _REFERENCES),
        _blocks(queries, _QUERIES),
    )
    members = tf.gather(references, blocks % count)
    low, high = tf.reduce_min(members, 1), tf.reduce_max(members, 1)
    grouped = tf.gather(queries, groups % tf.shape(queries)[0])

    def search(group: tf.Tensor, _: tf.Tensor) -> tf.Tensor:
        own = grouped[group]
        least, most = tf.reduce_min(own, 0), tf.reduce_max(own, 0)
        gaps = tf.reduce_sum(tf.square(tf.maximum(tf.maximum(low - most, least - high), 0)), -1)

        def among(chosen: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            rows = tf.reshape(tf.gather(blocks, chosen), [-1])
            rows = tf.gather(rows, tf.where(rows < count)[:, 0])
            pairs = zip(tf.unstack(own, axis=1), tf.unstack(tf.gather(references, rows), axis=1), strict=True)
            best = tf.math.top_k(-tf.add_n([tf.math.squared_difference(q[:, None], r) for q, r in pairs]), k)
            return -tf.reduce_min(best.values), tf.gather(rows, best.indices)

        # The closest few blocks give a distance within which every query has k neighbours.
        enough = tf.minimum(12 + k // 4, tf.size(gaps))
        reach, found = among(tf.math.top_k(-gaps, enough).indices)
        within = tf.where(gaps <= reach)[:, 0]
        return tf.cond(tf.size(within) > enough, lambda: among(within)[1], lambda: found)

    found = map_chunks(search, tf.shape(groups)[0], 1)
    place = tf.math.invert_permutation(tf.reshape(groups, [-1]))[: tf.shape(queries)[0]]
    return tf.ensure_shape(tf.gather(found, place), [None, k])
