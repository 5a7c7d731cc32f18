"""The Earth Mover's distance, by Sinkhorn's iterations.

Entropy blurs the transport plan, so that scaling its rows and columns in turn finds it (Cuturi 2013). The
blur starts wide and shrinks, and the scalings are folded into the potentials at each stage so that nothing
overflows (Schmitzer 2019, "Stabilized sparse scaling algorithms for entropy regularized transport problems").

Shapes: N and M points, D coordinates, and any leading batch dimensions.
"""

from typing import Any

import tensorflow as tf

from tfpcd.losses.pairs import Padded, over_pairs

_STAGES = 12
# The blur halves at each stage, down to this share of the mean distance that the plan moves a point.
_FINEST_BLUR = 0.03
# Overshooting each scaling converges much sooner (Thibault et al. 2017, "Overrelaxed Sinkhorn-Knopp").
_OVERSHOOT = 1.8
_TINY = 1e-30


def earth_movers_distance(
    a: Any, b: Any, *, a_lengths: Any = None, b_lengths: Any = None, iterations: int = 300
) -> tf.Tensor:
    """The least mean distance, unsquared, over which the points of `a` can be carried to those of `b`.

    Each cloud has a mass of 1, shared evenly by its points, so the sizes may differ. The result is
    approximate. Time grows with `N * M`, and so does memory, but for only a few pairs at a time.

    Args:
        a: `[..., N, D]`. It and the next three are as in `chamfer_distance`, and so are the errors.
        b: `[..., M, D]`.
        a_lengths: `[...]` integers.
        b_lengths: `[...]` integers.
        iterations: More take longer, and come closer to the exact value.

    Returns:
        `[...]`. Its gradient is that of the cost under the plan that was found.
    """
    if iterations < _STAGES:
        raise ValueError(f"iterations must be at least {_STAGES}, not {iterations}.")
    return over_pairs(_earth_movers, a, b, a_lengths, b_lengths, steps=iterations // _STAGES)


def _earth_movers(first: Padded, second: Padded, steps: int) -> tf.Tensor:
    a, b = tf.stop_gradient(first.points), tf.stop_gradient(second.points)
    a_masses, b_masses = first.shares(tf.ones_like(a[..., 0])), second.shares(tf.ones_like(b[..., 0]))
    cost, a_slopes, b_slopes = tf.map_fn(
        lambda pair: _cost_and_slopes(**pair, steps=steps),
        {"a": a, "b": b, "a_masses": a_masses, "b_masses": b_masses},
        fn_output_signature=(a.dtype,) * 3,
        parallel_iterations=4,
    )
    # These terms are 0, with the slopes as their gradient. So the backward pass needs no N by M matrix.
    for cloud, fixed, slopes in ((first, a, a_slopes), (second, b, b_slopes)):
        cost += tf.reduce_sum((cloud.points - fixed) * slopes, [1, 2])
    return cost


def _cost_and_slopes(
    a: tf.Tensor, b: tf.Tensor, a_masses: tf.Tensor, b_masses: tf.Tensor, steps: int
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """For one pair, the cost of the plan, and its `[N, D]` and `[M, D]` gradients."""
    offsets = [a[:, axis, None] - b[:, axis] for axis in range(a.shape[-1])]
    distances = tf.sqrt(tf.add_n([tf.square(offset) for offset in offsets]))
    plan = _plan(distances, a_masses, b_masses, steps)
    pulls = [tf.math.divide_no_nan(plan, distances) * offset for offset in offsets]
    a_slopes = tf.stack([tf.reduce_sum(pull, 1) for pull in pulls], 1)
    b_slopes = -tf.stack([tf.reduce_sum(pull, 0) for pull in pulls], 1)
    return tf.reduce_sum(plan * distances), a_slopes, b_slopes


def _plan(distances: tf.Tensor, a_masses: tf.Tensor, b_masses: tf.Tensor, steps: int) -> tf.Tensor:
    """The `[N, M]` mass that goes from each point to each."""
    counts = (a_masses[:, None] > 0) & (b_masses > 0)
    widest = tf.maximum(tf.reduce_max(tf.where(counts, distances, 0)), _TINY)
    costs = distances / widest

    def sharpen(
        exponents: tf.Tensor, blur: tf.Tensor, _: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        kernel = tf.exp(exponents) * a_masses[:, None] * b_masses
        rows, columns = _scalings(kernel, a_masses, b_masses, steps)
        plan = kernel * tf.exp(rows)[:, None] * tf.exp(columns)
        next_blur = tf.maximum(blur / 2, tf.minimum(blur, _FINEST_BLUR * tf.reduce_sum(plan * costs)))
        return (exponents + rows[:, None] + columns) * (blur / next_blur), next_blur, plan

    blur = tf.constant(0.1, costs.dtype)
    start = tf.where(counts, -costs / blur, float("-inf")), blur, tf.zeros_like(costs)
    return tf.while_loop(lambda *_: True, sharpen, start, maximum_iterations=_STAGES)[2]


def _scalings(
    kernel: tf.Tensor, a_masses: tf.Tensor, b_masses: tf.Tensor, steps: int
) -> tuple[tf.Tensor, tf.Tensor]:
    """The logarithms of the factors for the kernel's rows and columns that give them these sums."""

    def exact(other: tf.Tensor, masses: tf.Tensor, for_columns: bool) -> tf.Tensor:
        sums = tf.linalg.matvec(kernel, tf.exp(other), transpose_a=for_columns)
        return tf.math.log(masses + _TINY) - tf.math.log(sums + _TINY)

    def step(rows: tf.Tensor, columns: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        rows += _OVERSHOOT * (exact(columns, a_masses, for_columns=False) - rows)
        return rows, columns + _OVERSHOOT * (exact(rows, b_masses, for_columns=True) - columns)

    start = tf.zeros_like(a_masses), exact(tf.zeros_like(a_masses), b_masses, for_columns=True)
    _, columns = tf.while_loop(lambda *_: True, step, start, maximum_iterations=steps - 1)
    return exact(columns, a_masses, for_columns=False), columns
