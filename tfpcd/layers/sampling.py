"""NoiseAppend, NoiseAdd and NoiseLearn: three ways to sample features for one shared point decoder."""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from tfpcd.layers.decoder import Decoder
from tfpcd.layers.dense import DenseBlock, Stack, output_block
from tfpcd.ops import noise
from tfpcd.ops.xla import kernel

_compiled_normal = kernel(noise.normal)


class NoiseDecoder(Decoder):
    """Decodes each point from the latent and its own Gaussian noise.

    Args:
        hidden: Widths of the point decoder's hidden layers.

    Attributes:
        noise_size: Channels of noise a point.
    """

    noise_size: int

    def __init__(self, hidden: Sequence[int] = (256, 128, 64), **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.hidden = tuple(hidden)

    def build(self, input_shape: Sequence[int]) -> None:
        self.noise_size = input_shape[-1]
        self._build_network(input_shape[-1])

    def _build_network(self, channels: int) -> None:
        blocks = [DenseBlock(units, dtype=self.dtype_policy) for units in self.hidden]
        self.network = Stack(channels, [*blocks, output_block(3)])

    def _from_gaussian(
        self, mean: tf.Tensor, deviation: tf.Tensor, normal: tf.Tensor, training: bool
    ) -> tf.Tensor:
        if training:
            return self.network(normal, shared=(mean, deviation), training=True)
        return self.network(mean[:, None] + deviation[:, None] * normal, training=False)

    def from_noise(self, code: Any, normal: tf.Tensor, training: bool = False) -> tf.Tensor:
        """`[B, M, 3]` points from `[B, M, noise_size]` standard normal noise."""
        raise NotImplementedError

    def points(self, code: Any, seed: tf.Tensor, indices: tf.Tensor, training: bool = False) -> tf.Tensor:
        normal = (_compiled_normal if training else noise.normal)(seed, indices, self.noise_size)
        return self.from_noise(code, tf.cast(normal, self.compute_dtype), training)


@keras.saving.register_keras_serializable("tfpcd")
class NoiseAppend(NoiseDecoder):
    """A point's feature is the latent followed by `noise_size` channels of noise."""

    def __init__(self, hidden: Sequence[int] = (256, 128, 64), noise_size: int = 16, **kwargs: Any) -> None:
        super().__init__(hidden, **kwargs)
        self.noise_size = noise_size

    def build(self, input_shape: Sequence[int]) -> None:
        self._build_network(input_shape[-1] + self.noise_size)

    def from_noise(self, code: Any, normal: tf.Tensor, training: bool = False) -> tf.Tensor:
        return self.network(normal, shared=code, training=training)


@keras.saving.register_keras_serializable("tfpcd")
class NoiseAdd(NoiseDecoder):
    """A point's feature is the latent plus noise of unit variance."""

    def from_noise(self, code: Any, normal: tf.Tensor, training: bool = False) -> tf.Tensor:
        return self._from_gaussian(code, tf.ones_like(code), normal, training)


@keras.saving.register_keras_serializable("tfpcd")
class NoiseLearn(NoiseDecoder):
    """A point's feature is the latent plus noise, whose variance a small network reads from the latent.

    Args:
        hidden: Widths of the point decoder's hidden layers.
        variance_hidden: Widths of that network's hidden layers.
    """

    def __init__(
        self, hidden: Sequence[int] = (256, 128, 64), variance_hidden: Sequence[int] = (32,), **kwargs: Any
    ) -> None:
        super().__init__(hidden, **kwargs)
        self.variance_hidden = tuple(variance_hidden)

    def build(self, input_shape: Sequence[int]) -> None:
        super().build(input_shape)
        widths = (*self.variance_hidden, self.noise_size)
        blocks = [DenseBlock(units, batch_norm=False, dtype=self.dtype_policy) for units in widths]
        self.log_variance = Stack(self.noise_size, blocks)

    def code(self, latent: tf.Tensor, training: bool = False) -> Any:
        """The mean and the standard deviation of the features, `[B, L]` each."""
        return latent, tf.exp(self.log_variance(latent) / 2)

    def from_noise(self, code: Any, normal: tf.Tensor, training: bool = False) -> tf.Tensor:
        mean, deviation = code
        return self._from_gaussian(mean, deviation, normal, training)
