"""Sample requests: they check a SavedModel against the Python model, and then warm the server up."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog

from tfpcd.errors import UserError
from tfpcd.metrics import cloud_distances

Arrays = dict[str, np.ndarray]
_PYTHON_OPS = {"PyFunc", "PyFuncStateless", "EagerPyFunc"}


def same_values(found: np.ndarray, wanted: np.ndarray) -> bool:
    """Whether two arrays agree one by one, as closely as a GPU's shortened matrix products allow."""
    return bool(np.abs(found - wanted).max() <= 2e-3 * np.abs(wanted).max())


def same_cloud(found: np.ndarray, wanted: np.ndarray) -> bool:
    """Whether two `(1, N, 3)` clouds agree to a quarter of their spacing, in whatever order."""
    spacing = np.ptp(wanted[0], axis=0).max() / len(wanted[0]) ** 0.5
    apart = max(cloud_distances(found[0], wanted[0]).mean(), cloud_distances(wanted[0], found[0]).mean())
    return bool(apart <= 0.25 * spacing)


class Sample(NamedTuple):
    """A request, the Python model's answer to it, and the test of whether another answer is the same."""

    inputs: Arrays
    outputs: Arrays
    agree: Callable[[np.ndarray, np.ndarray], bool] = same_values


def sample_request(size: int, count: int, channels: int, dtype: type) -> Arrays:
    """One row of points on an ellipsoid away from the origin."""
    points = np.random.default_rng(0).normal(size=(1, size, channels))
    points[..., :3] = (
        points[..., :3] / np.linalg.norm(points[..., :3], axis=-1, keepdims=True) * (3, 2, 1) + 5
    )
    seed, num_points = np.array([[7], [count]], np.int32)
    return {"points": points.astype(dtype), "num_points": num_points, "seed": seed}


def check_saved_model(folder: Path, samples: Mapping[str, Sample]) -> None:
    """Loads a SavedModel into a session, as a server does, and compares its answers with the samples'.

    Args:
        folder: The SavedModel.
        samples: By signature.

    Raises:
        UserError: TF Serving could not run the model, or an answer differs.
    """
    with tf.compat.v1.Session(graph=tf.Graph()) as session:
        meta_graph = tf.compat.v1.saved_model.load(session, ["serve"], str(folder))
        _check_ops(meta_graph.graph_def)
        for name, sample in samples.items():
            signature = meta_graph.signature_def[name]
            answer = session.run(
                {key: signature.outputs[key].name for key in sample.outputs},
                {signature.inputs[key].name: value for key, value in sample.inputs.items()},
            )
            check_answer(name, sample, answer)


def check_answer(name: str, sample: Sample, answer: Arrays) -> None:
    """Refuses an answer of the signature `name` that is not the sample's."""
    for key, value in sample.outputs.items():
        if answer[key].shape != value.shape or not sample.agree(answer[key], value):
            raise UserError(
                f"the {key} of its {name} signature is not the Python model's. A decoder must draw "
                "all its noise from its seed, with tfpcd.ops.noise."
            )


def _check_ops(graph: tf.compat.v1.GraphDef) -> None:
    for function in graph.library.function:
        if "_XlaMustCompile" in function.attr and function.attr["_XlaMustCompile"].b:
            raise UserError("it holds a function with jit_compile=True, and TF Serving has XLA disabled.")
        if any(node.op in _PYTHON_OPS for node in function.node_def):
            raise UserError("it holds a numpy_function or py_function, and TF Serving runs no Python.")


def write_warmup(folder: Path, samples: Mapping[str, Sample]) -> None:
    """Writes the requests that TF Serving runs before it sends traffic to a new version."""
    extra = folder / "assets.extra"
    extra.mkdir()
    with tf.io.TFRecordWriter(str(extra / "tf_serving_warmup_requests")) as writer:
        for name, sample in samples.items():
            log = PredictionLog()
            log.predict_log.request.model_spec.signature_name = name
            for key, value in sample.inputs.items():
                log.predict_log.request.inputs[key].CopyFrom(tf.make_tensor_proto(value))
            writer.write(log.SerializeToString())
