"""Tracing a function once, for clouds of any size."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import tensorflow as tf

Function = TypeVar("Function", bound=Callable[..., Any])


def traced(function: Function) -> Function:
    """`tf.function`, with the first dimension of every tensor left open.

    Eager code then pays for the graphs of the stages that it reaches, and an exported graph holds each once.
    """
    graphs = tf.function(function, autograph=False)

    def open_ended(value: Any) -> Any:
        if not tf.is_tensor(value):
            return value
        return tf.TensorSpec([None, *value.shape[1:]] if value.shape.rank else [], value.dtype)

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        return graphs.get_concrete_function(*tf.nest.map_structure(open_ended, arguments))(*arguments)

    return cast(Function, call)
