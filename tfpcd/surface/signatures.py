"""The surface model's SavedModel."""

from typing import TYPE_CHECKING, Any

import numpy as np
import tensorflow as tf

from tfpcd.serving.checking import Sample, same_cloud, sample_request
from tfpcd.serving.limits import REQUEST_SPECS, Limits, checked_answer, checked_points, checked_request
from tfpcd.surface.graph import denoise_in_graph, upsample_in_graph
from tfpcd.surface.network import CellNetwork

if TYPE_CHECKING:
    from tfpcd.surface.trained import TrainedUpsampler


def upsampler_signatures(network: CellNetwork, limits: Limits) -> dict[str, Any]:
    """`serving_default`, which densifies each row by itself, and `denoise`."""
    points_spec = tf.TensorSpec([None, limits.input_points, 3], tf.float64, "points")

    @tf.function(input_signature=[points_spec, *REQUEST_SPECS], autograph=False)
    def serving_default(points: tf.Tensor, num_points: tf.Tensor, seed: tf.Tensor) -> dict[str, tf.Tensor]:
        points = checked_points(points, limits)
        count, seed = checked_request(tf.shape(points)[0], num_points, seed, limits)
        output = tf.map_fn(
            lambda row: upsample_in_graph(network, row[0], count, row[1]),
            (points, seed),
            fn_output_signature=tf.TensorSpec([None, 3], tf.float64),
            parallel_iterations=1,
        )
        return checked_answer(output_points=output)

    @tf.function(input_signature=[points_spec], autograph=False)
    def denoise(points: tf.Tensor) -> dict[str, tf.Tensor]:
        output, outlier, noise = tf.map_fn(
            lambda row: denoise_in_graph(network, row),
            checked_points(points, limits),
            fn_output_signature=(
                tf.TensorSpec([None, 3], tf.float64),
                tf.TensorSpec([None], tf.bool),
                tf.TensorSpec([], tf.float64),
            ),
            parallel_iterations=1,
        )
        return {"output_points": output, "outlier": outlier, "noise": noise}

    return {"serving_default": serving_default, "denoise": denoise}


def upsampler_samples(model: "TrainedUpsampler", limits: Limits) -> dict[str, Sample]:
    """A sample for each signature."""
    bounds = (256, limits.max_input_points, limits.max_output_points, limits.num_points)
    size = limits.input_points or min(bound for bound in bounds if bound)
    count = limits.num_points or min(4 * size, limits.max_output_points or size)
    request = sample_request(size, count, 3, np.float64)
    points = request["points"]
    dense = model.upsample(points[0], count, request["seed"][0])
    clean = model.denoise(points[0])
    return {
        "serving_default": Sample(request, {"output_points": dense.points[None]}, same_cloud),
        "denoise": Sample({"points": points}, {"output_points": clean.points[None]}, same_cloud),
    }
