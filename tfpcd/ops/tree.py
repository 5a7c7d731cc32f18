"""Nearest neighbours in large clouds, by calling a KD-tree from the graph.

Shapes: B clouds, N queries, M references, D coordinates.
"""

import uuid

import numpy as np
import tensorflow as tf

from tfpcd.geometry.neighbours import nearest_one

_THIS_PROCESS = f"tfpcd_{uuid.uuid4().hex}"


def tree_is_at_hand() -> tf.Tensor:
    """A boolean that is true only where the graph runs in the process that traced it.

    A graph that was saved, or sent to another machine, cannot call back into this Python. Tracing cannot tell
    what will become of it, so it looks when it runs for a variable that only this process has.
    """
    with tf.init_scope(), tf.device("CPU:0"):
        tf.raw_ops.AssignVariableOp(resource=_marker(), value=True)
    with tf.device("CPU:0"):
        return tf.raw_ops.VarIsInitializedOp(resource=_marker())


def _marker() -> tf.Tensor:
    return tf.raw_ops.VarHandleOp(dtype=tf.bool, shape=[], shared_name=_THIS_PROCESS)


def tree_search(queries: tf.Tensor, references: tf.Tensor) -> tf.Tensor:
    """The `[B, N]` int32 index of each of `queries[B, N, D]`'s nearest finite `references[B, M, D]`."""
    indices = tf.numpy_function(_search, [queries, references], tf.int32, stateful=False)
    return tf.ensure_shape(indices, queries.shape[:2])


def _search(queries: np.ndarray, references: np.ndarray) -> np.ndarray:
    indices = np.zeros(queries.shape[:2], np.int32)
    for found, own, other in zip(indices, queries, references, strict=True):
        if np.isfinite(own).all() and np.isfinite(other).all():
            found[:] = nearest_one(other, own)[1]
            continue
        asking, finite = (np.flatnonzero(np.isfinite(points).all(1)) for points in (own, other))
        if len(asking) and len(finite):
            found[asking] = finite[nearest_one(other[finite], own[asking])[1]]
    return indices
