"""Every layer through build, `fit`, save and reload, in a user's own model."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from tfpcd import layers
from tfpcd.losses import ChamferLoss
from tfpcd.models import AutoEncoder

PAIRS = {
    "mlp": lambda: (layers.PointNetEncoder([8], 8), layers.MLPDecoder([8], num_points=24)),
    "append": lambda: (layers.PointNetEncoder([8], 8, "relu"), layers.NoiseAppend([8], 3, num_points=24)),
    "add": lambda: (layers.PointNetEncoder([8], 8), layers.NoiseAdd([8], num_points=24)),
    "learn": lambda: (layers.PointNetEncoder([8], 8), layers.NoiseLearn([8], [4], num_points=24)),
    "anchor": lambda: (layers.AnchorEncoder([8, 8], 20, 4), layers.AnchorDecoder([8, 8], 4, num_points=24)),
}
# Two channels follow the coordinates.
CLOUDS = (np.random.default_rng(0).normal(size=(8, 30, 5)) * [0.5, 0.1, 0.1, 1, 1] + 0.2).astype(np.float32)


@pytest.mark.parametrize("name", PAIRS)
def test_fits_saves_and_reloads(name, tmp_path):
    keras.utils.set_random_seed(0)
    encoder, decoder = PAIRS[name]()
    inputs = keras.Input((None, 5))
    model = keras.Model(inputs, decoder(encoder(inputs), seed=3))
    assert model.output_shape == (None, 24, 3)
    model.compile(keras.optimizers.Adam(0.0003 if name == "anchor" else 0.01), ChamferLoss())
    losses = model.fit(CLOUDS, CLOUDS, batch_size=8, epochs=15, verbose=0).history["loss"]
    assert losses[-1] < 0.9 * losses[0]
    model.save(tmp_path / "model.keras")
    loaded = keras.models.load_model(tmp_path / "model.keras")
    np.testing.assert_array_equal(loaded(CLOUDS), model(CLOUDS))
    assert isinstance(loaded.loss, ChamferLoss)


def test_the_whole_autoencoder_fits_under_mixed_precision_and_reloads(tmp_path):
    keras.utils.set_random_seed(0)
    keras.config.set_dtype_policy("mixed_float16")
    try:
        model = AutoEncoder(*PAIRS["learn"]())
        model.compile(keras.optimizers.Adam(0.01), ChamferLoss())
        losses = model.fit(CLOUDS, CLOUDS, batch_size=8, epochs=25, verbose=0).history["loss"]
        model.save(tmp_path / "model.keras")
        loaded = keras.models.load_model(tmp_path / "model.keras")
    finally:
        keras.config.set_dtype_policy("float32")
    assert losses[-1] < 0.8 * losses[0]
    np.testing.assert_array_equal(loaded(CLOUDS, seed=1), model(CLOUDS, seed=1))


@pytest.mark.parametrize("name", ["learn", "anchor"])
def test_the_latent_ignores_order_and_sees_extra_channels(name):
    keras.utils.set_random_seed(0)
    encoder = PAIRS[name]()[0]
    np.testing.assert_allclose(encoder(CLOUDS[:, ::-1]), encoder(CLOUDS), atol=1e-5)
    assert not np.allclose(encoder(CLOUDS * [1, 1, 1, 0, 0]), encoder(CLOUDS))


@pytest.mark.parametrize("name", ["append", "add", "learn", "anchor"])
def test_a_seed_gives_the_same_points_in_any_batch_count_or_chunk(name):
    model = AutoEncoder(*PAIRS[name]())
    latent = model.encoder(CLOUDS)
    many = model.decoder(latent, num_points=9001, seed=np.arange(8))
    model.build(CLOUDS.shape)
    np.testing.assert_allclose(model.decoder(latent[5:6], num_points=7, seed=5), many[5:6, :7], atol=1e-5)
    for count in (7, 9001):
        np.testing.assert_allclose(model.decode(latent, count, tf.range(8)), many[:, :count], atol=1e-5)
    assert not np.allclose(model.decoder(latent), model.decoder(latent))


def test_the_encoders_gradient_is_the_same_under_xla():
    keras.utils.set_random_seed(0)
    encoder = layers.PointNetEncoder([8], 8)
    encoder.build(CLOUDS.shape)

    def gradient(points):
        with tf.GradientTape() as tape:
            tape.watch(points)
            latent = encoder(points, training=True)
        return tape.gradient(latent, points)

    points = tf.constant(CLOUDS)
    np.testing.assert_allclose(tf.function(gradient, jit_compile=True)(points), gradient(points), atol=1e-3)
