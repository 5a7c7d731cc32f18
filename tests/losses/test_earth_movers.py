import keras
import numpy as np
import pytest
import tensorflow as tf
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from tfpcd import losses, metrics
from tfpcd.losses import earth_movers_distance


def exact(a, b):
    """Repeating each cloud's points until the sizes agree makes it a one-to-one matching."""
    size = np.lcm(len(a), len(b))
    return metrics.earth_movers(a.repeat(size // len(a), 0), b.repeat(size // len(b), 0))


def with_gradients(a, b, **options):
    a, b = tf.constant(a), tf.constant(b)
    with tf.GradientTape() as tape:
        tape.watch([a, b])
        value = earth_movers_distance(a, b, **options)
    return [tensor.numpy() for tensor in (value, *tape.gradient(value, [a, b]))]


def cloud(size, seed):
    return np.random.default_rng(seed).normal(size=(size, 3)).astype(np.float32)


@pytest.mark.parametrize(("n", "m"), [(1, 1), (1, 7), (200, 200), (60, 150)])
@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (0.1, 0), (1, 5)])
def test_it_is_near_the_exact_value(n, m, scale, shift):
    a, b = cloud(n, 0), scale * cloud(m, 1) + shift
    assert float(earth_movers_distance(a, b)) == pytest.approx(exact(a, b), rel=0.035)


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_the_unit_does_not_matter(unit):
    a, b = cloud(50, 0), cloud(50, 1)
    expected = unit * float(earth_movers_distance(a, b))
    assert float(earth_movers_distance(unit * a, unit * b)) == pytest.approx(expected, rel=1e-3)


def test_the_gradient_follows_the_best_matching():
    a = cloud(100, 0)
    b = np.random.default_rng(0).permutation(a + 0.03 * cloud(100, 1))
    partners = linear_sum_assignment(cdist(a, b))[1]
    offsets = a - b[partners]
    directions = offsets / np.linalg.norm(offsets, axis=1, keepdims=True)
    _, da, db = with_gradients(a, b)
    np.testing.assert_allclose(100 * da, directions, atol=0.02)
    np.testing.assert_allclose(100 * db[partners], -directions, atol=0.02)


@pytest.mark.parametrize("points", [cloud(100, 0), np.ones((5, 3), np.float32)])
def test_equal_clouds_are_no_distance_apart(points):
    for part in with_gradients(points, points):
        np.testing.assert_allclose(part, 0, atol=1e-6)


def test_padding_changes_nothing():
    a, b = cloud(80, 0) + 9, cloud(70, 1) + 9
    alone = with_gradients(a[:50], b[:30])
    a[50:], b[30:] = np.nan, 1e9
    value, da, db = with_gradients(a, b, a_lengths=50, b_lengths=30)
    for padded, expected in zip((value, da[:50], db[:30]), alone, strict=True):
        np.testing.assert_allclose(padded, expected, atol=2e-5)
    assert not da[50:].any() and not db[30:].any()


def test_a_bad_point_spoils_its_own_pair_only():
    a = np.stack([cloud(20, 0)] * 2)
    a[1, 3] = np.inf
    assert np.isnan(earth_movers_distance(a, cloud(20, 1))).tolist() == [False, True]


@pytest.mark.parametrize("loss", [losses.EarthMoversLoss(60), losses.DensityAwareChamferLoss(0.5)])
def test_the_keras_losses_keep_their_options_and_have_gradients_under_xla(loss):
    target, output = cloud(60, 0).reshape(2, 30, 3), tf.constant(cloud(40, 1).reshape(2, 20, 3))
    restored = keras.losses.deserialize(keras.losses.serialize(loss))

    @tf.function(jit_compile=True)
    def step(output):
        with tf.GradientTape() as tape:
            tape.watch(output)
            value = restored(target, output)
        return value, output - tape.gradient(value, output)

    value, stepped = step(output)
    assert float(value) == pytest.approx(float(loss(target, output)), rel=1e-4)
    assert loss(target, stepped) < value
