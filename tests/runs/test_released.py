"""What version 0.2.0 stored opens whole. Each fixture comes with what that version computed from it.

The runs were stopped after the first of their two epochs.
"""

import json
import shutil
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

import tfpcd
import tfpcd.models
from tfpcd.config import load_config
from tfpcd.datasets import load_dataset
from tfpcd.runs.checkpoint import read_checkpoint, values_of
from tfpcd.surface.layers import Guide
from tfpcd.surface.neighbourhoods import CONTENTS, Neighbourhoods
from tfpcd.tasks import task_for
from tfpcd.training.optimizers import make_optimizer, named_state
from tfpcd.training.session import training_session

RELEASED = Path(__file__).parents[1] / "fixtures/released"
AUTOENCODERS = ["anchor_run", "noise_learn_run"]


@pytest.mark.parametrize("name", AUTOENCODERS)
def test_an_autoencoder_gives_the_points_that_it_gave(name):
    model, expected = tfpcd.load(RELEASED / name), np.load(RELEASED / name / "expected.npz")
    np.testing.assert_allclose(model.encode(expected["input"])[0], expected["latent"], atol=1e-4)
    np.testing.assert_allclose(
        model.reconstruct(expected["input"], 50, seed=3), expected["output"], atol=1e-3
    )


@pytest.mark.parametrize("name", AUTOENCODERS)
def test_an_autoencoder_trains_on_to_the_loss_that_it_reached(name, tmp_path):
    run = shutil.copytree(RELEASED / name, tmp_path / "run")
    with training_session(task_for(load_config(run / "config.yaml")), run) as trainer:
        last_epoch = trainer.fit().history[-1]
    expected = np.load(run / "expected.npz")
    assert last_epoch["train_loss"] == pytest.approx(expected["final_train_loss"], rel=2e-3)
    if name == "anchor_run":  # The other has batch norm, which 0.2 validated with stale statistics.
        assert last_epoch["validation_loss"] == pytest.approx(expected["final_validation_loss"], rel=2e-3)
    assert json.loads((run / "run.json").read_text())["format_version"] == 3
    assert tfpcd.load(run).reconstruct(expected["input"]).shape == (32, 3)


def test_an_upsamplers_network_finds_the_cells_that_it_found():
    network = tfpcd.load(RELEASED / "upsampler_run").network
    expected = np.load(RELEASED / "upsampler_run/expected.npz")
    stored = {name: tf.constant(expected[f"neighbourhoods/{name}"]) for name in Neighbourhoods._fields[:-1]}
    hoods = Neighbourhoods(**stored, contents=tf.ones([len(stored["scale"]), CONTENTS]))
    cells, _ = network.encode(hoods)
    found = cells._asdict() | {"condition": tf.concat([cells.gain - 1, cells.shift], 1)}
    for name in ("foot", "normal", "log_area", "mean", "root", "condition"):
        np.testing.assert_allclose(found[name], expected[f"cells/{name}"], atol=1e-4, err_msg=name)
    guide = Guide(*map(tf.transpose, (cells.foot, cells.normal, hoods.extent)), cells.gain, cells.shift)
    landing = network.decoder.project(tf.transpose(expected["queries"]), guide)
    np.testing.assert_allclose(tf.transpose(landing.move), expected["moves"], atol=1e-4)
    np.testing.assert_allclose(tf.transpose(landing.log_error), expected["log_error"], atol=1e-4)


def test_an_upsampler_gives_the_surface_that_it_gave():
    expected = np.load(RELEASED / "upsampler_run/expected.npz")
    output = tfpcd.upsample(expected["input"], 4, model=RELEASED / "upsampler_run", seed=3)
    spacing = 0.4
    assert tfpcd.metrics.cloud_distances(output, expected["output"]).mean() < spacing


@pytest.mark.parametrize("name", [*AUTOENCODERS, "upsampler_run"])
def test_no_array_of_the_optimizer_is_lost(name):
    run = tfpcd.load(RELEASED / name).run
    task = task_for(run.config)
    network = task.network()
    state = named_state(make_optimizer(run.config.train, network), network)
    progress = task.restore(run, network, state)
    restored = {array.tobytes() for array in values_of(state).values()}
    stored = read_checkpoint(run.checkpoint).optimizer
    del stored["1"]  # The learning rate, which each step sets.
    assert all(array.tobytes() in restored for array in stored.values())
    assert state["iteration"].numpy() == progress.step > 0


def test_a_keras_file_of_every_layer_gives_the_points_that_it_gave():
    model = keras.models.load_model(RELEASED / "keras/layers.keras")
    expected = np.load(RELEASED / "keras/expected.npz")
    np.testing.assert_allclose(model(expected["input"]), expected["output"], atol=1e-4)


def test_a_prepared_dataset_holds_what_it_held():
    dataset = load_dataset(RELEASED / "prepared", normals="estimated", curvature=True)
    expected = np.load(RELEASED / "prepared_expected.npz")
    assert (dataset.fingerprint, dataset.names) == (expected["fingerprint"], expected["names"].tolist())
    np.testing.assert_array_equal(dataset.labels, expected["labels"])
    np.testing.assert_array_equal([dataset.cloud(i) for i in range(6)], expected["clouds"])
    np.testing.assert_array_equal([dataset.curvature(i) for i in range(6)], expected["curvature"])
