"""Inputs that are not subsets of their targets: views, crops and pairs."""

import numpy as np
import pytest

import tfpcd
from tfpcd.autoencoder.examples import ShapeExamples
from tfpcd.autoencoder.scoring import score_shapes
from tfpcd.config import DataConfig, load_config
from tfpcd.tasks import task_for
from tfpcd.training.session import training_session


def balls(count, size):
    points = np.random.default_rng(0).normal(size=(count, size, 3))
    return points / np.linalg.norm(points, axis=-1, keepdims=True)


@pytest.mark.parametrize(("up", "axis"), [("z", 2), ("y", 1)])
def test_a_view_from_above_is_the_top_of_its_whole_target(up, axis, tmp_path):
    np.save(tmp_path / "balls.npy", balls(4, 4096))
    settings = {"partial": True, "crop_fraction": 0, "view_elevation": [90, 90], "up": up}
    example = ShapeExamples(DataConfig(str(tmp_path / "balls.npy"), **settings)).draw(
        0, np.random.default_rng(0), 0
    )
    assert np.quantile(example["input"][:, axis], 0.02) > 0 and abs(example["target"][:, axis].mean()) < 0.1


def test_pairs_are_augmented_together_and_every_input_is_scored(tmp_path):
    for shape, whole in enumerate(balls(5, 32) * [1, 2, 3]):
        tfpcd.write_cloud(tmp_path / f"complete/{shape}.npy", whole)
        for view in range(3):
            tfpcd.write_cloud(tmp_path / f"partial/{shape}/{view}.npy", whole[8 * view : 8 * view + 8])
    examples = ShapeExamples(DataConfig(str(tmp_path), num_points=32, rotate="all", stretch=0.3))
    example = examples.draw(0, np.random.default_rng(0), 0)
    assert len(np.unique(example["input"], axis=0)) == 8
    assert tfpcd.metrics.cloud_distances(example["input"], example["target"]).max() < 1e-6

    scores = score_shapes(lambda inputs, count, seeds: inputs, examples, np.array([0, 1]))
    assert (scores["shapes"], scores["accuracy"], scores["coverage"]) == (6, 1, 0.25)


def test_the_preset_learns_to_add_the_hidden_side(tmp_path):
    np.save(tmp_path / "balls.npy", balls(12, 2048))
    small = {"model.anchors": 8, "model.encoder.latent": 64, "model.encoder.hidden": [16, 16]}
    small |= {"data.num_points": 64, "data.input_points": 64, "data.train_input_points": []}
    small |= {"train.epochs": 1, "train.min_epoch_shapes": 320, "train.batch_size": 4}
    config = load_config("completion", small | {"data.path": tmp_path / "balls.npy"})
    with training_session(task_for(config), tmp_path / "run") as trainer:
        trainer.fit()
    ball = balls(1, 400)[0] * 5 + 100
    front = ball[ball[:, 0] > 101]
    completed = tfpcd.load(tmp_path / "run").reconstruct(front, 400)
    completed_score, front_score = (
        tfpcd.metrics.compare_clouds(x, ball, 1)["chamfer"] for x in (completed, front)
    )
    assert completed_score < 0.3 * front_score
