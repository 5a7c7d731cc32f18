"""Exact k nearest neighbours in plain TensorFlow ops, for SavedModels.

Both clouds are cut into compact blocks. A group of queries meets only the blocks of references that could
hold its neighbours.
"""

import math

import tensorflow as tf

from tfpcd.ops.chunks import map_chunks

_QUERIES, _REFERENCES = 128, 32
# The first try takes the blocks that a group overlaps and those around them, as if they lay on a surface.
_BLOCKS_AROUND = 2.2


def _blocks(points: tf.Tensor, size: int) -> tf.Tensor:
    """`[blocks, <= size]` rows: the leaves of a balanced KD-tree. Rows from `len(points)` on are filler."""
    count = tf.shape(points)[0]
    depth = tf.cast(tf.math.ceil(tf.math.log(tf.cast(count, tf.float64) / size) / math.log(2)), tf.int32)
    leaves = tf.bitwise.left_shift(1, tf.maximum(depth, 0))

    def split(rows: tf.Tensor) -> list[tf.Tensor]:
        """Cuts each block across its widest axis. Sorting is the cost, so that is in four where it can be."""
        members = tf.transpose(tf.gather(points, rows % count), [0, 2, 1])
        widest = tf.argmax(tf.reduce_max(members, 2) - tf.reduce_min(members, 2), 1)
        order = tf.argsort(tf.gather(members, widest, batch_dims=1))
        blocks = tf.shape(rows)[0]
        parts = tf.where(leaves >= 16 * blocks, 4, 2)
        return [tf.reshape(tf.gather(rows, order, batch_dims=1), [parts * blocks, -1])]

    rows = tf.range(-(-count // leaves) * leaves)[None]
    return tf.while_loop(
        lambda rows: tf.shape(rows)[0] < leaves, split, [rows], [tf.TensorShape([None, None])]
    )[0]


def _boxes(members: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The `[3, B]` corners around `[B, size, 3]` points."""
    members = tf.transpose(members, [2, 0, 1])
    return tf.reduce_min(members, 2), tf.reduce_max(members, 2)


def k_nearest(references: tf.Tensor, queries: tf.Tensor, k: int) -> tf.Tensor:
    """The `[Q, k]` rows of `[N, 3]` references that are nearest each of `[Q, 3]` queries, nearest first.

    Both are float64, and neither is empty. N is at least k.
    """
    count = tf.shape(references)[0]
    blocks = _blocks(references, _REFERENCES)
    groups = _blocks(queries, _QUERIES)
    members = tf.gather(references, blocks % count)
    grouped = tf.gather(queries, groups % tf.shape(queries)[0])
    (low, high), (least, most) = _boxes(members), _boxes(grouped)
    filler = tf.where(blocks < count, tf.constant(0, tf.float64), math.inf)

    overlapped = tf.cast(tf.shape(blocks)[0] / tf.shape(groups)[0], tf.float32)
    enough = tf.cast(tf.square(tf.sqrt(overlapped) + _BLOCKS_AROUND), tf.int32) + k // 4
    enough = tf.minimum(enough, tf.shape(blocks)[0])

    def search(group: tf.Tensor, _: tf.Tensor) -> tf.Tensor:
        outside = tf.maximum(low - most[:, group, None], least[:, group, None] - high)
        gaps = tf.reduce_sum(tf.square(tf.nn.relu(outside)), 0)
        own = grouped[group]

        def among(chosen: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            """The largest squared distance to a k-th neighbour in these blocks, and the neighbours."""
            places = tf.reshape(tf.gather(members, chosen), [-1, 3])
            best = tf.math.top_k(_closeness(own, places, tf.reshape(tf.gather(filler, chosen), [-1])), k)
            rows = tf.gather(tf.reshape(tf.gather(blocks, chosen), [-1]), best.indices)
            return -tf.reduce_min(best.values), rows

        reach, found = among(tf.math.top_k(-gaps, enough).indices)
        within = tf.where(gaps <= reach)[:, 0]
        return tf.cond(tf.size(within) > enough, lambda: among(within)[1], lambda: found)

    found = map_chunks(search, tf.shape(groups)[0], 1)
    place = tf.math.invert_permutation(tf.reshape(groups, [-1]))[: tf.shape(queries)[0]]
    return tf.ensure_shape(tf.gather(found, place), [None, k])


def _closeness(queries: tf.Tensor, places: tf.Tensor, penalties: tf.Tensor) -> tf.Tensor:
    """`[Q, P]`: minus the squared distances and the places' penalties, in one matrix product."""
    # Measured from nearby, the squares keep their digits. A far stray would be at an end of its group.
    origin = queries[tf.shape(queries)[0] // 2]
    queries, places = tf.transpose(queries - origin), tf.transpose(places - origin)
    own, theirs = (tf.reduce_sum(part * part, 0, keepdims=True) for part in (queries, places))
    left = tf.concat([2 * queries, -own, -tf.ones_like(own)], 0)
    return tf.matmul(left, tf.concat([places, tf.ones_like(theirs), theirs + penalties], 0), transpose_a=True)
