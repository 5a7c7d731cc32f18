"""The upsampler in plain TensorFlow ops, for SavedModels."""

import tensorflow as tf

from tfpcd.ops.checks import require
from tfpcd.ops.knn import k_nearest
from tfpcd.surface.neighbourhoods import NEIGHBOURS
from tfpcd.surface.network import CellNetwork
from tfpcd.surface.steps import densify

MAX_GRAPH_POINTS = 65_536


def upsample_in_graph(
    network: CellNetwork, points: tf.Tensor, num_points: tf.Tensor, seed: tf.Tensor
) -> tf.Tensor:
    """`[num_points, 3]` points from `[N, 3]` finite float64 ones, in one tile."""
    require(num_points >= tf.shape(points)[0], "num_points must be at least the number of input points.")
    distinct = tf.ensure_shape(
        tf.raw_ops.UniqueV2(x=tf.where(points == 0, tf.zeros_like(points), points), axis=[0]).y, [None, 3]
    )
    enough = require(
        tf.shape(distinct)[0] >= NEIGHBOURS,
        f"points has too few points: {NEIGHBOURS} distinct ones are needed.",
    )
    with tf.control_dependencies([enough]):
        distinct = tf.identity(distinct)
    core = tf.ones(tf.shape(distinct)[:1], tf.bool)
    return densify(network, distinct, core, num_points, seed, False, k_nearest)
