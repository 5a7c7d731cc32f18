import functools
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

import tfpcd
from tfpcd.config import load_config
from tfpcd.runs.checkpoint import Checkpoint, Progress, values_of, write_checkpoint
from tfpcd.runs.folder import Run
from tfpcd.serving.export import export_model
from tfpcd.tasks import task_for
from tfpcd.weights import named_weights

ANCHORS = {"model.encoder.kind": "anchor", "model.anchors": 2}


class Server:
    """The process of c_api.py."""

    def __init__(self, process):
        self.process = process

    @staticmethod
    @functools.cache
    def signatures(folder):
        return SavedModel.FromString((folder / "saved_model.pb").read_bytes()).meta_graphs[0].signature_def

    def at_once(self, folder, name, requests):
        """The answers to requests that are sent from several threads."""
        signature = self.signatures(folder)[name]
        fetches = {key: output.name for key, output in signature.outputs.items()}
        types = {key: tf.as_dtype(info.dtype).as_numpy_dtype for key, info in signature.inputs.items()}
        feeds = [{signature.inputs[k].name: np.asarray(r[k], types[k]) for k in types} for r in requests]
        pickle.dump([(str(folder), feed, fetches) for feed in feeds], self.process.stdin)
        self.process.stdin.flush()
        answers = pickle.load(self.process.stdout)
        for answer in answers:
            if isinstance(answer, tuple):
                invalid = answer[0] == tf.errors.INVALID_ARGUMENT
                raise (tf.errors.InvalidArgumentError if invalid else tf.errors.UnknownError)(
                    None, None, answer[1]
                )
        return answers

    def __call__(self, folder, name="serving_default", **request):
        return self.at_once(folder, name, [request])[0]


@pytest.fixture(scope="session")
def serve():
    if sys.platform != "linux":
        pytest.skip("The C API's libraries are found by their Linux names.")
    command = [sys.executable, Path(__file__).with_name("c_api.py")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield Server(process)


@pytest.fixture(scope="session")
def exported(tmp_path_factory, tiny_run, tiny_settings):
    """From a kind of decoder, or "upsampler", to a Python model and its SavedModel."""

    @functools.cache
    def make(kind):
        if kind == "noise_learn":
            return tfpcd.load(tiny_run), tiny_run / "export/1"
        if kind == "upsampler":
            result = tfpcd.api.export(output=tmp_path_factory.mktemp(kind))
            return tfpcd.load("pretrained"), Path(result["saved_model"])
        config = load_config(
            tiny_settings, {"model.decoder.kind": kind} | (ANCHORS if kind == "anchor" else {})
        )
        run, rng = Run(tmp_path_factory.mktemp(kind), config, 3, ""), np.random.default_rng(0)
        weights = named_weights(task_for(config).network())
        for weight in weights.values():  # Takes biases, norms and slopes off their neutral first values.
            weight.assign_add(rng.normal(0, 0.02, weight.shape))
        run.create()
        write_checkpoint(run.checkpoint, Checkpoint(Progress(), values_of(weights)))
        model = tfpcd.load(run.path)
        return model, export_model(model, run.path / "export")

    return make


@pytest.fixture(scope="session")
def clouds():
    """Three float32 ellipsoids of 100 points, of different sizes and places."""
    points = np.random.default_rng(0).normal(size=(3, 100, 3))
    points /= np.linalg.norm(points, axis=-1, keepdims=True)
    return np.float32(points * [[[1, 2, 3]], [[4, 1, 1]], [[2, 2, 1]]] + [[[0]], [[9]], [[-4]]])
