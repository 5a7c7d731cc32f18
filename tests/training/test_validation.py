"""Validation, the weights that a run keeps, and how it compares with those that it began from."""

import json

import numpy as np
import pytest
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator

import tfpcd
from tfpcd.config import TrainConfig, load_config
from tfpcd.tasks import task_for
from tfpcd.training.session import training_session
from tfpcd.training.validation import Validator, is_validation_step


@pytest.mark.parametrize(
    ("epochs", "every", "per_epoch", "count"),
    [(1, 1, 5000, 10), (5, 5, 277, 10), (30, 5, 277, 10), (100, 1, 277, 100), (7, 5, 3, 2)],
)
def test_a_run_validates_often_enough_to_watch_and_at_its_end(epochs, every, per_epoch, count):
    config, total = TrainConfig(epochs=epochs, validate_every=every), epochs * per_epoch
    steps = [step for step in range(1, total + 1) if is_validation_step(config, step, per_epoch)]
    assert len(steps) == count and steps[-1] == total


def test_batch_norm_keeps_up_with_a_small_dataset(tmp_path):
    small = {"data.generated_shapes": 100, "data.num_points": 64, "data.points_per_shape": 128}
    config = load_config("decoders/mlp_100k", small | {"train.epochs": 12, "train.learning_rate": 0.005})
    with training_session(task_for(config), tmp_path) as trainer:
        history = trainer.fit().history
    assert max(row["validation_loss"] / row["train_loss"] for row in history) < 2


def test_a_fine_tune_that_goes_wrong_keeps_its_best_weights_and_says_that_it_is_worse(
    tiny_run, tiny_settings, tmp_path, stored, monkeypatch
):
    # The first epoch does some harm, and the others more.
    monkeypatch.setattr(
        "tfpcd.training.loop.learning_rate", lambda _, step, total: -0.02 if step < 3 else -0.1
    )
    result = tfpcd.api.train(tiny_settings, {"init_from": tiny_run, "output": tmp_path})
    losses = [row["validation_loss"] for row in stored(tmp_path)[0]["history"]]
    assert result["best_step"] == 3 and losses[0] < losses[-1]
    model = tfpcd.load(tmp_path)
    examples = task_for(model.run.config).examples()
    assert Validator(model.network, examples, 8)()["loss"] == pytest.approx(losses[0], rel=1e-3)

    before = json.loads((tiny_run / "results.json").read_text())["chamfer"]
    for scores in (result, tfpcd.api.evaluate(model)):
        assert scores["starting_chamfer"] == pytest.approx(before, rel=1e-4) and "WORSE" in scores["verdict"]
        assert scores["began_from"] == str(tiny_run) and scores["chamfer"] == result["chamfer"]


def test_the_test_score_is_in_tensorboard(tiny_run):
    (event,) = EventAccumulator(str(tiny_run / "tensorboard")).Reload().Tensors("test/chamfer")
    score = json.loads((tiny_run / "results.json").read_text())["chamfer"]
    assert np.frombuffer(event.tensor_proto.tensor_content, np.float32)[0] == pytest.approx(score)
