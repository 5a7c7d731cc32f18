"""Batch norm and PReLU for training, as a few passes over memory.

Written as separate ops, these cost more than the matrix products around them. Matrix products stay
outside XLA, whose CPU backend is slow at the transposed ones.

Shapes: R rows, C channels.
"""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tfpcd.ops.xla import kernel

EPSILON = 1e-5
_SLABS = 8


def _float(values: tf.Tensor) -> tf.Tensor:
    return tf.cast(values, tf.float32)


def _two_sums(terms: Callable[..., Any], *arrays: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The column sums of both of `terms(*arrays)`.

    On a CPU, XLA reads the arrays once for each result. Two results packed as one complex number, and added
    over a few slabs of rows first, take a single pass.
    """
    length = tf.shape(arrays[0])[0] // _SLABS
    channels = arrays[0].shape[1]
    slabs = [tf.unstack(tf.reshape(a[: length * _SLABS], [_SLABS, length, channels])) for a in arrays]
    packed = tf.add_n([tf.complex(*terms(*map(_float, slab))) for slab in zip(*slabs, strict=True)])
    rest = tf.complex(*terms(*(_float(array[length * _SLABS :]) for array in arrays)))
    total = tf.reduce_sum(packed, 0) + tf.reduce_sum(rest, 0)
    return tf.math.real(total), tf.math.imag(total)


@kernel
def _sums(rows: tf.Tensor, origin: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    return _two_sums(lambda values: (values - origin, tf.square(values - origin)), rows)


@kernel
def _activate(rows: tf.Tensor, scale: tf.Tensor, shift: tf.Tensor, slope: tf.Tensor) -> tf.Tensor:
    normed = _float(rows) * scale + shift
    return tf.cast(tf.where(normed > 0, normed, normed * slope), rows.dtype)


@kernel
def _gradient_sums(upstream: tf.Tensor, rows: tf.Tensor, vectors: tuple[tf.Tensor, ...]) -> Any:
    mean, scale, shift, slope = vectors

    def terms(upstream: tf.Tensor, values: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        gradient = tf.where(values * scale + shift > 0, upstream, upstream * slope)
        return gradient, gradient * (values - mean)

    d_slope = tf.reduce_sum(_float(upstream) * tf.minimum(_float(rows) * scale + shift, 0.0), 0)
    return *_two_sums(terms, upstream, rows), d_slope


@kernel
def _gradient(upstream: tf.Tensor, rows: tf.Tensor, vectors: tuple[tf.Tensor, ...]) -> tf.Tensor:
    mean, scale, shift, slope, level, tilt = vectors
    values = _float(rows)
    gradient = _float(upstream) * tf.where(values * scale + shift > 0, scale, scale * slope)
    return tf.cast(gradient - level - (values - mean) * tilt, rows.dtype)


def _over_replicas(values: list[tf.Tensor]) -> list[tf.Tensor]:
    context = tf.distribute.get_replica_context()
    if context is None or context.num_replicas_in_sync == 1:
        return values
    return tf.unstack(context.all_reduce("SUM", tf.stack(values)))


def _moments(rows: tf.Tensor) -> list[tf.Tensor]:
    """The count, mean and variance over all replicas, some of which may have no rows."""
    origin = tf.reduce_sum(_float(rows[:1]), 0)  # Summing about a row keeps the variance's digits.
    origin64, first, second = (tf.cast(value, tf.float64) for value in (origin, *_sums(rows, origin)))
    count = tf.cast(tf.shape(rows)[0], tf.float64) * tf.ones_like(first)
    count, first, second = _over_replicas(
        [count, first + count * origin64, second + origin64 * (2 * first + count * origin64)]
    )
    mean = first / count
    return [_float(value) for value in (count, mean, tf.maximum(second / count - mean * mean, 0))]


def batch_norm_prelu(
    rows: tf.Tensor, gamma: tf.Tensor, beta: tf.Tensor, slope: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Normalises `[R, C]` by the statistics of the global batch, and activates it.

    Returns:
        The `[R, C]` result, and the `[C]` mean and variance, which carry no gradient.
    """
    count, mean, variance = _moments(tf.stop_gradient(rows))
    inverse = tf.math.rsqrt(variance + EPSILON)

    @tf.custom_gradient
    def apply(rows: tf.Tensor, gamma: tf.Tensor, beta: tf.Tensor, slope: tf.Tensor) -> Any:
        scale = gamma * inverse
        shift = beta - mean * scale

        def backward(upstream: tf.Tensor) -> Any:
            vectors = (mean, scale, shift, slope)
            d_beta, moment, d_slope = _gradient_sums(upstream, rows, vectors)
            level, tilt = (scale * total / count for total in _over_replicas([d_beta, moment]))
            d_rows = _gradient(upstream, rows, (*vectors, level, tilt * inverse * inverse))
            return d_rows, moment * inverse, d_beta, d_slope

        return _activate(rows, scale, shift, slope), backward

    return apply(rows, gamma, beta, slope), mean, variance
