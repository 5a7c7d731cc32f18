"""The index of each point's nearest neighbour in another cloud.

Shapes: B clouds, N queries, M references, D coordinates.
"""

from typing import Any

import tensorflow as tf

from tfpcd.ops.tree import tree_is_at_hand, tree_search
from tfpcd.ops.xla import compiling, kernel

# The CPU kernel has one shape, so it compiles once: rows of queries against a chunk of references.
_ROWS, _QUERIES, _CHUNK = 32, 256, 1024
# It keeps a reference's place in its block in the low bits of the distance, so that one integer minimum
# finds both. Five bits confuse only distances that agree to 4e-6.
_BLOCK = 32
_TINY = 64 * 64
# A KD-tree costs about as much for each point of the two clouds as the kernel does for this many pairs.
_PAIRS_A_TREE_POINT = 2000
# With more coordinates than this, a KD-tree rules too little out.
_MOST_TREE_DIMENSIONS = 3


def nearest_index(queries: tf.Tensor, references: tf.Tensor) -> tf.Tensor:
    """Searches in the way that suits the device.

    Args:
        queries: `[B, N, D]` float32 or float64.
        references: `[B, M, D]`. One at infinity is never the nearest to a finite query.

    Returns:
        `[B, N]` int32. It is meaningless, and may pass `M`, where the points are not finite.
    """
    queries, references = tf.stop_gradient(queries), tf.stop_gradient(references)
    if compiling():
        return _broadcast(queries, references)
    if tf.config.get_visible_devices("GPU"):
        return fused_search(queries, references)
    n, m = (tf.shape(points, tf.int64)[1] for points in (queries, references))

    def brute_force() -> tf.Tensor:
        return tf.cond(
            n * m <= _TINY, lambda: _broadcast(queries, references), lambda: tiled_search(queries, references)
        )

    if queries.shape[-1] > _MOST_TREE_DIMENSIONS:
        return brute_force()
    is_large = n * m > _PAIRS_A_TREE_POINT * (n + m)
    return tf.cond(is_large & tree_is_at_hand(), lambda: tree_search(queries, references), brute_force)


def _broadcast(queries: tf.Tensor, references: tf.Tensor) -> tf.Tensor:
    axes = zip(tf.unstack(queries, axis=-1), tf.unstack(references, axis=-1), strict=True)
    squares = tf.add_n([tf.math.squared_difference(q[:, :, None], r[:, None, :]) for q, r in axes])
    return tf.argmin(squares, axis=-1, output_type=tf.int32)


_fused = kernel(_broadcast)


def _pad(points: tf.Tensor, multiple: Any) -> tf.Tensor:
    missing = -tf.shape(points)[1] % multiple
    return tf.pad(points, [[0, 0], [0, missing], [0, 0]], constant_values=float("inf"))


def fused_search(queries: tf.Tensor, references: tf.Tensor) -> tf.Tensor:
    """For GPUs: XLA fuses all pairs into one reduction. Sizes are rounded up, so few compile."""
    return _fused(_pad(queries, _QUERIES), _pad(references, _QUERIES))[:, : tf.shape(queries)[1]]


@kernel
def _search_chunk(
    queries: tf.Tensor, chunk: tf.Tensor, blocks: tf.Tensor, first: tf.Tensor, found: tuple[Any, Any]
) -> tuple[tf.Tensor, tf.Tensor]:
    """Improves `found`, the packed distance and block of each of `[D, rows, queries]`, from one chunk."""
    axes = tf.unstack(queries)

    def search_block(index: tf.Tensor, best: tf.Tensor, best_block: tf.Tensor) -> Any:
        block = tf.gather(chunk, index, axis=1)
        least = best
        for place in range(_BLOCK):
            square = tf.add_n([tf.square(q - block[:, place, d, None]) for d, q in enumerate(axes)])
            least = tf.minimum(least, tf.bitcast(square, best.dtype) & -_BLOCK | place)
        return index + 1, least, tf.where(least < best, first + index, best_block)

    return tuple(tf.while_loop(lambda index, *_: index < blocks, search_block, (0, *found))[1:])


def tiled_search(queries: tf.Tensor, references: tf.Tensor) -> tf.Tensor:
    """For CPUs: tiles that stay in cache, each a vectorised loop over the references."""
    dims = queries.shape[-1]
    bits = tf.int64 if queries.dtype == tf.float64 else tf.int32
    batch = tf.shape(queries)[0]
    count = tf.shape(queries)[1]
    blocks = -(-tf.shape(references)[1] // _BLOCK)
    per_chunk = _CHUNK // _BLOCK
    rows_per_cloud = -(-count // _QUERIES)
    chunks = tf.reshape(_pad(references, _CHUNK), [-1, per_chunk, _BLOCK, dims])
    chunks_per_cloud = -(-blocks // per_chunk)

    flat = _pad(tf.reshape(_pad(queries, _QUERIES), [1, -1, dims]), _ROWS * _QUERIES)
    tiles = tf.transpose(tf.reshape(flat, [-1, _ROWS, _QUERIES, dims]), [0, 3, 1, 2])
    owners = tf.minimum(tf.range(tf.shape(tiles)[0] * _ROWS) // rows_per_cloud, batch - 1)
    first_chunks = tf.reshape(owners * chunks_per_cloud, [-1, _ROWS])
    nothing = tf.fill([_ROWS, _QUERIES], tf.constant(bits.max, bits)), tf.zeros([_ROWS, _QUERIES], tf.int32)

    def search_tile(tile: tuple[tf.Tensor, tf.Tensor]) -> tf.Tensor:
        def body(index: tf.Tensor, found: Any) -> Any:
            first = index * per_chunk
            chunk = tf.gather(chunks, tile[1] + index)
            return index + 1, _search_chunk(
                tile[0], chunk, tf.minimum(blocks - first, per_chunk), first, found
            )

        _, (best, block) = tf.while_loop(lambda index, _: index < chunks_per_cloud, body, (0, nothing))
        return block * _BLOCK + tf.cast(best & (_BLOCK - 1), tf.int32)

    found = tf.map_fn(
        search_tile, (tiles, first_chunks), fn_output_signature=tf.int32, parallel_iterations=32
    )
    padded = rows_per_cloud * _QUERIES
    return tf.reshape(tf.reshape(found, [-1])[: batch * padded], [batch, padded])[:, :count]
