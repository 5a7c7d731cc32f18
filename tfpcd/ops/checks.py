"""Checks on tensors."""

from typing import Any

import tensorflow as tf


def require(condition: tf.Tensor, *message: Any) -> tf.Operation | None:
    """Raises `InvalidArgumentError` with `message` when the graph runs, unless all of `condition` holds."""
    return tf.debugging.Assert(tf.reduce_all(condition), list(message))
