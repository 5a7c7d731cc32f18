"""Spreading points evenly, by springs that only push."""

import tensorflow as tf

from tfpcd.ops.tracing import traced
from tfpcd.surface.vectors import as_float

SPRINGS = 10
# A spring's rest length, in square roots of the area a point. A hexagonal lattice has 1.07.
_REST = 1.16
# The share of its squeeze by which a spring moves a point in one step.
_RATE = 0.4
# The share of its last step that a point carries into the next, so that fewer steps are needed.
_MOMENTUM = 0.5
# On a line or a thin rod, neighbours are much nearer than the area suggests. So the spacing is at most this
# many times the distance to a near neighbour.
_CROWDED = 1.5
# The rank of that neighbour.
_CROWDED_RANK = 5


@traced
def push_apart(
    free: tf.Tensor,
    pins: tf.Tensor,
    near: tf.Tensor,
    spacing: tf.Tensor,
    normals: tf.Tensor,
    steps: tf.Tensor,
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
    near = tf.reshape(tf.transpose(near), [-1])
    normals = tf.transpose(normals)

    def to_neighbours(rows: tf.Tensor, of_pins: tf.Tensor) -> tf.Tensor:
        """From `[M, 3]` values, the `[3, SPRINGS, M]` differences to those of each point's neighbours."""
        differences = tf.gather(tf.concat([rows, of_pins], 0), near) - tf.concat([rows] * SPRINGS, 0)
        return tf.reshape(tf.transpose(as_float(differences)), [3, SPRINGS, -1])

    def pushed(apart: tf.Tensor) -> tf.Tensor:
        squeeze = tf.nn.relu(rest * tf.math.rsqrt(tf.reduce_sum(apart * apart, 0) + 1e-36) - 1)
        push = -_RATE * tf.reduce_sum(squeeze * apart, 1)
        return push - tf.reduce_sum(push * normals, 0) * normals

    def step(moved: tf.Tensor, velocity: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        change = to_neighbours(tf.transpose(moved), tf.zeros_like(pins, tf.float32))
        velocity = _MOMENTUM * velocity + pushed(at_start + change)
        return moved + velocity, velocity

    at_start = to_neighbours(free, pins)
    rest = _REST * tf.minimum(spacing, _CROWDED * tf.norm(at_start[:, _CROWDED_RANK], axis=0))
    first = pushed(at_start)
    shapes = (tf.TensorShape([3, None]),) * 2
    moved, _ = tf.while_loop(lambda *_: True, step, (first, first), shapes, maximum_iterations=steps - 1)
    return free + tf.cast(tf.transpose(moved), tf.float64)
