"""The upsampler's network: a code for each point, which describes its cell of the surface.

Shapes: N points, K neighbours, Q queries a point.
"""

import functools
from collections.abc import Mapping
from typing import Any, NamedTuple

import keras
import tensorflow as tf

from tfpcd.ops.chunks import map_chunks
from tfpcd.surface.layers import EDGE_WIDTH, CellDecoder, NeighbourEncoder, normalise
from tfpcd.surface.neighbourhoods import NEIGHBOURS, Neighbourhoods, neighbourhoods, squared_length

_CHUNK = 512


class Cells(NamedTuple):
    """What the network finds for each point, in the point's frame. `CellDecoder` describes the fields."""

    foot: tf.Tensor
    normal: tf.Tensor
    log_area: tf.Tensor
    mean: tf.Tensor
    root: tf.Tensor
    condition: tf.Tensor


def _length(vectors: tf.Tensor) -> tf.Tensor:
    return tf.sqrt(squared_length(vectors) + 1e-6)


class CellNetwork(keras.Model):
    """Rounds in which neighbours compare their guesses at the surface, then a decoder of each code.

    Args:
        width: Size of a code.
        stages: The number of rounds.
    """

    def __init__(self, width: int = 128, stages: int = 4, **kwargs: Any) -> None:
        super().__init__(autocast=False, **kwargs)
        self.width = width
        self.stages = [
            NeighbourEncoder(17 if number else 5, width, number == stages - 1) for number in range(stages)
        ]
        self.decoder = CellDecoder(width)
        self.built = True

    def encode(self, hoods: Neighbourhoods, chunked: bool = True) -> tuple[Cells, list[Any]]:
        """Each point's cell, and each round's guess at its foot and normal."""
        total = tf.shape(hoods.scale)[0]
        last: Any = None
        guesses = []
        for stage in self.stages:
            shared = None if last is None else self._shared(hoods, *last[1:])
            piece = functools.partial(self._round, stage, hoods, last, shared)
            last = map_chunks(piece, total, _CHUNK) if chunked else piece(None, None)
            guesses.append(last[1:3])
        state, foot, normal, _ = last
        return Cells(foot, normal, *self.decoder(normalise(state), hoods.extent)), guesses

    @staticmethod
    def _shared(hoods: Neighbourhoods, foot: tf.Tensor, normal: tf.Tensor, messages: tf.Tensor) -> Any:
        """What a point shows its neighbours: its foot and normal in the cloud's frame, and its message."""
        vectors = tf.stack([foot * hoods.scale[:, None], normal], 1)
        return tf.stop_gradient(tf.matmul(vectors, hoods.axes, transpose_b=True)), messages[:, EDGE_WIDTH:]

    def _round(
        self, stage: NeighbourEncoder, hoods: Neighbourhoods, last: Any, shared: Any, *span: Any
    ) -> Any:
        rows = slice(*span)
        own = Neighbourhoods(*(part[rows] for part in hoods))
        # Each feature is an [N, K] plane: arithmetic on rows of three is several times slower.
        x, y, z = tf.unstack(own.offsets, axis=-1)
        sharpen = 1 / (own.extent[:, 2:] + 0.002)
        features = [x, y, z, z * sharpen, (x * x + y * y + z * z) / 3 - 1]
        if last is None:
            state, context = tf.zeros([tf.shape(x)[0], self.width]), tf.zeros([])
        else:
            state, foot, normal, messages = (part[rows] for part in last)
            context = tf.gather(shared[1], own.indices) + messages[:, None, :EDGE_WIDTH]
            theirs = tf.reshape(tf.gather(shared[0], own.indices), [-1, 2 * NEIGHBOURS, 3]) @ own.axes
            theirs = tf.unstack(tf.reshape(theirs, [-1, NEIGHBOURS, 6]), axis=-1)
            foot, normal = (tf.split(tf.stop_gradient(part), 3, -1) for part in (foot, normal))
            raw = [offset - at for offset, at in zip((x, y, z), foot, strict=True)]
            apart = [offset + at / own.scale[:, None] for offset, at in zip(raw, theirs[:3], strict=True)]
            facing, their_height = _dot(theirs[3:], normal), _dot(theirs[3:], apart)
            features += [
                *apart,
                *((facing * a - b) * sharpen for a, b in zip(theirs[3:], normal, strict=True)),
                *(their_height * a * sharpen for a in theirs[3:]),
                _dot(apart, normal) * sharpen,
                _dot(raw, normal) * sharpen,
                tf.math.log(tf.gather(hoods.scale, own.indices) / own.scale[:, None]) * 3,
            ]
        return stage(tf.clip_by_value(tf.stack(features, -1), -8, 8), context, state, own.extent)

    def score(self, batch: Mapping[str, tf.Tensor], training: bool) -> dict[str, tf.Tensor]:
        """The `[B]` losses of a batch of scans from `simulate_scan`, in units of the spacing."""
        scans, size = tf.shape(batch["points"])[0], batch["points"].shape[1]
        batch = {**batch, "neighbours": batch["neighbours"] + size * tf.range(scans)[:, None, None]}
        flat = {name: tf.reshape(values, [-1, *values.shape[2:]]) for name, values in batch.items()}
        hoods = neighbourhoods(flat["points"], flat["neighbours"])
        cells, guesses = self.encode(hoods, chunked=False)
        to_local = hoods.axes / hoods.scale[:, None, None]
        foot, mean = tf.unstack(tf.stack([flat["foot"], flat["mean"]], 1) @ to_local, axis=1)
        normal = (flat["normal"][:, None] @ hoods.axes)[:, 0]
        spread = tf.matmul(to_local, flat["spread"], transpose_a=True) @ to_local
        area = tf.minimum(flat["area"] / tf.square(hoods.scale), 10)

        moves, log_error = self.decoder.project(
            flat["queries"] @ to_local, cells.foot, cells.normal, hoods.extent, cells.condition
        )
        errors = _length(moves - flat["moves"] @ to_local)
        known = tf.stop_gradient(tf.math.log(errors + 0.01))
        share = tf.minimum(area, 4)  # A cell counts by the outputs that it gets.
        spread_error = tf.matmul(cells.root, cells.root, transpose_b=True) - spread
        terms = {
            "surface": share * tf.reduce_mean(errors, 1),
            "error": 0.003 * share * tf.reduce_mean(tf.square(log_error - known), 1),
            "foot": sum(0.1 * _length(guess - foot) for guess, _ in guesses),
            "normal": sum(0.03 * _length(tf.linalg.cross(guess, normal)) for _, guess in guesses),
            "area": 0.1 * (tf.exp(cells.log_area) - area - area * cells.log_area + tf.math.xlogy(area, area)),
            "mean": 0.15 * share * _length(cells.mean - mean),
            "spread": 0.15 * share * tf.sqrt(tf.reduce_sum(tf.square(spread_error), [1, 2]) + 1e-6),
        }
        weights = tf.reshape(tf.where(hoods.loose, 0.0, flat["whole"]), [scans, size])
        weights /= tf.maximum(tf.reduce_sum(weights, 1, keepdims=True), 1)
        losses = {
            name: tf.reduce_sum(weights * tf.reshape(term, [scans, size]), 1) for name, term in terms.items()
        }
        return {"loss": tf.add_n(list(losses.values())), **losses}


def _dot(first: list[tf.Tensor], second: list[tf.Tensor]) -> tf.Tensor:
    return tf.add_n([a * b for a, b in zip(first, second, strict=True)])
