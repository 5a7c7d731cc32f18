"""Padding changes nothing."""

import numpy as np
import pytest
import tensorflow as tf

from tfpcd import layers
from tfpcd.losses import ChamferLoss, chamfer_distance
from tfpcd.models import AutoEncoder

LENGTHS = [20, 7, 13]
CLOUDS = [np.random.default_rng(n).uniform(-0.5, 0.5, (n, 3)).astype("float32") for n in LENGTHS]
RAGGED = tf.RaggedTensor.from_row_lengths(np.concatenate(CLOUDS), LENGTHS)
ENCODERS = {
    "pointnet": lambda: layers.PointNetEncoder([8], 8),
    "anchor": lambda: layers.AnchorEncoder([8, 8], 8, anchors=2),
    "completion": lambda: layers.CompletionEncoder([8, 8], 8, anchors=2),
}


def padded_to(size):
    return RAGGED.to_tensor(np.nan, [None, size, 3])


@pytest.mark.parametrize("kind", ENCODERS)
def test_each_cloud_gets_the_points_that_it_would_get_alone(kind):
    model = AutoEncoder(ENCODERS[kind](), layers.NoiseAppend([8], num_points=5))
    alone = np.concatenate([model(cloud[None], seed=1) for cloud in CLOUDS])
    np.testing.assert_allclose(model(padded_to(25), lengths=LENGTHS, seed=1), alone, atol=1e-5)
    np.testing.assert_allclose(model(RAGGED, seed=1), alone, atol=1e-5)


@pytest.mark.parametrize("kind", ["pointnet", "completion"])
def test_padding_reaches_neither_batch_norm_nor_a_gradient(kind):
    encoder, results = ENCODERS[kind](), []
    for size in (20, 60):
        with tf.GradientTape() as tape:
            latent = encoder(padded_to(size), lengths=LENGTHS, training=True)
            total = tf.reduce_sum(latent**2)
        results.append([latent, *tape.gradient(total, encoder.trainable_weights)])
    for short, long in zip(*results, strict=True):
        np.testing.assert_allclose(short, long, atol=1e-4, rtol=1e-3, equal_nan=False)


def test_a_keras_loss_takes_ragged_targets():
    output = np.random.default_rng(0).random((3, 6, 3), np.float32)
    alone = [chamfer_distance(cloud, points) for cloud, points in zip(CLOUDS, output, strict=True)]
    assert float(ChamferLoss()(RAGGED, output)) == pytest.approx(np.mean(alone), rel=1e-5)


def test_an_impossible_length_is_named():
    with pytest.raises(tf.errors.InvalidArgumentError, match="lengths must lie between"):
        ENCODERS["pointnet"]()(padded_to(20), lengths=[20, 0, 21])
