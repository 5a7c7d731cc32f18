"""Moving points onto a surface. Each of the nearest cells says where a point belongs, and they vote.

Coordinates come first here, because arithmetic on rows of three is several times slower.

Shapes: M queries, V votes, P pairs of a query and a cell.
"""

from typing import NamedTuple

import tensorflow as tf

from tfpcd.ops.chunks import map_chunks
from tfpcd.ops.tracing import traced
from tfpcd.surface.layers import ERROR_FLOOR, Guide
from tfpcd.surface.network import CellNetwork
from tfpcd.surface.surface import Surface
from tfpcd.surface.vectors import as_float

VOTES = 4
_PAIRS_AT_ONCE = 4096


class Projection(NamedTuple):
    """Where `[M]` queries land.

    Attributes:
        points: `[M, 3]` float64.
        normals: `[M, 3]`, of either sign.
        error: `[M]`, the expected distance from the true surface.
        angle: `[M]`, the sine of the expected error of the normal.
    """

    points: tf.Tensor
    normals: tf.Tensor
    error: tf.Tensor
    angle: tf.Tensor


class _Ballots(NamedTuple):
    """What each cell says of each query.

    Attributes:
        move: `[3, V, M]`.
        normal: `[3, V, M]`.
        errors: `[2, V, M]`, the expected distance and the sine of the expected angle.
        log_trust: `[2, V, M]`, how much the move counts, and how much the normal.
    """

    move: tf.Tensor
    normal: tf.Tensor
    errors: tf.Tensor
    log_trust: tf.Tensor


@traced
def project(network: CellNetwork, surface: Surface, queries: tf.Tensor, cells: tf.Tensor) -> Projection:
    """Moves `[M, 3]` points onto the surface, by a vote of `[M, V]` cells."""
    votes = cells.shape[1]
    # A gather costs by its rows and hardly by their length, so the cells' small parts share a table.
    frames = [*tf.unstack(surface.axes, axis=1), surface.scale[:, None]]
    parts = [*frames, surface.foot, surface.tilt, surface.extent, surface.low, surface.high]
    table = tf.concat(parts, 1)
    widths = [part.shape[1] for part in parts]

    def ask(voters: tf.Tensor, places: tf.Tensor) -> _Ballots:
        """Of `[P]` cells about `[P, 3]` places."""
        *axes, scale, foot, tilt, extent, low, high = tf.split(tf.transpose(tf.gather(table, voters)), widths)
        offsets = tf.transpose(as_float(places - tf.gather(surface.points, voters)))
        local = _into_frame(offsets, axes) / scale
        guide = Guide(foot, tilt, extent, tf.gather(surface.gain, voters), tf.gather(surface.shift, voters))
        landing = network.decoder.project(local[:, None], guide)
        move = tf.clip_by_value(local + landing.move[:, 0], low, high) - local
        log_errors = tf.concat([landing.log_error, landing.log_angle], 0)
        error, angle = tf.split(tf.nn.relu(tf.exp(tf.minimum(log_errors, 0)) - ERROR_FLOOR), 2)
        ballots = _Ballots(
            move=_out_of_frame(move, axes) * scale,
            normal=_out_of_frame(landing.normal[:, 0], axes),
            errors=tf.concat([error * scale, angle], 0),
            # A cell counts by its expected error, and less for a point that lies far outside it.
            log_trust=-2 * log_errors - tf.reduce_sum(local * local, 0),
        )
        return _Ballots(*(tf.reshape(part, [part.shape[0], votes, -1]) for part in ballots))

    def piece(start: tf.Tensor, stop: tf.Tensor) -> Projection:
        voters = tf.reshape(tf.transpose(cells[start:stop]), [-1])
        places = queries[start:stop]
        move, normal, errors = _tally(ask(voters, tf.concat([places] * votes, 0)))
        return Projection(
            places + tf.cast(tf.transpose(move), tf.float64), tf.transpose(normal), *tf.unstack(errors)
        )

    return map_chunks(piece, tf.shape(queries)[0], _PAIRS_AT_ONCE // votes)


def _tally(ballots: _Ballots) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """The `[3, M]` move and normal, and the `[2, M]` errors."""
    if ballots.move.shape[1] == 1:
        return ballots.move[:, 0], ballots.normal[:, 0], ballots.errors[:, 0]
    for_move, for_normal = (tf.exp(part - tf.reduce_max(part, 0)) for part in tf.unstack(ballots.log_trust))
    move = tf.reduce_sum(ballots.move * (for_move / tf.reduce_sum(for_move, 0)), 1)
    is_opposed = tf.reduce_sum(ballots.normal * ballots.normal[:, :1], 0) < 0
    normal = tf.reduce_sum(ballots.normal * tf.where(is_opposed, -for_normal, for_normal), 1)
    return move, tf.math.l2_normalize(normal, 0), tf.reduce_mean(ballots.errors, 1)


def _into_frame(vectors: tf.Tensor, axes: list[tf.Tensor]) -> tf.Tensor:
    """`[3, P]` vectors along the axes, which come as the three `[3, P]` rows of their matrices."""
    return tf.add_n([along * row for along, row in zip(tf.unstack(vectors), axes, strict=True)])


def _out_of_frame(vectors: tf.Tensor, axes: list[tf.Tensor]) -> tf.Tensor:
    return tf.stack([tf.reduce_sum(vectors * row, 0) for row in axes])
