"""Moving measured points onto the surface, and telling the outliers among them."""

from typing import NamedTuple

import tensorflow as tf

from tfpcd.ops.tracing import traced
from tfpcd.surface.network import CellNetwork
from tfpcd.surface.projection import VOTES, Projection, project
from tfpcd.surface.search import Search
from tfpcd.surface.surface import Surface, nearest_cells
from tfpcd.surface.vectors import as_float, length

# Noise under this many spacings is less than the network's own error, so such points stay. From twice as much
# they move all the way.
_CLEAN = 0.02
# An outlier is farther from the surface than this many times the noise plus the expected error.
_DEVIATIONS = 4.0
# It is also farther than this many spacings.
_LEAST_OUTLIER = 0.25
# A stray that is more spacings than this from any cell has no surface to move to.
_REACH = 4.0


class Cleaned(NamedTuple):
    """For `[N]` measured points: where each `landed`, its `move`, its cell, and the noise around it."""

    landed: Projection
    move: tf.Tensor
    cells: tf.Tensor
    noise: tf.Tensor
    outlier: tf.Tensor


@traced
def clean(
    network: CellNetwork,
    surface: Surface,
    points: tf.Tensor,
    pools: tf.Tensor,
    known: tf.Tensor,
    search: Search,
) -> Cleaned:
    """Cleans `[N, 3]` points that lie in the `[N]` pools of the surface. The `known` noise may be NaN."""
    voters = nearest_cells(surface, points, VOTES, search)
    # A cell projects best from close by, so the nearest one brings each point in before all of them vote.
    near = project(network, surface, points, voters[:, :1]).points
    landed = project(network, surface, near, voters)
    cells = voters[:, 0]
    scale = tf.gather(surface.scale, cells)
    noise = tf.where(tf.math.is_nan(known), tf.gather(surface.noise, cells), known)
    move = landed.points - points
    far_off = length(as_float(move)) > tf.maximum(
        _DEVIATIONS * (noise + landed.error), _LEAST_OUTLIER * scale
    )
    stray = tf.gather(surface.loose, pools)
    lost = stray & (length(as_float(points - tf.gather(surface.points, cells))) > _REACH * scale)

    share = tf.where(far_off, 1.0, tf.clip_by_value(noise / (_CLEAN * scale) - 1, 0, 1))
    move = tf.where(lost[:, None], tf.zeros_like(move), move * tf.cast(share, tf.float64)[:, None])
    landed = landed._replace(angle=tf.where(lost, 1.0, landed.angle))
    return Cleaned(landed, move, cells, noise, far_off | lost)
