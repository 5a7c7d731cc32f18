"""Making points even: springs and projections in turn.

Shapes: S cells, M points.
"""

from typing import NamedTuple

import tensorflow as tf

from tfpcd.surface.network import CellNetwork
from tfpcd.surface.projection import VOTES, Projection, project
from tfpcd.surface.search import Search
from tfpcd.surface.spreading import SPRINGS, push_apart
from tfpcd.surface.surface import Links, Surface
from tfpcd.surface.vectors import as_float, length, nearest_among, squared_length

# The spring steps before each of the three projections.
_FIRST_STEPS, _MIDDLE_STEPS, _LAST_STEPS = 3, 4, 3
# Points move little, so their voters are among this many neighbours of the cell that they start in.
_VOTER_CANDIDATES = 12
# In spacings of the output: how far a point moves to an anchor.
_SNAP = 0.7
# A projection is trusted up to this expected error, in spacings of the cells.
_SURE = 0.07
# How fast doubt grows with the error beyond that.
_DOUBT = 25.0
# A point falls back by at most this share of the way, since a full retreat would leave a hole.
_FARTHEST_RETREAT = 0.7
# For the same reason it falls back by at most this many spacings of the output.
_LONGEST_RETREAT = 0.5
# The mean squared distance from a cell's surface to its point, in spacings, in an even scan.
_EVEN_REACH = 0.2


class Layout(NamedTuple):
    """What points relax towards.

    Attributes:
        spacing: `[S]`, the square root of the area that a point of each cell should get.
        pins: `[P, 3]` other points, which push but never move.
        anchors: `[S]`, true where a point may settle on the cell's measured point.
        around: `[S, C]`, what `firm_neighbours` gives.
    """

    spacing: tf.Tensor
    pins: tf.Tensor
    anchors: tf.Tensor
    around: tf.Tensor


def firm_neighbours(surface: Surface, links: Links) -> tf.Tensor:
    """The `[S, C]` cells that may vote on each cell's points. It stands in for those that are loose."""
    around = links.indices[:, :_VOTER_CANDIDATES]
    return tf.where(tf.gather(surface.loose, around), around[:, :1], around)


def relax(
    network: CellNetwork,
    surface: Surface,
    positions: tf.Tensor,
    owners: tf.Tensor,
    layout: Layout,
    search: Search,
) -> tuple[Projection, tf.Tensor]:
    """Where `[M, 3]` float64 points of `[M]` cells come to rest, and the cells that own them there."""
    springs = _neighbours(positions, layout.pins, search)

    def spread(points: tf.Tensor, spacing: tf.Tensor, normals: tf.Tensor, steps: int) -> tf.Tensor:
        return push_apart(points, layout.pins, springs, spacing, normals, tf.constant(steps))

    spacing = tf.gather(layout.spacing, owners)
    moved = spread(positions, spacing, tf.gather(surface.normals, owners), _FIRST_STEPS)
    landed = project(network, surface, moved, owners[:, None])

    positions, held = _settle(surface, landed.points, owners, layout)
    spacing = tf.where(held, 0.0, spacing)
    moved = spread(positions, spacing, landed.normals, _MIDDLE_STEPS)
    voters = nearest_among(surface.points, tf.gather(layout.around, owners), moved, VOTES)
    owners = voters[:, 0]
    landed = project(network, surface, moved, owners[:, None])

    moved = spread(tf.where(held[:, None], positions, landed.points), spacing, landed.normals, _LAST_STEPS)
    landed = project(network, surface, moved, voters)
    positions = tf.where(held[:, None], positions, _retreat(surface, landed, owners, layout))
    return landed._replace(points=positions), owners


def _neighbours(positions: tf.Tensor, pins: tf.Tensor, search: Search) -> tf.Tensor:
    """Each point's nearest others, as rows of the points and then the pins."""
    everything = tf.concat([positions, pins], 0)
    total = tf.shape(everything)[0]
    wanted = SPRINGS + 1
    # There are too few points only in a tile that is nearly all loose.
    too_few = tf.range(tf.nn.relu(wanted - total)) % total
    return (
        search(tf.concat([everything, tf.gather(everything, too_few)], 0), positions, wanted)[:, 1:] % total
    )


def _retreat(surface: Surface, landed: Projection, owners: tf.Tensor, layout: Layout) -> tf.Tensor:
    """Where the cells are unsure, a point that lies far out in its cell falls back to the cell's foot."""
    feet = surface.feet()
    scale = tf.gather(surface.scale, owners)
    reach = squared_length(as_float(surface.centres - feet)) + tf.reduce_sum(tf.square(surface.roots), [1, 2])
    # A cell beside a gap is large, so its points are rightly far from its foot.
    largeness = tf.maximum(tf.gather(reach, owners) / tf.square(scale) / _EVEN_REACH, 1)
    back = tf.gather(feet, owners) - landed.points
    far_out = squared_length(as_float(back) / scale[:, None]) / largeness
    doubt = _DOUBT * tf.nn.relu(landed.error / scale - _SURE) * far_out
    most = tf.math.divide_no_nan(_LONGEST_RETREAT * tf.gather(layout.spacing, owners), length(as_float(back)))
    share = tf.minimum(_FARTHEST_RETREAT * doubt / (1 + doubt), most)
    return landed.points + tf.cast(share, tf.float64)[:, None] * back


def _settle(
    surface: Surface, positions: tf.Tensor, owners: tf.Tensor, layout: Layout
) -> tuple[tf.Tensor, tf.Tensor]:
    """Puts each anchor's nearest point on it, if that is near. Returns the positions, and which moved."""
    measured = tf.gather(surface.points, owners)
    squares = squared_length(as_float(measured - positions))
    least = tf.math.unsorted_segment_min(squares, owners, tf.size(layout.anchors))
    anchors = layout.anchors & (least < tf.square(_SNAP * layout.spacing))
    held = tf.gather(anchors, owners) & (squares == tf.gather(least, owners))
    return tf.where(held[:, None], measured, positions), held


def uncrowded(surface: Surface, closest: tf.Tensor, spacing: tf.Tensor) -> tf.Tensor:
    """`[S]`: false for a point so near an earlier one, its `closest`, that outputs on both would crowd."""
    gap = squared_length(as_float(tf.gather(surface.points, closest) - surface.points))
    return (gap > tf.square(_SNAP * spacing)) | (closest > tf.range(tf.size(closest)))
