"""What each channel of a sampling decoder's noise does."""

from typing import Any

import numpy as np
import tensorflow as tf

from tfpcd.autoencoder.examples import ShapeExamples
from tfpcd.autoencoder.trained import TrainedAutoEncoder
from tfpcd.errors import UserError
from tfpcd.figures.charts import draw_overlays
from tfpcd.files import PathLike
from tfpcd.geometry.sampling import thinned
from tfpcd.layers import NoiseDecoder, NoiseLearn
from tfpcd.ops import noise
from tfpcd.ops.noise import check_seeds
from tfpcd.training.batches import held_out_example

_BACKDROP_POINTS = 4096


def study_noise(
    model: TrainedAutoEncoder, latent: np.ndarray, count: int, seed: int = 0
) -> tuple[list[dict[str, Any]], np.ndarray, np.ndarray]:
    """Decodes a latent with most of the noise held at zero.

    Returns:
        The number and deviation of up to `count` channels, the widest first; the `(count, M, 3)` points that
        each gives alone; and those that the first 1, 2, ... give together.
    """
    decoder = model.network.decoder
    if not isinstance(decoder, NoiseDecoder):
        raise UserError(
            f"The decoder of {model.run.path} is {model.run.config.model.decoder.kind}, which has no noise "
            "channels. Those of noise_append, noise_add and noise_learn can be drawn."
        )
    code = decoder.code(tf.constant(latent[None]))
    deviation = code[1].numpy()[0] if isinstance(decoder, NoiseLearn) else np.ones(decoder.noise_size)
    order = np.argsort(-deviation, kind="stable")[:count]
    normal = noise.normal(tf.constant(check_seeds(seed, 1)), tf.range(decoder.num_points), decoder.noise_size)

    def decode(channels: np.ndarray) -> np.ndarray:
        kept = np.isin(np.arange(decoder.noise_size), channels).astype(np.float32)
        return decoder.from_noise(code, normal * kept).numpy()[0]

    return (
        [{"channel": int(channel), "deviation": float(deviation[channel])} for channel in order],
        np.stack([decode(channel) for channel in order]),
        np.stack([decode(order[: i + 1]) for i in range(len(order))]),
    )


def draw_noise(
    picture: PathLike, model: TrainedAutoEncoder, points: np.ndarray, count: int, seed: int
) -> list[dict[str, Any]]:
    """Draws `study_noise` of the `(N, C)` points over those points, and returns its channels."""
    latent, center, scale = model.encode(points)
    channels, alone, together = study_noise(model, latent, count, seed)
    titles = [f"channel {row['channel']}, σ {row['deviation']:.2g}" for row in channels]
    rows = [
        dict(zip(titles, alone, strict=True)),
        {f"first {number} together": cloud for number, cloud in enumerate(together, 1)},
    ]
    backdrop = (thinned(points[:, :3], _BACKDROP_POINTS) - center) / scale
    draw_overlays(picture, rows, backdrop, model.run.config.data.up_axis)
    return channels


def input_of_test_shape(examples: ShapeExamples, number: int) -> np.ndarray:
    tests = examples.split.test
    if not 0 <= number < len(tests):
        raise UserError(f"shape must be the number of one of the {len(tests)} test shapes, not {number}.")
    return held_out_example(examples, tests[number])["input"]
