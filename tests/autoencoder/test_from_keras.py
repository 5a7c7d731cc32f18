"""Models that were trained with plain Keras."""

import keras
import numpy as np
import pytest
import tensorflow as tf

import tfpcd
from tfpcd import UserError, layers

POINTS = np.random.default_rng(0).normal(3, 2, (2, 30, 3)).astype("float32")


def parts():
    return layers.PointNetEncoder([8], 8), layers.MLPDecoder([8], num_points=12)


def functional():
    (encoder, decoder), points = parts(), keras.Input((30, 3))
    return keras.Model(points, decoder(keras.layers.Dense(6)(encoder(points))))


MODELS = {
    "functional": functional,
    "sequential": lambda: keras.Sequential([keras.Input((None, 3)), *parts()]),
    "auto-encoder": lambda: tfpcd.models.AutoEncoder(*parts()),
}


@pytest.mark.parametrize("kind", MODELS)
def test_a_loaded_model_computes_what_keras_does(kind):
    model = MODELS[kind]()
    wanted = model(POINTS)
    np.testing.assert_allclose(tfpcd.load(model).reconstruct(POINTS), wanted, atol=1e-4)


def test_a_keras_file_is_exported(tmp_path):
    model = functional()
    model.save(tmp_path / "mine.keras")
    result = tfpcd.api.export(str(tmp_path / "mine.keras"), output=str(tmp_path / "served"))
    served = tf.saved_model.load(result["saved_model"]).signatures["serving_default"]
    answer = served(points=POINTS, num_points=[12, 12], seed=[0, 0])["output_points"]
    np.testing.assert_allclose(answer, model(POINTS), atol=1e-4)


def test_what_is_no_autoencoder_is_refused(tmp_path):
    with pytest.raises(UserError, match="last layer is a tfpcd.layers.Decoder"):
        tfpcd.load(keras.Sequential([keras.Input((None, 3)), keras.layers.Dense(3)]))
    (tmp_path / "bad.keras").write_text("not an archive")
    with pytest.raises(UserError, match="Cannot load .*bad.keras"):
        tfpcd.load(tmp_path / "bad.keras")
