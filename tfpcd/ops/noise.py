"""Noise as a pure function of a seed and a point's index.

It is integer hashing rather than `tf.random.stateless_*`, whose numbers change under XLA. So a point's
noise is the same in training and serving, in any batch, and however the output is cut into chunks. It uses
only ops that ONNX and LiteRT have too.

Shapes: B clouds, M points, C channels.
"""

from typing import Any

import numpy as np
import tensorflow as tf
from scipy.special import ndtri

from tfpcd.errors import UserError

# 2**32 times the inverse powers of the plastic number: the steps of the R2 low-discrepancy sequence.
_R2 = (3242174889, 2447445414)
_QUANTILES = ndtri((np.arange(2**16) + 0.5) / 2**16).astype(np.float32)


def _mix(bits: tf.Tensor) -> tf.Tensor:
    """MurmurHash3's finaliser, a bijection of uint32."""
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35)):
        bits = (bits ^ tf.bitwise.right_shift(bits, shift)) * tf.constant(factor, tf.uint32)
    return bits ^ tf.bitwise.right_shift(bits, 16)


def _keys(values: tf.Tensor, salt: int) -> tf.Tensor:
    return _mix(tf.cast(tf.cast(values, tf.int32), tf.uint32) + tf.constant(salt, tf.uint32))


def _bits(seed: tf.Tensor, indices: tf.Tensor, channels: int) -> tf.Tensor:
    rows = _mix(_keys(seed[:, None], 0x9E3779B9) + _keys(indices, 0x7F4A7C15))
    return _mix(tf.expand_dims(rows, -1) + _keys(tf.range(channels), 0x3C6EF372))


def _unit(bits: tf.Tensor) -> tf.Tensor:
    return (tf.cast(tf.cast(tf.bitwise.right_shift(bits, 9), tf.int32), tf.float32) + 0.5) * 2.0**-23


def uniform(seed: tf.Tensor, indices: tf.Tensor, channels: int) -> tf.Tensor:
    """`[B, M, C]` independent numbers in (0, 1), from `[B]` seeds and `[M]` indices."""
    return _unit(_bits(seed, indices, channels))


def normal(seed: tf.Tensor, indices: tf.Tensor, channels: int) -> tf.Tensor:
    """`[B, M, C]` independent standard normal numbers, from `[B]` seeds and `[M]` indices."""
    # Each half of a hash picks one of 65,536 quantiles, which is three times faster than computing it.
    bits = _bits(seed, indices, -(-channels // 2))
    low, high = (tf.cast(tf.bitwise.right_shift(part, 16), tf.int32) for part in (bits * 2**16, bits))
    halves = tf.stack([low, high], -1)
    picks = tf.reshape(halves, [tf.size(seed), tf.size(indices), channels + channels % 2])[..., :channels]
    return tf.gather(tf.constant(_QUANTILES), picks)


def even_square(seed: tf.Tensor, streams: tf.Tensor, ranks: tf.Tensor) -> tf.Tensor:
    """Points of the unit square. Each stream's first n ranks cover it evenly, whatever n is.

    Args:
        seed: `[B]`.
        streams: `[M]`. Each stream is shifted at random.
        ranks: Places in the stream, broadcast against `[B, M]`.

    Returns:
        `[..., 2]`, of that broadcast shape.
    """
    steps = tf.cast(ranks[..., None], tf.uint32) * tf.constant(_R2, tf.uint32)
    return _unit(_bits(seed, streams, 2) + steps)


def check_seeds(seed: Any, count: int) -> np.ndarray:
    """`count` int32 seeds, from one or from that many."""
    seeds = np.asarray(seed)
    if (
        seeds.dtype.kind not in "iu"
        or seeds.shape not in ((), (count,))
        or np.any(seeds != seeds.astype(np.int32))
    ):
        raise UserError(f"seed must be a 32-bit integer, or one for each shape, not {seed}.")
    return np.broadcast_to(seeds.astype(np.int32), count)
