"""The neighbour search that the stages are handed."""

from collections.abc import Callable

import numpy as np
import tensorflow as tf

from tfpcd.geometry.neighbours import nearest

# [N, 3] references, [Q, 3] queries and k, to the [Q, k] int32 rows of the nearest, nearest first.
Search = Callable[[tf.Tensor, tf.Tensor, int], tf.Tensor]


def kd_tree_search(references: tf.Tensor, queries: tf.Tensor, k: int) -> tf.Tensor:
    """The fastest search, but it calls Python, so it cannot be exported."""

    def search(references: np.ndarray, queries: np.ndarray) -> np.ndarray:
        return nearest(references, queries, k)[1].astype(np.int32)

    return tf.ensure_shape(
        tf.numpy_function(search, [references, queries], tf.int32, stateful=False), [None, k]
    )
