"""The principal axes of many 3 x 3 covariances, in closed form.

`tf.linalg.eigh` takes one matrix at a time on a GPU. This follows Eberly, "A robust eigensolver for 3 x 3
symmetric matrices": the eigenvalue that stands apart has a well-defined vector, and the other two vectors
come from one rotation in the plane across it.
"""

import tensorflow as tf

from tfpcd.ops.tracing import traced

# Added to the diagonal, so that a matrix of zeros or of three equal eigenvalues has axes too.
_TIE_BREAK = (3e-6, 2e-6, 1e-6)


@traced
def principal_axes(covariances: tf.Tensor) -> tf.Tensor:
    """`[N, 3, 3]` orthonormal columns, from the direction of most spread to that of least."""
    entries = tf.transpose(tf.reshape(covariances, [-1, 9]))
    entries = tf.math.divide_no_nan(entries, _trace(entries))
    xx, xy, xz, _, yy, yz, _, _, zz = tf.unstack(entries)
    mean = (_trace(entries) + sum(_TIE_BREAK)) / 3
    xx, yy, zz = (entry + extra - mean for entry, extra in zip((xx, yy, zz), _TIE_BREAK, strict=True))
    size = tf.sqrt((xx * xx + yy * yy + zz * zz) / 6 + (xy * xy + xz * xz + yz * yz) / 3) + 1e-12
    # `rows[i]` is the `[3, N]` row i of all matrices. Their eigenvalues now sum to 0 and lie within 2.
    rows = tf.reshape(tf.stack([xx, xy, xz, xy, yy, yz, xz, yz, zz]) / size, [3, 3, -1])

    determinant = _dot(rows[0], _cross(rows[1], rows[2]))
    largest_apart = determinant > 0
    value = 2 * tf.cos(tf.acos(tf.minimum(tf.abs(determinant) / 2, 1)) / 3)
    apart = _null_vector(rows - tf.eye(3)[..., None] * tf.where(largest_apart, value, -value))

    helper = tf.where(tf.abs(apart[0]) < 0.7, [[1.0], [0], [0]], [[0], [1.0], [0]])
    u = tf.math.l2_normalize(_cross(apart, helper), 0)
    v = _cross(apart, u)
    turned_u, turned_v = tf.reduce_sum(rows * u, 1), tf.reduce_sum(rows * v, 1)
    angle = tf.atan2(2 * _dot(u, turned_v), _dot(u, turned_u) - _dot(v, turned_v)) / 2
    larger = tf.cos(angle) * u + tf.sin(angle) * v
    smaller = _cross(apart, larger)
    columns = tf.where(largest_apart, tf.stack([apart, larger, smaller]), tf.stack([larger, smaller, apart]))
    return tf.transpose(columns)


def _trace(entries: tf.Tensor) -> tf.Tensor:
    """Of `[9, N]` entries. Unlike `xx + yy + zz`, an optimised graph sums this in one fixed order."""
    return tf.reduce_sum(entries[::4], 0)


def _null_vector(rows: tf.Tensor) -> tf.Tensor:
    """The `[3, N]` unit vector across all rows of matrices of rank 2: their longest cross product."""
    best, *others = (_cross(rows[i], rows[j]) for i, j in ((0, 1), (0, 2), (1, 2)))
    for other in others:
        best = tf.where(_dot(other, other) > _dot(best, best), other, best)
    return tf.math.l2_normalize(best, 0)


def _dot(a: tf.Tensor, b: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(a * b, 0)


def _cross(a: tf.Tensor, b: tf.Tensor) -> tf.Tensor:
    (ax, ay, az), (bx, by, bz) = tf.unstack(a), tf.unstack(b)
    return tf.stack([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx])
