"""Sample requests: they check a SavedModel against the Python model, and then warm the server up."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog

from tfpcd.autoencoder.trained import TrainedAutoEncoder
from tfpcd.errors import UserError
from tfpcd.metrics import cloud_distances
from tfpcd.serving.limits import Limits
from tfpcd.surface.trained import TrainedUpsampler

Arrays = dict[str, np.ndarray]
_PYTHON_OPS = {"PyFunc", "PyFuncStateless", "EagerPyFunc"}


class Sample(NamedTuple):
    """A request, and the Python model's answer to it."""

    inputs: Arrays
    outputs: Arrays


def _request(size: int, count: int, channels: int, dtype: type) -> Arrays:
    """One row of points on an ellipsoid away from the origin."""
    points = np.random.default_rng(0).normal(size=(1, size, channels))
    points[..., :3] = (
        points[..., :3] / np.linalg.norm(points[..., :3], axis=-1, keepdims=True) * (3, 2, 1) + 5
    )
    seed, num_points = np.array([[7], [count]], np.int32)
    return {"points": points.astype(dtype), "num_points": num_points, "seed": seed}


def autoencoder_samples(model: TrainedAutoEncoder, limits: Limits) -> dict[str, Sample]:
    """A sample for each signature."""
    size = limits.input_points or min(1024, limits.max_input_points or 1024)
    count = limits.num_points or min(model.network.decoder.num_points, limits.max_output_points or 1024)
    request = _request(size, count, model.network.channels, np.float32)
    points, seed = request["points"], request["seed"]
    latent, center, scale = model.encode(points)
    return {
        "serving_default": Sample(request, {"output_points": model.reconstruct(points, count, seed)}),
        "encode": Sample({"points": points}, {"latent": latent, "center": center, "scale": scale}),
        "decode": Sample(
            {"latent": latent, "num_points": request["num_points"], "seed": seed},
            {"output_points": model.decode(latent, count, seed)},
        ),
    }


def upsampler_samples(model: TrainedUpsampler, limits: Limits) -> dict[str, Sample]:
    """A sample for its one signature."""
    bounds = (256, limits.max_input_points, limits.max_output_points, limits.num_points)
    size = limits.input_points or min(bound for bound in bounds if bound)
    count = limits.num_points or min(4 * size, limits.max_output_points or size)
    request = _request(size, count, 3, np.float64)
    output = model.upsample(request["points"][0], count, request["seed"][0]).points
    return {"serving_default": Sample(request, {"output_points": output[None]})}


def check_saved_model(folder: Path, samples: Mapping[str, Sample], ordered: bool) -> None:
    """Loads a SavedModel into a session, as a server does, and compares its answers with the samples'.

    Args:
        folder: The SavedModel.
        samples: By signature.
        ordered: Whether the points must match one by one. Otherwise they must match as clouds.

    Raises:
        UserError: TF Serving could not run the model, or an answer differs.
    """
    with tf.compat.v1.Session(graph=tf.Graph()) as session:
        meta_graph = tf.compat.v1.saved_model.load(session, ["serve"], str(folder))
        _check_ops(meta_graph.graph_def)
        for name, (inputs, wanted) in samples.items():
            signature = meta_graph.signature_def[name]
            answer = session.run(
                {key: signature.outputs[key].name for key in wanted},
                {signature.inputs[key].name: value for key, value in inputs.items()},
            )
            for key, value in wanted.items():
                if answer[key].shape != value.shape or not _agree(answer[key], value, ordered):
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


def _agree(found: np.ndarray, wanted: np.ndarray, ordered: bool) -> bool:
    if ordered:  # Wide enough for a GPU's shortened matrix products.
        return bool(np.abs(found - wanted).max() <= 2e-3 * np.abs(wanted).max())
    pairs = ((found[0], wanted[0]), (wanted[0], found[0]))
    spacing = np.ptp(wanted[0], axis=0).max() / len(wanted[0]) ** 0.5
    return all(cloud_distances(*pair).mean() <= 0.25 * spacing for pair in pairs)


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
