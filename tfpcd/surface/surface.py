"""The surface that is read from a support: all that sampling, denoising, normals and meshing may use.

Shapes: S cells, M queries.
"""

from typing import NamedTuple

import tensorflow as tf

from tfpcd.ops.tracing import traced
from tfpcd.surface.neighbourhoods import Neighbourhoods, link, neighbourhoods
from tfpcd.surface.network import CellNetwork, Cells
from tfpcd.surface.search import Search
from tfpcd.surface.support import Support
from tfpcd.surface.vectors import (
    as_float,
    length,
    median,
    rows_where,
)

# A point is a stray if fewer than this many others count it as a neighbour.
_FEWEST_LISTINGS = 2
# A point in a haze is a stray too. A haze is at least this thick, as a share of its length.
_HAZE_THICKNESS = 0.2
# It is also this many times as sparse as the points nearby.
_HAZE_SPARSENESS = 5
# A cell reaches this many of its standard deviations from its centre, which may take it into a gap.
_OUTLINE = 6.0
# A cell reaches past its outermost neighbours by at least this many widths of the neighbourhood, and along
# its normal by just that. A line has no width.
_LEAST_OVERHANG = 0.1
# It reaches past them by at most this many widths.
_MOST_OVERHANG = 2.0
_LOG_AREA_RANGE = (-5, 3)


class Surface(NamedTuple):
    """Cells. Each has a frame of its own, whose origin is its support point and whose unit is its `scale`.

    Attributes:
        points: `[S, 3]` float64, the support.
        axes: `[S, 3, 3]`, the frames.
        scale: `[S]`, about the spacing of the cells.
        loose: `[S]`, true for strays, which span no surface.
        wire: `[S]`, true on a wire.
        foliage: `[S]`, the share of the points around each that lie on no surface, as leaves do.
        area: `[S]`.
        noise: `[S]`, the deviation of the measured points from the surface around each cell.
        centres: `[S, 3]` float64, each cell's mean.
        roots: `[S, 3, 3]`, which take vectors of unit covariance to offsets from those.
        normals: `[S, 3]`, of either sign.
        foot: `[S, 3]`, the surface's nearest point to the origin. This and the rest are in the cell's frame.
        tilt: `[S, 3]`, the normal there.
        extent: `[S, 3]`, the size of the neighbourhood.
        low: `[S, 3]`, one corner of the box that the cell stays in.
        high: `[S, 3]`, the other.
        gain: `[S, C]`, one of the codes from which the decoder projects.
        shift: `[S, C]`, the other.
    """

    points: tf.Tensor
    axes: tf.Tensor
    scale: tf.Tensor
    loose: tf.Tensor
    wire: tf.Tensor
    foliage: tf.Tensor
    area: tf.Tensor
    noise: tf.Tensor
    centres: tf.Tensor
    roots: tf.Tensor
    normals: tf.Tensor
    foot: tf.Tensor
    tilt: tf.Tensor
    extent: tf.Tensor
    low: tf.Tensor
    high: tf.Tensor
    gain: tf.Tensor
    shift: tf.Tensor

    def feet(self) -> tf.Tensor:
        """`[S, 3]` float64, a point on the surface for each cell."""
        return self.points + tf.cast(tf.linalg.matvec(self.axes, self.foot) * self.scale[:, None], tf.float64)


class Links(NamedTuple):
    """Each cell's `[S, K]` neighbours, and which of them are sampled about as densely."""

    indices: tf.Tensor
    joined: tf.Tensor


@traced
def read_surface(
    network: CellNetwork, support: Support, max_gap: tf.Tensor, search: Search
) -> tuple[Surface, Links]:
    """The cells of a support, none of which has neighbours over `max_gap` away."""
    indices = link(support, max_gap, search)
    hoods = neighbourhoods(support, indices)
    cells = network.encode(hoods)[0]
    to_cloud = hoods.axes * hoods.scale[:, None, None]
    normals = tf.linalg.matvec(hoods.axes, cells.normal)
    height = tf.reduce_sum(cells.foot * cells.normal, 1) * hoods.scale
    low, high = _boxes(hoods, cells)
    loose = hoods.loose | _strays(hoods, indices)
    surface = Surface(
        points=support.points,
        axes=hoods.axes,
        scale=hoods.scale,
        loose=loose & ~tf.reduce_all(loose),
        wire=support.wire,
        foliage=support.foliage,
        area=tf.exp(tf.clip_by_value(cells.log_area, *_LOG_AREA_RANGE)) * tf.square(hoods.scale),
        noise=_noise(support, normals, height, indices),
        centres=support.points + tf.cast(tf.linalg.matvec(to_cloud, cells.mean), tf.float64),
        roots=to_cloud @ cells.root,
        normals=normals,
        foot=cells.foot,
        tilt=cells.normal,
        extent=hoods.extent,
        low=low,
        high=high,
        gain=cells.gain,
        shift=cells.shift,
    )
    return surface, Links(hoods.indices, hoods.joined)


def _boxes(hoods: Neighbourhoods, cells: Cells) -> tuple[tf.Tensor, tf.Tensor]:
    """The `[S, 3]` corners of the box that each cell stays in, so that a scan's borders stay."""
    low, high = tf.reduce_min(hoods.offsets, 1), tf.reduce_max(hoods.offsets, 1)
    outline = _OUTLINE * length(cells.root)
    width = hoods.extent[:, 1:2]
    least = _LEAST_OVERHANG * width
    most = width * [_MOST_OVERHANG, _MOST_OVERHANG, _LEAST_OVERHANG]
    return (
        tf.clip_by_value(cells.mean - outline, low - most, low - least),
        tf.clip_by_value(cells.mean + outline, high + least, high + most),
    )


def _strays(hoods: Neighbourhoods, indices: tf.Tensor) -> tf.Tensor:
    """`[S]`: points that hardly any other counts as a neighbour, or that float thinly near a surface."""
    listed = tf.math.bincount(indices[:, 1:], minlength=tf.shape(indices)[0])
    finest = hoods.scale
    for _ in range(2):
        finest = tf.reduce_min(tf.gather(finest, indices), 1)
    thickness = tf.gather(hoods.extent[:, 2] / hoods.extent[:, 0], hoods.indices)
    alike = as_float(hoods.joined)
    thick = tf.reduce_sum(alike * thickness, 1) > _HAZE_THICKNESS * tf.reduce_sum(alike, 1)
    return (listed < _FEWEST_LISTINGS) | (thick & (hoods.scale > _HAZE_SPARSENESS * finest))


def _noise(support: Support, normals: tf.Tensor, height: tf.Tensor, indices: tf.Tensor) -> tf.Tensor:
    """The median, over each cell's neighbours, of how far their measured points lie from the surface."""
    variance = tf.square(height) + tf.reduce_sum(normals * tf.linalg.matvec(support.spreads, normals), 1)
    # The median of a mean of n squares, as a share of its expectation (Wilson and Hilferty 1931).
    median_share = (1 - 2 / (9 * support.counts)) ** 3
    return tf.sqrt(tf.nn.relu(median(tf.gather(variance / median_share, indices))))


def nearest_cells(surface: Surface, queries: tf.Tensor, count: int, search: Search) -> tf.Tensor:
    """The `[M, count]` cells nearest each query, leaving out the loose."""
    rows = rows_where(~surface.loose)
    rows = tf.tile(rows, [-(-count // tf.size(rows))])
    return tf.gather(rows, search(tf.gather(surface.points, rows), queries, count))
