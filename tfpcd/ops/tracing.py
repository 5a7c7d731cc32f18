"""Tracing a function once, for clouds of any size."""

import functools
import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

import tensorflow as tf

Function = TypeVar("Function", bound=Callable[..., Any])
# Threads that need the same graph wait for one of them to trace it.
_TRACING = threading.RLock()
_NO_OPTIMISER = tf.compat.v1.ConfigProto(
    graph_options={"rewrite_options": {"disable_meta_optimizer": True}}
).SerializeToString()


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
        return _run_as_traced(graph, arguments) if tf.executing_eagerly() else graph(*arguments)

    return cast(Function, call)


def _run_as_traced(graph: tf.types.experimental.ConcreteFunction, arguments: tuple[Any, ...]) -> Any:
    """Runs a graph without TensorFlow's graph optimiser.

    On these graphs it takes seconds and gains nothing. It also joins additions into one op that starts from
    whichever term no other op still needs, so that the rounding depends on the timing of threads.
    """
    tensors = [value for value in tf.nest.flatten(arguments, expand_composites=True) if tf.is_tensor(value)]
    outputs = tf.raw_ops.StatefulPartitionedCall(
        args=[*tensors, *graph.captured_inputs],
        Tout=[output.dtype for output in graph.outputs],
        f=graph,
        config_proto=_NO_OPTIMISER,
    )
    return tf.nest.pack_sequence_as(graph.structured_outputs, outputs, expand_composites=True)
