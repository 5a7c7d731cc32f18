"""The stages in plain TensorFlow ops and in one tile, for SavedModels."""

import tensorflow as tf

from tfpcd.ops.checks import require
from tfpcd.ops.tracing import traced
from tfpcd.surface import stages
from tfpcd.surface.backends import IN_GRAPH
from tfpcd.surface.network import CellNetwork
from tfpcd.surface.options import NEIGHBOURS
from tfpcd.surface.usable import usable_points
from tfpcd.surface.vectors import median

MAX_GRAPH_POINTS = 65_536


@traced
def _read(network: CellNetwork, points: tf.Tensor) -> tuple[stages.Reading, stages.Patch]:
    usable = usable_points(points, IN_GRAPH)
    message = f"points has too few points: {NEIGHBOURS} distinct ones are needed."
    with tf.control_dependencies([require(tf.size(usable.rows) >= NEIGHBOURS, message)]):
        usable = usable._replace(points=tf.identity(usable.points))
    reading = stages.read(network, usable, stages.Known(), IN_GRAPH)
    (tile,) = stages.cut(reading, MAX_GRAPH_POINTS, IN_GRAPH)
    return reading, stages.read_patch(network, reading, tile, IN_GRAPH.search)


def upsample_in_graph(
    network: CellNetwork, points: tf.Tensor, num_points: tf.Tensor, seed: tf.Tensor
) -> tf.Tensor:
    """`[num_points, 3]` points from `[N, 3]` finite float64 ones."""
    message = "num_points must be at least the number of input points."
    with tf.control_dependencies([require(num_points >= tf.shape(points)[0], message)]):
        reading, patch = _read(network, tf.identity(points))
    usable = reading.usable
    made = stages.fill(
        network, reading, patch, num_points - tf.size(usable.left_out), None, False, seed, IN_GRAPH.search
    )
    left_out, passed = (
        tf.gather(points, rows) for rows in (usable.left_out, tf.gather(usable.rows, made.passed))
    )
    return tf.concat([left_out, usable.frame.back(made.landed.points), passed], 0)


def denoise_in_graph(network: CellNetwork, points: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """`[N, 3]` finite float64 points on their surface, which of them are outliers, and their median noise."""
    reading, patch = _read(network, points)
    members, cleaned = stages.clean_patch(network, reading, patch, IN_GRAPH.search)
    places, size = reading.usable.places, reading.usable.frame.size
    rows = tf.gather(tf.math.invert_permutation(members), tf.maximum(places, 0))
    used = places >= 0
    moved = tf.where(used[:, None], points + tf.gather(cleaned.move, rows) * size, points)
    return moved, ~used | tf.gather(cleaned.outlier, rows), tf.cast(median(cleaned.noise), tf.float64) * size
