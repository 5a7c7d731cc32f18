import shutil

import numpy as np
import pytest
import tensorflow as tf
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator

from tfpcd import UserError
from tfpcd.api import prepare, train
from tfpcd.config import TrainConfig, load_config
from tfpcd.datasets import load_dataset
from tfpcd.runs.checkpoint import read_checkpoint
from tfpcd.tasks import task_for
from tfpcd.training.optimizers import learning_rate
from tfpcd.training.session import training_session


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".lock"}


def test_a_run_learns_and_ends_with_scores_a_picture_and_an_export(tiny_run, tiny_settings, stored):
    history, before = stored(tiny_run)[0]["history"], contents(tiny_run)
    assert [row["epoch"] for row in history] == [1, 2, 3]
    assert history[-1]["train_loss"] < 0.7 * history[0]["train_loss"]
    results = train(tiny_settings, {"output": tiny_run})
    assert contents(tiny_run) == before
    assert 0 < results["floor"] < results["chamfer"] and results["parameters"] == 483
    assert (results["picture"], results["saved_model"]) == (
        f"{tiny_run}/examples.png",
        f"{tiny_run}/export/1",
    )
    assert before[tiny_run / "examples.png"].startswith(b"\x89PNG")


def test_tensorboard_has_the_runs_losses_and_every_plugin(tiny_run, stored):
    events = EventAccumulator(str(tiny_run / "tensorboard"), tensor_size_guidance={"scalars": 0}).Reload()
    assert set(events.ActivePlugins()) == {"scalars", "hparams", "mesh", "histograms"}
    assert {"train/loss", "train/learning_rate", "train/shapes_per_second"} <= set(
        events.PluginTagToContent("scalars")
    )
    logged = {event.step: tf.make_ndarray(event.tensor_proto) for event in events.Tensors("validation/loss")}
    history = stored(tiny_run)[0]["history"]
    assert logged == pytest.approx({3 * row["epoch"]: row["validation_loss"] for row in history})


def test_schedules_are_fractions_of_the_run():
    steps = [learning_rate(TrainConfig(learning_rate=1.0), step, 10) for step in (4, 5, 8)]
    linear = [
        learning_rate(TrainConfig(learning_rate=1.0, schedule="linear", warmup=0.2), n, 10) for n in (0, 1, 9)
    ]
    assert steps == pytest.approx([1, 0.1, 0.01]) and linear == pytest.approx([0.5, 0.9, 0.1])


def test_nothing_else_is_ever_overwritten(tiny_run, tiny_settings, tmp_path):
    run = shutil.copytree(tiny_run, tmp_path / "run")
    np.save(tmp_path / "other.npy", np.random.default_rng(0).random((20, 40, 3)))
    before = contents(tmp_path)
    for change, message in (
        ({"train.epochs": 4}, "another config: its train.epochs is 3, not 4"),
        ({"data.path": tmp_path / "other.npy"}, "trained on other data"),
        ({"output": tmp_path}, "is not a run folder"),
        ({"output": tmp_path / "other.npy"}, "is not a run folder"),
    ):
        with pytest.raises(UserError, match=message):
            train(tiny_settings, {"output": run, **change})
    assert contents(tmp_path) == before


def test_init_from_starts_a_new_run_from_the_old_weights(tiny_run, tiny_settings, tmp_path):
    config = load_config(tiny_settings, {"init_from": tiny_run, "seed": 5})
    with training_session(task_for(config), tmp_path / "new") as trainer:
        assert trainer.progress.step == 0 and trainer.optimizer_state["iteration"].numpy() == 0
        for name, weight in trainer.weights.items():
            np.testing.assert_array_equal(
                weight.numpy(), read_checkpoint(tiny_run / "checkpoint.npz").kept_weights[name]
            )
    for change, message in (
        ({"model.encoder.latent": 9}, "another shape"),
        ({"init_from": "gone"}, "not exist"),
    ):
        with pytest.raises(UserError, match=f"--init_from.*{message}"):
            train(config, {"output": tmp_path / "refused", **change})
    assert not (tmp_path / "refused").exists()


def test_damage_found_in_mid_epoch_is_told_plainly(fit, tmp_path):
    np.save(tmp_path / "shapes.npy", np.random.default_rng(0).random((20, 40, 3)))
    prepare(str(tmp_path / "shapes.npy"), output=str(tmp_path / "data"))
    split = load_dataset(tmp_path / "data").split(0.2, 0.2)
    points = np.memmap(tmp_path / "data/points.f32", np.float32).reshape(20, -1)
    points[split.train] = 0
    with pytest.raises(UserError, match=r"^The prepared dataset .* fails its checksum"):
        fit(tmp_path / "run", {"data.path": tmp_path / "data"})
