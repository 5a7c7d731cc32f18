import numpy as np
import tensorflow as tf
from scipy import stats

from tfpcd.ops import noise

SEEDS = tf.constant([0, 1, -1])


def test_normal_noise_is_standard_and_independent():
    values = noise.normal(SEEDS, tf.range(20_000), 4).numpy()
    assert stats.kstest(values.ravel(), "norm").pvalue > 0.01
    columns = np.concatenate([*values[:, 1:], *values[:, :-1]], 1)
    assert np.abs(np.corrcoef(columns.T) - np.eye(24)).max() < 0.03


def test_noise_depends_on_neither_batch_nor_chunk_nor_xla():
    whole = noise.normal(SEEDS, tf.range(100), 8)
    np.testing.assert_array_equal(noise.normal(SEEDS[1:2], tf.range(40, 60), 8), whole[1:2, 40:60])
    np.testing.assert_allclose(
        tf.function(noise.normal, jit_compile=True)(SEEDS, tf.range(100), 8), whole, atol=1e-5
    )


def test_the_even_square_is_more_even_than_chance():
    points = (
        noise.even_square(SEEDS[:1], tf.constant([3]), tf.range(1000)[:, None, None]).numpy().reshape(-1, 2)
    )
    counts = np.histogram2d(*points.T, 5, [[0, 1], [0, 1]])[0]
    assert np.abs(counts - 40).max() <= 5
