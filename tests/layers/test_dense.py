import keras
import numpy as np
import pytest
import tensorflow as tf

from tfpcd.layers import DenseBlock


@pytest.mark.parametrize("offset", [0, 100])
def test_matches_the_plain_keras_layers(offset):
    rng = np.random.default_rng(0)
    inputs, weights = tf.constant(rng.normal(offset, 1, (3, 50, 5)), tf.float32), rng.normal(size=(3, 50, 7))
    block = DenseBlock(7)
    block.build(inputs.shape)
    for variable in block.trainable_weights:
        variable.assign(rng.normal(size=variable.shape))
    dense = keras.layers.Dense(7, dtype="float64")
    norm = keras.layers.BatchNormalization(momentum=0.9, epsilon=1e-5, dtype="float64")
    plain = keras.Sequential(
        [
            keras.Input((50, 5), dtype="float64"),
            dense,
            norm,
            keras.layers.PReLU(shared_axes=[1], dtype="float64"),
        ]
    )
    ours = [block.kernel, block.bias, block.gamma, block.beta, block.slope]
    for theirs, variable in zip(plain.trainable_weights, ours, strict=True):
        theirs.assign(np.reshape(variable.numpy(), theirs.shape))

    def run(layer, variables):
        with tf.GradientTape() as tape:
            tape.watch(inputs)
            output = layer(inputs, training=True)
            loss = tf.reduce_sum(output * weights)
        return [output, *tape.gradient(loss, [inputs, *variables]), layer(inputs, training=False)]

    for got, wanted in zip(run(block, ours), run(plain, plain.trainable_weights), strict=True):
        tolerance = (1e-4 + 1e-4 * offset) * max(np.abs(wanted).max(), 1)
        np.testing.assert_allclose(np.ravel(got), np.ravel(wanted), atol=tolerance)


def test_shared_inputs_act_as_if_concatenated():
    shared, inputs = tf.random.normal([3, 4]), tf.random.normal([3, 10, 2])
    block = DenseBlock(5)
    expected = block(tf.concat([tf.repeat(shared[:, None], 10, 1), inputs], -1))
    np.testing.assert_allclose(block(inputs, shared=shared), expected, atol=1e-5)


def test_a_shared_pair_acts_as_mean_and_deviation():
    mean, deviation, inputs = tf.random.normal([3, 2]), tf.random.normal([3, 2]), tf.random.normal([3, 10, 2])
    block = DenseBlock(5)
    expected = block(mean[:, None] + deviation[:, None] * inputs)
    np.testing.assert_allclose(block(inputs, shared=(mean, deviation)), expected, atol=1e-5)
