"""Running a function over a long range in pieces, so that its temporaries stay small."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf


def map_chunks(function: Callable[[tf.Tensor, tf.Tensor], Any], total: tf.Tensor, size: Any) -> Any:
    """Calls `function(start, stop)` on consecutive pieces of `range(total)`, and joins the results.

    Args:
        function: Returns a tensor, or a nest of them, to be joined along the first axis.
        total: The length of the range. An empty range makes one call.
        size: The length of a piece.
    """
    total, size = tf.convert_to_tensor(total, tf.int32), tf.convert_to_tensor(size, tf.int32)
    count = tf.maximum((total + size - 1) // size, 1)

    def piece(index: tf.Tensor) -> Any:
        return function(index * size, tf.minimum((index + 1) * size, total))

    traced = tf.function(piece, autograph=False).get_concrete_function(tf.TensorSpec([], tf.int32))
    outputs = tf.nest.flatten(traced.structured_outputs)
    arrays = [
        tf.TensorArray(output.dtype, count, infer_shape=False, element_shape=[None, *output.shape[1:]])
        for output in outputs
    ]

    def body(index: tf.Tensor, arrays: list[tf.TensorArray]) -> Any:
        results = tf.nest.flatten(traced(index))
        return index + 1, [array.write(index, result) for array, result in zip(arrays, results, strict=True)]

    _, arrays = tf.while_loop(lambda index, _: index < count, body, (0, arrays), parallel_iterations=4)
    return tf.nest.pack_sequence_as(traced.structured_outputs, [array.concat() for array in arrays])
