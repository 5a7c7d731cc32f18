"""The surface model's network: a code for each support point, which describes its cell of the surface.

A point's cell is the part of the surface that is nearer to it than to any other.

Shapes: S support points, K neighbours.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import keras
import tensorflow as tf

from tfpcd.layers.dense import perceptron
from tfpcd.ops.chunks import map_chunks
from tfpcd.surface.beams import Linker
from tfpcd.surface.gauge import Gauge
from tfpcd.surface.layers import EDGE_WIDTH, CellDecoder, Guess, NeighbourEncoder, normalise
from tfpcd.surface.losses import surface_losses
from tfpcd.surface.neighbourhoods import CONTENTS, Neighbourhoods
from tfpcd.surface.options import NEIGHBOURS

# Points that go through a round together. More would leave the cache.
_CHUNK = 512
# Numbers about each neighbour in the first round, and in the later ones.
_FIRST_CHANNELS, _LATER_CHANNELS = 5, 17
_LARGEST_FEATURE = 8


class Cells(NamedTuple):
    """What the network finds for each point, in the point's frame. `CellDecoder` describes the fields."""

    foot: tf.Tensor
    normal: tf.Tensor
    log_area: tf.Tensor
    mean: tf.Tensor
    root: tf.Tensor
    gain: tf.Tensor
    shift: tf.Tensor


class CellNetwork(keras.Model):
    """Rounds in which neighbours compare their guesses at the surface, then a decoder of each code.

    It also holds the two small networks of the support stage, the `gauge` and the `linker`.

    Args:
        width: Size of a code.
        stages: The number of rounds.
    """

    def __init__(self, width: int = 128, stages: int = 4, **kwargs: Any) -> None:
        super().__init__(autocast=False, **kwargs)
        self.width = width
        self.stages = [
            NeighbourEncoder(_LATER_CHANNELS if number else _FIRST_CHANNELS, width, number == stages - 1)
            for number in range(stages)
        ]
        self.decoder = CellDecoder(width)
        self.contents = perceptron(CONTENTS, (32,), width + 2 * EDGE_WIDTH, gain=1e-3)
        self.gauge, self.linker = Gauge(), Linker()
        self.built = True

    def encode(self, hoods: Neighbourhoods, chunked: bool = True) -> tuple[Cells, list[Guess]]:
        """Each point's cell, and each round's guess."""
        state, messages = tf.split(self.contents(hoods.contents), [self.width, 2 * EDGE_WIDTH], 1)
        guesses = [Guess(state, tf.zeros_like(hoods.extent), tf.zeros_like(hoods.extent), messages)]
        for stage in self.stages:
            guesses.append(self._round(stage, hoods, guesses[-1], chunked))
        last = guesses[-1]
        return Cells(last.foot, last.normal, *self.decoder(normalise(last.state), hoods.extent)), guesses[1:]

    def _round(self, stage: NeighbourEncoder, hoods: Neighbourhoods, last: Guess, chunked: bool) -> Guess:
        is_first = stage is self.stages[0]
        asked, told = tf.split(last.messages, 2, 1)
        # Each point's foot and normal in the cloud's frame.
        vectors = tf.stack([last.foot * hoods.scale[:, None], last.normal], 1)
        shown = tf.stop_gradient(tf.matmul(vectors, hoods.axes, transpose_b=True))

        def piece(start: tf.Tensor | None, stop: tf.Tensor | None) -> Guess:
            own, guess = tf.nest.map_structure(lambda part: part[start:stop], (hoods, last))
            features = _shape_features(own)
            if not is_first:
                features += _agreement_features(own, guess, shown, hoods.scale)
            geometry = tf.clip_by_value(tf.stack(features), -_LARGEST_FEATURE, _LARGEST_FEATURE)
            context = tf.gather(told, own.indices) + asked[start:stop, None]
            state = tf.zeros_like(guess.state) if is_first else guess.state
            return stage(geometry, context, state, own.extent, guess.state)

        return map_chunks(piece, tf.shape(hoods.scale)[0], _CHUNK) if chunked else piece(None, None)

    def score(self, batch: Mapping[str, tf.Tensor], training: bool) -> dict[str, tf.Tensor]:
        """The `[B]` losses of a batch of lessons."""
        return surface_losses(self, batch)


# Each feature is an `[S, K]` plane: arithmetic on rows of three is several times slower.


def _sharpening(hoods: Neighbourhoods) -> tf.Tensor:
    """Brings heights to about 1, however flat the neighbourhood is."""
    return 1 / (hoods.extent[:, 2:] + 0.002)


def _shape_features(hoods: Neighbourhoods) -> list[tf.Tensor]:
    """Where each neighbour lies."""
    x, y, z = tf.unstack(hoods.offsets, axis=-1)
    return [x, y, z, z * _sharpening(hoods), (x * x + y * y + z * z) / 3 - 1]


def _agreement_features(
    hoods: Neighbourhoods, guess: Guess, shown: tf.Tensor, scales: tf.Tensor
) -> list[tf.Tensor]:
    """How each neighbour's last guess, among all those `shown`, differs from the point's own."""
    theirs = tf.reshape(tf.gather(shown, hoods.indices), [-1, 2 * NEIGHBOURS, 3]) @ hoods.axes
    theirs = tf.unstack(tf.reshape(theirs, [-1, NEIGHBOURS, 6]), axis=-1)
    their_foot, their_normal = theirs[:3], theirs[3:]
    foot, normal = (tf.split(tf.stop_gradient(part), 3, -1) for part in (guess.foot, guess.normal))
    to_point = [offset - at for offset, at in zip(tf.unstack(hoods.offsets, axis=-1), foot, strict=True)]
    to_foot = [offset + at / hoods.scale[:, None] for offset, at in zip(to_point, their_foot, strict=True)]
    facing = _dot(their_normal, normal)
    their_height = _dot(their_normal, to_foot)
    sharpen = _sharpening(hoods)
    return [
        *to_foot,
        *((facing * a - b) * sharpen for a, b in zip(their_normal, normal, strict=True)),
        *(their_height * a * sharpen for a in their_normal),
        _dot(to_foot, normal) * sharpen,
        _dot(to_point, normal) * sharpen,
        tf.math.log(tf.gather(scales, hoods.indices) / hoods.scale[:, None]) * 3,
    ]


def _dot(first: list[tf.Tensor], second: list[tf.Tensor]) -> tf.Tensor:
    return tf.add_n([a * b for a, b in zip(first, second, strict=True)])
