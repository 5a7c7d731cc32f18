"""The surface that a cell network reads from a scan."""

from typing import Any

import tensorflow as tf

from tfpcd.models.cells import CellNetwork
from tfpcd.ops.chunks import map_chunks
from tfpcd.ops.neighbourhoods import neighbourhoods, offsets_to, squared_length
from tfpcd.upsampling.search import Search


class Surface:
    """The cells of `[N, 3]` float64 points, whose `[N, K]` nearest are given.

    Attributes:
        hoods: The neighbourhoods.
        area: `[N]`, each cell's.
        centres: `[N, 3]` float64, each cell's mean.
        roots: `[N, 3, 3]`, which take vectors of unit covariance to offsets from those.
    """

    def __init__(self, network: CellNetwork, points: tf.Tensor, indices: tf.Tensor, search: Search) -> None:
        self.network, self.points, self.search = network, points, search
        self.hoods = hoods = neighbourhoods(points, indices)
        self.cells = cells = network.encode(hoods)[0]
        self.to_cloud = hoods.axes * hoods.scale[:, None, None]
        self.area = tf.exp(tf.clip_by_value(cells.log_area, -5, 3)) * tf.square(hoods.scale)
        self.centres = points + tf.cast(tf.linalg.matvec(self.to_cloud, cells.mean), tf.float64)
        self.roots = self.to_cloud @ cells.root

    def owners(self, queries: tf.Tensor, count: int = 1) -> tf.Tensor:
        """The `[M, count]` cells nearest each query. Loose points have none."""
        rows = tf.cast(tf.where(~self.hoods.loose)[:, 0], tf.int32)
        rows = tf.tile(rows, [-(-count // tf.size(rows))])
        return tf.gather(rows, self.search(tf.gather(self.points, rows), queries, count))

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
            move = tf.reshape(tf.matmul(move * scale, axes, transpose_b=True), [-1, votes, 3])
            if votes == 1:
                return move[:, 0]
            # A cell counts by its expected error, and less for a point that lies far outside it.
            distances = tf.reshape(squared_length(local), [-1, votes])
            trust = -2 * tf.reshape(log_error, [-1, votes]) - 1.5 * distances
            return (tf.nn.softmax(trust)[:, None] @ move)[:, 0]

        return queries + tf.cast(map_chunks(piece, tf.shape(queries)[0], 4096 // votes), tf.float64)
