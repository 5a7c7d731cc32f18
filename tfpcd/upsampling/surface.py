"""The surface that a cell network reads from a scan."""

from typing import Any

import tensorflow as tf

from tfpcd.models.cells import CellNetwork
from tfpcd.ops.chunks import map_chunks
from tfpcd.ops.neighbourhoods import neighbourhoods, offsets_to, squared_length
from tfpcd.upsampling.search import Search

# In standard deviations of the cell. The corner of a square lies at 2.45.
_CELL_REACH = 2.5
# An expected error, in spacings, up to which a projection is trusted, and how fast trust falls beyond it.
_SURE, _RETREAT = 0.06, 2.0


class Surface:
    """The cells of `[N, 3]` float64 points, whose `[N, K]` nearest are given.

    Attributes:
        hoods: The neighbourhoods.
        area: `[N]`, each cell's.
        centres: `[N, 3]` float64, each cell's mean.
        normals: `[N, 3]`, of either sign.
        roots: `[N, 3, 3]`, which take vectors of unit covariance to offsets from those.
    """

    def __init__(self, network: CellNetwork, points: tf.Tensor, indices: tf.Tensor, search: Search) -> None:
        self.network, self.points, self.search = network, points, search
        hoods = neighbourhoods(points, indices)
        self.cells = cells = network.encode(hoods)[0]
        # A point is loose too if hardly any other counts it as a neighbour.
        listed = tf.math.bincount(indices[:, 1:], minlength=tf.shape(points)[0])
        self.hoods = hoods._replace(loose=hoods.loose | (listed < 2))
        self.to_cloud = hoods.axes * hoods.scale[:, None, None]
        self.area = tf.exp(tf.clip_by_value(cells.log_area, -5, 3)) * tf.square(hoods.scale)
        self.centres = points + tf.cast(tf.linalg.matvec(self.to_cloud, cells.mean), tf.float64)
        self.normals = tf.linalg.matvec(hoods.axes, cells.normal)
        self.roots = self.to_cloud @ cells.root

    def owners(self, queries: tf.Tensor, count: int = 1) -> tf.Tensor:
        """The `[M, count]` cells nearest each query. Loose points have none."""
        rows = tf.cast(tf.where(~self.hoods.loose)[:, 0], tf.int32)
        rows = tf.tile(rows, [-(-count // tf.size(rows))])
        return tf.gather(rows, self.search(tf.gather(self.points, rows), queries, count))

    def confine(self, queries: tf.Tensor, owners: tf.Tensor) -> tf.Tensor:
        """Draws `[M, 3]` points that lie far outside their `[M]` cells back in, so that borders stay."""
        offsets = tf.cast(queries - tf.gather(self.centres, owners), tf.float32)
        spread = tf.linalg.matvec(tf.gather(self.roots, owners), offsets, transpose_a=True)
        inside = tf.math.divide_no_nan(_CELL_REACH * tf.sqrt(squared_length(spread)), squared_length(offsets))
        return queries - tf.cast(offsets * tf.nn.relu(1 - inside)[:, None], tf.float64)

    def project(self, queries: tf.Tensor, owners: tf.Tensor) -> tf.Tensor:
        """Moves `[M, 3]` points onto the surface, by a vote of their `[M, V]` owners."""
        hoods, cells, votes = self.hoods, self.cells, owners.shape[1]

        def piece(start: tf.Tensor, stop: tf.Tensor) -> Any:
            rows = tf.reshape(owners[start:stop], [-1])
            offsets = tf.reshape(
                -offsets_to(self.points, owners[start:stop], queries[start:stop]), [-1, 1, 3]
            )
            axes, scale = tf.gather(hoods.axes, rows), tf.gather(hoods.scale, rows)[:, None, None]
            local = offsets @ axes / scale
            described = (
                tf.gather(part, rows) for part in (cells.foot, cells.normal, hoods.extent, cells.condition)
            )
            move, log_error = self.network.decoder.project(local, *described)
            if votes > 1:
                # Where the network is unsure, the point falls back towards the foot, which is surely near.
                doubt = tf.clip_by_value((tf.exp(log_error) - _SURE) * _RETREAT, 0, 0.8)[..., None]
                move += doubt * (tf.gather(cells.foot, rows)[:, None] - local - move)
            move = tf.reshape(tf.matmul(move * scale, axes, transpose_b=True), [-1, votes, 3])
            if votes == 1:
                return move[:, 0]
            # A cell counts by its expected error, and less for a point that lies far outside it.
            distances = tf.reshape(squared_length(local), [-1, votes])
            trust = -2 * tf.reshape(log_error, [-1, votes]) - distances
            return (tf.nn.softmax(trust)[:, None] @ move)[:, 0]

        return queries + tf.cast(map_chunks(piece, tf.shape(queries)[0], 4096 // votes), tf.float64)
