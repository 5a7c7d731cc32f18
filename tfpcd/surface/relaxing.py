"""Making points even: springs and projections in turn.

Shapes: S cells, M points.
"""

import tensorflow as tf

from tfpcd.surface.neighbourhoods import squared_length
from tfpcd.surface.spreading import SPRINGS, push_apart
from tfpcd.surface.surface import Surface

# For each search among the points, the spring steps before each projection.
_SCHEDULE = ((4,), (6, 5))
_VOTES = 4
# In spacings of the output: how far a point moves to an anchor, and how close two anchors may lie.
_SNAP = 0.7


def relax(
    surface: Surface,
    positions: tf.Tensor,
    owners: tf.Tensor,
    pins: tf.Tensor,
    spacing: tf.Tensor,
    anchors: tf.Tensor,
) -> tuple[tf.Tensor, tf.Tensor]:
    """The new `[M, 3]` positions, and the `[M]` cells that own them.

    Args:
        surface: What the points stay on.
        positions: `[M, 3]` float64.
        owners: `[M]` cells.
        pins: `[P, 3]` other points, which push but never move.
        spacing: `[S]`, the square root of the area that a point of each cell should get.
        anchors: `[S]`, true where a point may settle on the cell's measured point.
    """
    owners, held = owners[:, None], tf.zeros_like(owners, tf.bool)
    for number, runs in enumerate(_SCHEDULE, 1):
        if number == len(_SCHEDULE):
            positions, held = _settle(surface, positions, owners[:, 0], spacing, anchors)
        everything = tf.concat([positions, pins], 0)
        # There are few points only in a tile that is nearly all loose.
        rows = tf.range(tf.maximum(tf.shape(everything)[0], SPRINGS + 1)) % tf.shape(everything)[0]
        near = tf.gather(rows, surface.search(tf.gather(everything, rows), positions, SPRINGS + 1)[:, 1:])
        for run, steps in enumerate(runs, 1):
            apart, normals = (tf.gather(part, owners[:, 0]) for part in (spacing, surface.normals))
            moved = push_apart(positions, pins, near, tf.where(held, 0.0, apart), normals, steps)
            owners = surface.owners(moved, _VOTES if (number, run) == (len(_SCHEDULE), len(runs)) else 1)
            moved = surface.project(surface.confine(moved, owners[:, 0]), owners)
            positions = tf.where(held[:, None], positions, moved)
    return positions, owners[:, 0]


def _settle(
    surface: Surface, positions: tf.Tensor, owners: tf.Tensor, spacing: tf.Tensor, anchors: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """Puts each anchor's nearest point on it, if that is near. Returns the positions, and which moved."""
    measured = tf.gather(surface.points, owners)
    squares = squared_length(tf.cast(measured - positions, tf.float32))
    least = tf.math.unsorted_segment_min(squares, owners, tf.size(anchors))
    # A measured point that crowds an earlier one would leave two outputs too close together.
    gap = tf.sqrt(squared_length(surface.hoods.offsets[:, 1])) * surface.hoods.scale
    alone = (gap > _SNAP * spacing) | (surface.hoods.indices[:, 1] > surface.hoods.indices[:, 0])
    anchors &= alone & (least < tf.square(_SNAP * spacing))
    held = tf.gather(anchors, owners) & (squares == tf.gather(least, owners))
    return tf.where(held[:, None], measured, positions), held
