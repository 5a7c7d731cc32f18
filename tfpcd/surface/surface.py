"""The surface that a cell network reads from a scan."""

import tensorflow as tf

from tfpcd.ops.chunks import map_chunks
from tfpcd.surface.neighbourhoods import Neighbourhoods, neighbourhoods, offsets_to, squared_length
from tfpcd.surface.network import CellNetwork
from tfpcd.surface.search import Search

# In standard deviations of the cell. The corner of a square lies at 2.45.
_CELL_REACH = 2.5
# The risk up to which a projection is trusted, and how fast trust falls beyond it. A point falls back only
# part of the way, since a full retreat would leave a hole.
_SURE, _RETREAT, _FARTHEST_RETREAT = 0.015, 10.0, 0.7
# The mean squared distance from a surface to its nearest point, in spacings, up to which a scan is even.
_EVEN = 0.21
# The expected error, in spacings, below which a surface counts as plain.
_PLAIN = 0.12
# How far past its outermost neighbours a cell may reach, in widths of the neighbourhood. A line has no width.
_OVERHANG = 0.1


def _strays(hoods: Neighbourhoods, indices: tf.Tensor) -> tf.Tensor:
    """`[N]`: points that hardly any other counts as a neighbour, or that float thinly near a surface."""
    listed = tf.math.bincount(indices[:, 1:], minlength=tf.shape(indices)[0])
    finest = hoods.scale
    for _ in range(2):
        finest = tf.reduce_min(tf.gather(finest, indices), 1)
    return (listed < 2) | ((hoods.scale > 5 * finest) & (hoods.extent[:, 2] > 0.3 * hoods.extent[:, 0]))


class Surface:
    """The cells of `[N, 3]` float64 points, whose `[N, K]` nearest are given.

    Attributes:
        hoods: The neighbourhoods.
        area: `[N]`, each cell's.
        centres: `[N, 3]` float64, each cell's mean.
        normals: `[N, 3]`, of either sign.
        bounds: The `[N, 3]` corners of the box, in its own frame, that each cell stays in.
        gappiness: 1 for an even scan, and more where points must be made farther from the measured ones.
        roots: `[N, 3, 3]`, which take vectors of unit covariance to offsets from those.
    """

    def __init__(self, network: CellNetwork, points: tf.Tensor, indices: tf.Tensor, search: Search) -> None:
        self.network, self.points, self.search = network, points, search
        hoods = neighbourhoods(points, indices)
        self.cells = cells = network.encode(hoods)[0]
        self.hoods = hoods._replace(loose=hoods.loose | _strays(hoods, indices))
        to_cloud = hoods.axes * hoods.scale[:, None, None]
        self.area = tf.exp(tf.clip_by_value(cells.log_area, -5, 3)) * tf.square(hoods.scale)
        self.centres = points + tf.cast(tf.linalg.matvec(to_cloud, cells.mean), tf.float64)
        self.normals = tf.linalg.matvec(hoods.axes, cells.normal)
        overhang = _OVERHANG * hoods.extent[:, 1:2]
        self.bounds = tf.reduce_min(hoods.offsets, 1) - overhang, tf.reduce_max(hoods.offsets, 1) + overhang
        self.roots = to_cloud @ cells.root
        reach = squared_length(cells.mean - cells.foot) + tf.reduce_sum(tf.square(cells.root), [1, 2])
        weights = tf.exp(tf.minimum(cells.log_area, 1))
        mean_reach = tf.reduce_sum(weights * tf.minimum(reach, 1)) / tf.reduce_sum(weights)
        self.gappiness = 1 + 5 * tf.nn.relu(mean_reach / _EVEN - 1)

    def owners(self, queries: tf.Tensor, count: int = 1) -> tf.Tensor:
        """The `[M, count]` cells nearest each query. Loose points have none."""
        rows = tf.cast(tf.where(~self.hoods.loose)[:, 0], tf.int32)
        rows = tf.tile(rows, [-(-count // tf.size(rows))])
        return tf.gather(rows, self.search(tf.gather(self.points, rows), queries, count))

    def confine(self, queries: tf.Tensor, owners: tf.Tensor) -> tf.Tensor:
        """Draws `[M, 3]` points that lie far outside their `[M]` cells back in, so that borders stay."""
        offsets, scale = (
            queries - tf.gather(self.centres, owners),
            tf.gather(self.hoods.scale, owners)[:, None],
        )
        local = tf.cast(offsets, tf.float32) / scale  # Fourth powers of a tile's units could underflow.
        spread = tf.linalg.matvec(tf.gather(self.roots, owners), local, transpose_a=True) / scale
        inside = tf.math.divide_no_nan(_CELL_REACH * tf.sqrt(squared_length(spread)), squared_length(local))
        return queries - offsets * tf.cast(tf.nn.relu(1 - inside), tf.float64)[:, None]

    def project(self, queries: tf.Tensor, owners: tf.Tensor) -> tf.Tensor:
        """Moves `[M, 3]` points onto the surface: by one owner each, or warily by a vote of `[M, V]`."""
        hoods, cells, votes = self.hoods, self.cells, owners.shape[1]

        def piece(start: tf.Tensor, stop: tf.Tensor) -> tf.Tensor:
            rows = tf.reshape(owners[start:stop], [-1])
            offsets = -offsets_to(self.points, owners[start:stop], queries[start:stop])
            axes, scale = tf.gather(hoods.axes, rows), tf.gather(hoods.scale, rows)[:, None, None]
            local = tf.reshape(offsets, [-1, 1, 3]) @ axes / scale
            described = cells.foot, cells.normal, hoods.extent, cells.condition
            move, log_error = self.network.decoder.project(local, *(tf.gather(d, rows) for d in described))
            if votes == 1:
                return tf.matmul(move * scale, axes, transpose_b=True)[:, 0]
            foot, low, high = (tf.gather(part, rows)[:, None] for part in (cells.foot, *self.bounds))
            landed = tf.minimum(tf.maximum(local + move, low), high)
            moves, feet = (
                tf.reshape(tf.matmul((to - local) * scale, axes, transpose_b=True), [-1, votes, 3])
                for to in (landed, foot)
            )
            # A cell counts by its expected error, and less for a point that lies far outside it.
            trust = tf.reshape(-2 * log_error - squared_length(local), [-1, 1, votes])
            move = (tf.nn.softmax(trust) @ moves)[:, 0]
            # Where the cells are unsure, a point far from the nearest foot falls back towards it.
            back = feet[:, 0] - move
            error = tf.reduce_mean(tf.reshape(tf.exp(log_error), [-1, votes]), 1)
            # Wide gaps are normal in a random scan. That excuses the distance, if the surface is plain.
            excuse = 1 + (self.gappiness - 1) / (1 + tf.square(tf.square(error / _PLAIN)))
            risk = error * (0.1 + squared_length(back / scale[::votes, 0]) / excuse)
            doubt = _RETREAT * tf.nn.relu(risk - _SURE)
            return move + (_FARTHEST_RETREAT * doubt / (1 + doubt))[:, None] * back

        return queries + tf.cast(map_chunks(piece, tf.shape(queries)[0], 4096 // votes), tf.float64)
