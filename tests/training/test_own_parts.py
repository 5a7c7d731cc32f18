"""An encoder, a decoder, a loss and callbacks of the user's own."""

import json
import shutil
import sys

import keras
import numpy as np
import pytest
import tensorflow as tf

import tfpcd
from tfpcd import UserError
from tfpcd.cli.main import main
from tfpcd.config import load_config
from tfpcd.losses import ChamferLoss, chamfer_distance
from tfpcd.task import Parts
from tfpcd.tasks import task_for
from tfpcd.training.session import training_session

MODULE = """
import keras
import tensorflow as tf
import tfpcd
from tfpcd.ops import noise

class Encoder(keras.layers.Layer):
    def __init__(self, penalty=0.1):
        super().__init__()
        self.penalty, self.dense = penalty, keras.layers.Dense(8)

    def call(self, points):
        latent = tf.reduce_max(self.dense(points), 1)
        self.add_loss(self.penalty * tf.reduce_mean(latent**2))
        return latent

class Folding(tfpcd.layers.Decoder):
    activation = "relu"

    def build(self, input_shape):
        self.hidden, self.out = keras.layers.Dense(64, self.activation), keras.layers.Dense(3)

    def points(self, code, seed, indices, training=False):
        latent = tf.repeat(code[:, None], tf.size(indices), axis=1)
        return self.out(self.hidden(tf.concat([latent, noise.uniform(seed, indices, 2)], -1)))

class Renamed(Folding):
    pass

class Changed(Folding):
    activation = "tanh"

def unsquared(target, output):
    return tfpcd.losses.chamfer_distance(target, output, squared=False)

class Watcher(keras.callbacks.Callback):
    seen = []

    def on_epoch_end(self, epoch, logs):
        self.seen.append((epoch, logs["loss"], logs["val_loss"]))
"""
NAMED = {"encoder": "own.Encoder", "decoder": "own.Folding", "loss": "own.unsquared"}


@pytest.fixture(scope="module")
def home(tmp_path_factory, tiny_settings):
    """The working folder, with the module `own`, and the run `run` that a config trained with its parts."""
    folder = tmp_path_factory.mktemp("own")
    (folder / "own.py").write_text(MODULE)
    (folder / "mine.yaml").write_text(json.dumps(tiny_settings | NAMED | {"callbacks": ["own.Watcher"]}))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setattr(sys, "path", list(sys.path))
        patch.setattr("tfpcd.process.tune", lambda **_: None)
        assert main(["train", "--config", "mine.yaml", "--output", "run"]) == 0
        yield folder
    del sys.modules["own"]


def test_they_train_and_the_export_needs_none_of_them(home, stored):
    history = stored(home / "run")[0]["history"]
    assert history[-1]["train_loss"] < 0.9 * history[0]["train_loss"]
    assert sys.modules["own"].Watcher.seen == [
        (row["epoch"] - 1, row["train_loss"], row["validation_loss"]) for row in history
    ]
    points = np.random.default_rng(0).random((1, 20, 3), np.float32)
    model = tfpcd.load("run", encoder="own.Encoder", decoder=sys.modules["own"].Renamed())
    served = tf.saved_model.load("run/export/1").signatures["serving_default"]
    answer = served(points=points, num_points=[32], seed=[0])["output_points"]
    np.testing.assert_allclose(answer, model.reconstruct(points), atol=1e-5)


def test_commands_take_them_by_import_path(home, capsys):
    assert main(["evaluate", "run", "--encoder", "own.Encoder", "--decoder", "own.Folding", "--json"]) == 0
    trained = json.loads((home / "run/results.json").read_text())
    assert json.loads(capsys.readouterr().out)["chamfer"] == pytest.approx(trained["chamfer"])
    for line, cause in (
        ("evaluate run", "a run holds no code. Give the encoder's import path as --encoder"),
        ("evaluate run --encoder own.Missing", "--encoder own.Missing cannot be imported"),
        ("evaluate run --encoder own.Encoder --decoder own.Changed", "trained with another decoder"),
        ("evaluate run --encoder own.Encoder --decoder own.Encoder", "must be an instance of a tfpcd.layers"),
    ):
        assert main(line.split()) == 1 and cause in capsys.readouterr().err


def test_a_run_refuses_to_go_on_with_other_parts(home):
    assert "chamfer" in tfpcd.api.train("mine.yaml", {"output": "run"})
    for settings, parts, cause in (
        ({"decoder": "own.Changed"}, {}, "another decoder, Folding"),
        ({}, {"encoder": sys.modules["own"].Encoder(penalty=0.2)}, "its added loss differs"),
        ({}, {"loss": ChamferLoss()}, "another loss, unsquared"),
        ({"loss": None}, {}, "the loss unsquared, which is not given"),
    ):
        with pytest.raises(UserError, match=cause):
            tfpcd.api.train("mine.yaml", {"output": "run", **settings}, **parts)


def test_a_run_names_no_code_and_one_that_does_executes_none(home, tiny_run, tmp_path):
    assert "own." not in (home / "run/config.yaml").read_text()
    (home / "trap.py").write_text("raise SystemExit('executed')")
    run = shutil.copytree(tiny_run, tmp_path / "run")
    text = (run / "config.yaml").read_text().replace("loss: null", "loss: trap.loss")
    (run / "config.yaml").write_text(text)
    assert tfpcd.load(run).run.config.loss is None
    with pytest.raises(UserError, match="belongs to a run, but names code"):
        tfpcd.api.train(run / "config.yaml", {"output": run})


@pytest.mark.parametrize(
    "loss", [None, ChamferLoss(), lambda target, output: tf.reduce_mean(chamfer_distance(target, output))]
)
def test_add_loss_counts_beside_any_style_of_loss(loss, home, tiny_settings):
    config = load_config(tiny_settings, {"model.encoder.kind": "custom"})
    encoder = sys.modules["own"].Encoder(penalty=3.0)
    network = task_for(config, Parts(encoder=encoder, loss=loss)).network()
    points = tf.constant(np.random.default_rng(0).random((4, 32, 3), np.float32))
    losses = network.score({"input": points, "target": points, "seed": tf.range(4)}, False)
    distance = np.mean(chamfer_distance(network(points, seed=tf.range(4)), points))
    penalty = 3 * np.mean(encoder(network.to_frame(points)[0]) ** 2)
    assert losses["loss"].shape == [4] and np.mean(losses["loss"]) == pytest.approx(
        distance + penalty, rel=1e-4
    )


def test_callbacks_may_set_the_rate_and_end_the_run(tiny_settings, tmp_path, stored):
    config = load_config(tiny_settings, {"train.epochs": 9, "model.decoder.kind": "mlp"})
    weights = []
    callbacks = [
        keras.callbacks.LearningRateScheduler(lambda epoch: 0.01 if epoch == 0 else 0.0),
        keras.callbacks.EarlyStopping(patience=2),
        keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: weights.append(network.weights[0].numpy())),
    ]
    with training_session(task_for(config), tmp_path) as trainer:
        network = trainer.model
        trainer.fit(callbacks)
    progress = stored(tmp_path)[0]
    assert progress["ended_early"] and len(progress["history"]) == 3
    np.testing.assert_array_equal(weights[0], weights[2])
