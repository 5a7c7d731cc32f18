"""A trained auto-encoder behind a NumPy interface."""

from numbers import Integral
from typing import Any

import numpy as np
import tensorflow as tf

from tfpcd.autoencoder.examples import ShapeExamples
from tfpcd.autoencoder.network import AutoEncoder
from tfpcd.autoencoder.scoring import score_methods
from tfpcd.autoencoder.signatures import autoencoder_samples, autoencoder_signatures
from tfpcd.errors import UserError
from tfpcd.geometry.cloud import Cloud, check_finite
from tfpcd.layers.mlp import refusal
from tfpcd.ops.noise import check_seeds
from tfpcd.runs.folder import Run
from tfpcd.serving.checking import Sample
from tfpcd.serving.limits import Limits
from tfpcd.task import Scoring, Trained

MAX_OUTPUT_POINTS = 200_000_000


class TrainedAutoEncoder(Trained):
    """Each method takes one shape or a batch, and answers in kind. A `Cloud` stands for its points.

    The clouds of a batch may have unequal sizes, as a list or a ragged tensor.
    """

    description = "an auto-encoder"
    command = "tfpcd reconstruct"
    scoring_options = ("picture", "clouds", "radius", "emd", "baselines")
    max_input_points = 1_000_000
    max_output_points = 4_000_000

    def __init__(self, run: Run, network: AutoEncoder) -> None:
        self.run, self.network = run, network
        points = tf.TensorSpec([None, None, network.channels], tf.float64)
        latent = tf.TensorSpec([None, network.latent_size])
        count = tf.TensorSpec([], tf.int32)
        seeds = tf.TensorSpec([None], tf.int32)
        self._encode = tf.function(network.encode, [points], autograph=False)
        self._decode = tf.function(network.decode, [latent, count, seeds], autograph=False)

    def encode(self, points: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The latent of `(N, C)` or `(B, N, C)` points, with the centre and scale of their frame."""
        if isinstance(points, tf.RaggedTensor):
            points = points.to_list()
        if _has_unequal_sizes(points):
            latents, centers, scales = zip(*map(self.encode, points), strict=True)
            return np.stack(latents), np.stack(centers), np.stack(scales)
        points = np.asarray(points.points if isinstance(points, Cloud) else points, np.float64)
        channels = self.network.channels
        if points.ndim not in (2, 3) or points.shape[-1] != channels or points.size == 0:
            raise UserError(
                f"points must have shape (N, {channels}) or (B, N, {channels}), not {points.shape}."
            )
        check_finite(points, "points")
        latent, center, scale = (
            part.numpy() for part in self._encode(points.reshape(-1, *points.shape[-2:]))
        )
        if not np.ptp(points[..., :3], axis=-2).any(-1).all():
            raise UserError("points has too few points: a shape needs at least 2 distinct ones.")
        return (latent, center, scale) if points.ndim == 3 else (latent[0], center[0], scale[0])

    def decode(self, latent: Any, num_points: int | None = None, seed: Any = 0) -> np.ndarray:
        """Points in the unit frame, from an `(L,)` or `(B, L)` latent. `seed` may be one a shape."""
        latent = np.asarray(latent, np.float32)
        size = self.network.latent_size
        if latent.ndim not in (1, 2) or latent.shape[-1] != size or not np.isfinite(latent).all():
            raise UserError(
                f"latent must be finite and have shape ({size},) or (B, {size}), not {latent.shape}."
            )
        batch = latent.reshape(-1, size)
        count = self.output_count(num_points, len(batch))
        points = self._decode(batch, np.int32(count), check_seeds(seed, len(batch))).numpy()
        return points if latent.ndim == 2 else points[0]

    def output_count(self, num_points: int | None, shapes: int = 1) -> int:
        """The points to decode for each of `shapes` shapes. Without `num_points`, as many as in training."""
        decoder = self.network.decoder
        count = decoder.num_points if num_points is None else num_points
        if not isinstance(count, Integral) or not 1 <= int(count) <= MAX_OUTPUT_POINTS // max(shapes, 1):
            raise UserError(
                f"num_points must be a whole number from 1 to {MAX_OUTPUT_POINTS:,}, not {count}."
            )
        if decoder.fixed_count and count != decoder.num_points:
            raise UserError(refusal(decoder.num_points))
        return int(count)

    def reconstruct(self, points: Any, num_points: int | None = None, seed: Any = 0) -> np.ndarray:
        """`num_points` float64 points on the shape of `(N, C)` or `(B, N, C)` points, in their frame."""
        latent, center, scale = self.encode(points)
        return (
            self.decode(latent, num_points, seed) * np.asarray(scale)[..., None, None] + center[..., None, :]
        )

    def evaluate(self, examples: ShapeExamples, shapes: np.ndarray, options: Scoring) -> dict[str, Any]:
        return score_methods(self.reconstruct, examples, shapes, options)

    def signatures(self, limits: Limits) -> dict[str, Any]:
        return autoencoder_signatures(self.network, limits)

    def samples(self, limits: Limits) -> dict[str, Sample]:
        return autoencoder_samples(self, limits)


def _has_unequal_sizes(points: Any) -> bool:
    """Whether `points` is a list of clouds that does not make one array."""
    if not isinstance(points, list | tuple) or not points:
        return False
    return isinstance(points[0], Cloud) or (np.ndim(points[0]) == 2 and len(set(map(len, points))) > 1)
