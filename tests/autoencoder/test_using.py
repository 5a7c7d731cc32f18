"""`tfpcd.load`, `evaluate` and `reconstruct`."""

import json

import numpy as np
import pytest

import tfpcd
from tfpcd import UserError
from tfpcd.cli.main import main

POINTS = np.random.default_rng(0).normal(size=(3, 70, 3))


@pytest.fixture(scope="module")
def model(tiny_run):
    return tfpcd.load(tiny_run)


def test_a_seed_gives_the_same_points_in_any_batch_and_at_any_count(model):
    batch = model.reconstruct(POINTS, 5000, seed=[1, 2, 3])
    assert batch.shape == (3, 5000, 3)
    np.testing.assert_allclose(model.reconstruct(POINTS[1], 7, seed=2), batch[1, :7], atol=1e-5)
    assert np.abs(model.reconstruct(POINTS[1], 7, seed=9) - batch[1, :7]).max() > 0.01
    assert model.reconstruct(POINTS[0]).shape == (32, 3)


def test_points_come_back_in_the_inputs_frame(model):
    far = np.array([500_000.0, 4_000_000.0, 100.0])
    np.testing.assert_allclose(
        (model.reconstruct(POINTS * 3 + far) - far) / 3, model.reconstruct(POINTS), atol=1e-5
    )


def test_a_cloud_larger_than_the_encoder_sees_at_once_is_encoded(model):
    repeated = np.tile(POINTS[0], (300, 1))
    np.testing.assert_allclose(model.encode(repeated)[0], model.encode(POINTS[0])[0], atol=1e-5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((POINTS[..., :2],), "points must have shape"),
        ((POINTS * np.nan,), "not finite"),
        ((np.full((77, 3), 0.1),), "too few points"),
        ((POINTS, 0), "num_points must be a whole number"),
        ((POINTS, 2.5), "num_points must be a whole number"),
        ((POINTS, 5, [1, 2]), "seed must be"),
    ],
)
def test_a_bad_call_names_the_argument(arguments, message, model):
    with pytest.raises(UserError, match=message):
        model.reconstruct(*arguments)


def test_evaluate_gives_the_scores_that_the_run_ended_with(model, tiny_run):
    scores, stored = tfpcd.api.evaluate(model), json.loads((tiny_run / "results.json").read_text())
    assert scores["chamfer"] == pytest.approx(stored["chamfer"]) and scores["floor"] == stored["floor"]
    total = sum(row["chamfer"] * row["shapes"] for row in scores["classes"])
    assert total / scores["shapes"] == pytest.approx(scores["chamfer"])


def test_reconstruct_writes_the_models_points(model, tiny_run, tmp_path, capsys):
    source, target = tmp_path / "in.npy", tmp_path / "out.npy"
    np.save(source, POINTS[0])
    words = ["reconstruct", source, "--model", tiny_run, "--num_points", 99, "--seed", 4, "--output", target]
    assert main(list(map(str, words))) == 0
    np.testing.assert_allclose(np.load(target), model.reconstruct(POINTS[0], 99, 4), atol=1e-5)
    assert main(list(map(str, words))) == 1 and "exists already" in capsys.readouterr().err


def test_the_clouds_of_a_batch_may_have_unequal_sizes(model):
    clouds = [POINTS[0], POINTS[1, :9]]
    alone = [model.reconstruct(cloud, 7, seed) for seed, cloud in enumerate(clouds)]
    np.testing.assert_allclose(model.reconstruct(clouds, 7, [0, 1]), alone, atol=1e-5)
