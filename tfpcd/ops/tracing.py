"""Tracing a function once, for clouds of any size."""

import functools
import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

import tensorflow as tf

Function = TypeVar("Function", bound=Callable[..., Any])
# Threads that need the same graph wait for one of them to trace it.
_TRACING = threading.RLock()


def traced(function: Function) -> Function:
    """`tf.function`, with the first dimension of every tensor left open.

    Eager code then pays for the graphs of the stages that it reaches, and an exported graph holds each once.
    """
    graphs = tf.function(function, autograph=False)

    def open_ended(value: Any) -> Any:
        if isinstance(value, tf.RaggedTensor):
            return tf.RaggedTensorSpec([None, None], value.dtype, 1, value.row_splits.dtype)
        if not tf.is_tensor(value):
            return value
        return tf.TensorSpec([None, *value.shape[1:]] if value.shape.rank else [], value.dtype)

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        with _TRACING:
            graph = graphs.get_concrete_function(*tf.nest.map_structure(open_ended, arguments))
        return graph(*arguments)

    return cast(Function, call)
