"""Spreading points evenly, by springs that only push."""

from typing import Any

import tensorflow as tf

from tfpcd.surface.vectors import offsets_to

SPRINGS = 8
# A spring's rest length, in square roots of the area a point. A hexagonal lattice has 1.07.
_REST, _RATE = 1.22, 0.4
# On a line or a thin rod, neighbours are much nearer than the area suggests. So the spacing is taken as at
# most this many times the distance to the neighbour of this rank.
_CROWDED, _CROWDED_RANK = 1.5, 5


def push_apart(
    free: tf.Tensor, pins: tf.Tensor, near: tf.Tensor, spacing: tf.Tensor, normals: tf.Tensor, steps: int
) -> tf.Tensor:
    """Moves `[M, 3]` free points away from each other and from `[P, 3]` pins.

    Args:
        free: float64.
        pins: float64, which stay.
        near: `[M, SPRINGS]` neighbours of each free point, as rows of the free points and then the pins.
        spacing: `[M]`, the square root of the area that each should get.
        normals: `[M, 3]`. Points slide across these, since pushed along them they would leave the surface.
        steps: How many times.
    """
    # Coordinates come first, so that the arithmetic runs along long rows.
    offsets = tf.transpose(offsets_to(tf.concat([free, pins], 0), near, free), [2, 1, 0])
    near, padding = tf.transpose(near), [[0, tf.shape(pins)[0]]]
    rest = _REST * tf.minimum(spacing, _CROWDED * tf.norm(offsets[:, _CROWDED_RANK], axis=0))
    offsets, normals = tf.unstack(offsets), tf.unstack(normals, axis=1)

    def step(*moved: tf.Tensor) -> Any:
        apart = [
            offset + tf.gather(tf.pad(by, padding), near) - by
            for offset, by in zip(offsets, moved, strict=True)
        ]
        inverse = tf.math.rsqrt(tf.add_n([tf.square(axis) for axis in apart]) + 1e-36)
        squeeze = tf.nn.relu(rest * inverse - 1)
        push = [-_RATE * tf.reduce_sum(squeeze * axis, 0) for axis in apart]
        lift = tf.add_n([along * normal for along, normal in zip(push, normals, strict=True)])
        return [by + along - lift * normal for by, along, normal in zip(moved, push, normals, strict=True)]

    start = [tf.zeros_like(rest)] * 3
    moved = tf.while_loop(
        lambda *_: True, step, start, [tf.TensorShape([None])] * 3, maximum_iterations=steps
    )
    return free + tf.cast(tf.stack(moved, 1), tf.float64)
