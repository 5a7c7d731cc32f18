"""`export` to ONNX and LiteRT. Each format's tests need its extra."""

from pathlib import Path

import keras
import numpy as np
import pytest

import tfpcd
from tfpcd import UserError, api
from tfpcd.autoencoder.network import AutoEncoder
from tfpcd.autoencoder.trained import TrainedAutoEncoder
from tfpcd.layers import MLPDecoder, PointNetEncoder
from tfpcd.serving.runtimes import RUNTIMES

RELEASED = Path(__file__).parents[1] / "fixtures" / "released"


@pytest.fixture(params=["onnx", "litert"])
def kind(request):
    pytest.importorskip({"onnx": "tf2onnx", "litert": "ai_edge_litert"}[request.param])
    return request.param


@pytest.fixture(scope="module")
def mlp():
    network = AutoEncoder(PointNetEncoder([8], 8), MLPDecoder([8], num_points=20))
    network.build((None, None, 3))
    return TrainedAutoEncoder(tfpcd.load(RELEASED / "noise_learn_run").run, network)


def answer(kind, path, model, count):
    """What the file and the Python model make of one request."""
    points = np.random.default_rng(0).random((3, 50, model.network.channels), np.float32)
    points[..., :3] = 20 * points[..., :3] + 1000
    seeds = np.int32([0, -5, 2**31 - 1])
    run = RUNTIMES[kind].open(Path(path).read_bytes())
    found = run({"points": points, "num_points": np.full(3, count, np.int32), "seed": seeds})
    return found["output_points"], model.reconstruct(points, count, seeds)


@pytest.mark.parametrize("run", ["anchor_run", "noise_learn_run"])
def test_the_file_gives_pythons_points_at_any_count(kind, run, tmp_path):
    model = tfpcd.load(RELEASED / run)
    result = api.export(model, output=tmp_path, format=kind)
    assert sorted(path.stem for path in (tmp_path / "1").iterdir()) == ["decode", "encode", "model"]
    for count in (1, 5000):
        np.testing.assert_allclose(*answer(kind, result["model"], model, count), rtol=0, atol=0.005)


def test_an_mlp_keeps_its_own_count(kind, mlp, tmp_path):
    result = api.export(mlp, output=tmp_path, format=kind, input_points=50)
    assert result["num_points"] == 20
    np.testing.assert_allclose(*answer(kind, result["model"], mlp, 20), rtol=0, atol=0.005)
    with pytest.raises(UserError, match="num_points must be 20"):
        api.export(mlp, output=tmp_path, format=kind, num_points=21)


def test_a_model_of_plain_keras_is_exported(kind, tmp_path):
    model = keras.Sequential(
        [keras.Input((None, 3)), PointNetEncoder([8], 8), MLPDecoder([8], num_points=20)]
    )
    result = api.export(model, output=tmp_path, format=kind)
    np.testing.assert_allclose(*answer(kind, result["model"], tfpcd.load(model), 20), rtol=1e-4, atol=0.005)


def test_a_file_that_answers_wrongly_never_appears(kind, mlp, tmp_path, monkeypatch):
    wrong = {"output_points": np.zeros((1, 20, 3))}
    broken = RUNTIMES[kind]._replace(convert=lambda _: b"", open=lambda _: lambda _: wrong)
    monkeypatch.setitem(RUNTIMES, kind, broken)
    with pytest.raises(UserError, match="was not written: the output_points"):
        api.export(mlp, output=tmp_path / "out", format=kind)
    assert not list(tmp_path.iterdir())


def test_refusals(kind, tmp_path, monkeypatch):
    with pytest.raises(UserError, match="is for auto-encoders"):
        api.export(output=tmp_path, format=kind)
    with pytest.raises(UserError, match="takes no max_input_points"):
        api.export(output=tmp_path, format=kind, max_output_points=10)
    monkeypatch.setattr("tfpcd.api.serving.find_spec", lambda _: None)
    with pytest.raises(UserError, match=rf"pip install 'tfpcd\[{kind}\]'"):
        api.export(output=tmp_path, format=kind)
