"""What every decoder has in common."""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf


class Decoder(keras.layers.Layer):
    """A `[B, L]` latent to `[B, M, 3]` points. A subclass writes `build` and `points`.

    Args:
        num_points: The output count when a call gives none.

    Attributes:
        fixed_count: True if `num_points` is the only count that the decoder can give.
    """

    fixed_count = False

    def __init__(self, num_points: int = 1024, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.num_points = num_points
        self.seeds = keras.random.SeedGenerator()

    def code(self, latent: tf.Tensor, training: bool = False) -> Any:
        """The work that is done once a shape. Its result is handed to `points`."""
        return latent

    def points(self, code: Any, seed: tf.Tensor, indices: tf.Tensor, training: bool = False) -> tf.Tensor:
        """Some points of each shape's endless sample.

        Args:
            code: What `code` returned.
            seed: `[B]` int32. Draw noise from it with `tfpcd.ops.noise`.
            indices: `[M]` consecutive int32, the places of the wanted points in the sample.
            training: Whether this is a training step.

        Returns:
            `[B, M, 3]`.
        """
        raise NotImplementedError

    def call(
        self, latent: tf.Tensor, num_points: Any = None, seed: Any = None, training: bool = False
    ) -> tf.Tensor:
        """Decodes `num_points` points. `seed` is one integer or `[B]`; without it, the noise is fresh."""
        batch = tf.shape(latent)[:1]
        count = self.num_points if num_points is None else num_points
        seed = self._fresh_seeds(batch) if seed is None else tf.broadcast_to(tf.cast(seed, tf.int32), batch)
        points = self.points(self.code(latent, training), seed, tf.range(count), training)
        return tf.ensure_shape(tf.cast(points, tf.float32), [latent.shape[0], tf.get_static_value(count), 3])

    def _fresh_seeds(self, batch: tf.Tensor) -> tf.Tensor:
        # The generator gives all replicas the same numbers.
        context = tf.distribute.get_replica_context()
        replica = context.replica_id_in_sync_group if context else 0
        key = tf.random.fold_in(tf.cast(self.seeds.next(), tf.int32), replica)
        return tf.random.stateless_uniform(batch, key, 0, tf.int32.max, tf.int32)

    def compute_output_spec(
        self, latent: keras.KerasTensor, num_points: Any = None, seed: Any = None, training: bool = False
    ) -> keras.KerasTensor:
        count = self.num_points if num_points is None else num_points
        return keras.KerasTensor((latent.shape[0], count if isinstance(count, int) else None, 3))

    def compute_output_shape(self, input_shape: Sequence[int]) -> tuple[int, ...]:
        return (input_shape[0], self.num_points, 3)
