"""Compiling small kernels with XLA."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compiles `function` with XLA. Nothing that is exported may call it: TF Serving has no XLA."""
    return tf.function(function, jit_compile=True, autograph=False)


def compiling() -> bool:
    """Whether the code being traced is itself inside an XLA function."""
    return tf.__internal__.get_enclosing_xla_context() is not None
