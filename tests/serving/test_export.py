import numpy as np
import pytest
import tensorflow as tf
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog

import tfpcd
from tfpcd import UserError
from tfpcd.api import export
from tfpcd.serving import checking
from tfpcd.serving.export import export_model


def test_fixed_sizes_are_the_only_ones_served_and_versions_count_up(tiny_run, tmp_path, serve, clouds):
    for name in ("9", "10", "notes"):
        (tmp_path / name).mkdir()
    result = export(tiny_run, output=tmp_path, input_points=100, num_points=50, max_output_points=100)
    folder = tmp_path / "11"
    assert result["saved_model"] == str(folder)
    assert {path.name for path in tmp_path.iterdir()} == {"9", "10", "11", "notes"}
    shape = serve.signatures(folder)["serving_default"].inputs["points"].tensor_shape
    assert [dim.size for dim in shape.dim] == [-1, 100, 3]

    request = {"points": clouds[:2], "num_points": [50, 50], "seed": [1, 2]}
    wanted = tfpcd.load(tiny_run).reconstruct(clouds[:2], 50, [1, 2])
    np.testing.assert_allclose(serve(folder, **request)["output_points"], wanted, atol=1e-4)
    for change, message in (
        ({"points": clouds[:2, :99]}, r"points must have shape \[B, 100, 3\]"),
        ({"num_points": [49, 49]}, "num_points must be 50"),
        ({"points": clouds, "num_points": [50] * 3, "seed": [0] * 3}, "above the limit of 100"),
    ):
        with pytest.raises(tf.errors.InvalidArgumentError, match=message):
            serve(folder, **request | change)


@pytest.mark.parametrize("kind", ["noise_learn", "mlp", "upsampler"])
def test_the_warm_up_requests_run_every_signature(kind, exported, serve):
    _, folder = exported(kind)
    records = tf.data.TFRecordDataset(str(folder / "assets.extra/tf_serving_warmup_requests"))
    requests = [PredictionLog.FromString(record.numpy()).predict_log.request for record in records]
    signatures = serve.signatures(folder)
    assert {r.model_spec.signature_name for r in requests} == {
        n for n in signatures if not n.startswith("__")
    }
    for request in requests:
        name = request.model_spec.signature_name
        types = {key: info.dtype for key, info in signatures[name].inputs.items()}
        assert {key: tensor.dtype for key, tensor in request.inputs.items()} == types
        assert serve(folder, name, **{key: tf.make_ndarray(value) for key, value in request.inputs.items()})


def test_it_holds_the_weights_and_no_optimizer_state(exported):
    model, folder = exported("noise_learn")
    shapes = [shape for _, shape in tf.train.list_variables(str(folder / "variables/variables")) if shape]
    assert sorted(shapes) == sorted(list(variable.shape) for variable in model.network.variables)


def test_a_model_that_differs_from_python_never_appears(tiny_run, tmp_path, monkeypatch):
    model = tfpcd.load(tiny_run)
    monkeypatch.setattr(model, "reconstruct", lambda *args, real=model.reconstruct: real(*args) + 0.05)
    with pytest.raises(UserError, match="not written: the output_points of its serving_default signature"):
        export_model(model, tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("inner", "message"),
    [
        (tf.function(lambda x: 2 * x, jit_compile=True), "XLA disabled"),
        (lambda x: tf.numpy_function(np.negative, [x], tf.float32), "runs no Python"),
    ],
)
def test_what_the_server_cannot_run_is_found(inner, message, tmp_path):
    module = tf.Module()
    module.outer = tf.function(lambda x: inner(x), [tf.TensorSpec([1])])
    tf.saved_model.save(module, str(tmp_path), module.outer)
    with pytest.raises(UserError, match=message):
        checking.check_saved_model(tmp_path, {})


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("noise_learn", {"max_output_points": 0}, "--max_output_points must be a whole number"),
        ("noise_learn", {"num_points": 5_000_000}, "--num_points is above --max_output_points"),
        ("noise_learn", {"input_points": 1}, "too few points"),
        ("mlp", {"num_points": 33}, "num_points must be 32"),
        ("upsampler", {"input_points": 100, "num_points": 50}, "No request could meet"),
    ],
)
def test_impossible_sizes_are_refused(kind, options, message, exported, tmp_path):
    with pytest.raises(UserError, match=message):
        export(exported(kind)[0], output=tmp_path, **options)
    assert not list(tmp_path.iterdir())


def test_an_output_that_cannot_hold_versions_is_refused(tiny_run):
    with pytest.raises(UserError, match="is a SavedModel"):
        export(tiny_run, output=tiny_run / "export/1")
    with pytest.raises(UserError, match="run.json is not a folder"):
        export(tiny_run, output=tiny_run / "run.json")
