"""Dense layers that act on each point alike."""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from tfpcd.ops.batch_norm import EPSILON, batch_norm_prelu


def product(inputs: tf.Tensor, kernel: tf.Tensor) -> tf.Tensor:
    """`inputs @ kernel` along the last axis, as one flat matrix product."""
    return _like(tf.matmul(_rows(inputs), kernel), inputs)


def _rows(values: tf.Tensor) -> tf.Tensor:
    return tf.reshape(values, [-1, values.shape[-1]])


def _like(rows: tf.Tensor, inputs: tf.Tensor) -> tf.Tensor:
    return tf.reshape(rows, [*keras.ops.shape(inputs)[:-1], rows.shape[-1]])


@keras.saving.register_keras_serializable("tfpcd")
class DenseBlock(keras.layers.Layer):
    """Dense with bias, batch norm and activation: `[..., C]` to `[..., units]`.

    Training normalises over the global batch of all replicas. Inference folds the norm into the kernel, and
    uses no XLA.

    Args:
        units: Output channels.
        activation: "prelu" with a slope a channel, "relu", or None.
        batch_norm: Whether to normalise.
        gain: Scales the initial kernel.
    """

    momentum = 0.9

    def __init__(
        self,
        units: int,
        activation: str | None = "prelu",
        batch_norm: bool = True,
        gain: float = 1.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if activation not in ("prelu", "relu", None):
            raise ValueError(f'activation must be "prelu", "relu" or None, not {activation!r}.')
        self.units, self.activation, self.batch_norm, self.gain = units, activation, batch_norm, gain

    def build(self, input_shape: Sequence[Any]) -> None:
        def vector(name: str, value: float, **kwargs: Any) -> keras.Variable:
            constant = keras.initializers.Constant(value)
            return self.add_weight(
                shape=(self.units,), initializer=constant, name=name, autocast=False, **kwargs
            )

        initializer = keras.initializers.VarianceScaling(self.gain**2, "fan_avg", "uniform")
        shape = (input_shape[-1], self.units)
        self.kernel = self.add_weight(shape=shape, initializer=initializer, name="kernel", autocast=False)
        self.bias = vector("bias", 0)
        if self.activation == "prelu":
            self.slope = vector("slope", 0.25)
        if self.batch_norm:
            self.gamma, self.beta = vector("gamma", 1), vector("beta", 0)
            shared = {"trainable": False, "aggregation": "only_first_replica"}
            self.mean, self.variance = vector("mean", 0, **shared), vector("variance", 1, **shared)

    @property
    def adam_weights(self) -> list[keras.Variable]:
        """The matrices that Muon leaves to Adam. A block without an activation is an output layer."""
        return [] if self.activation else [self.kernel]

    def call(self, inputs: tf.Tensor, shared: Any = None, training: bool = False) -> tf.Tensor:
        """`shared` is what all `[B, M, C]` inputs of a shape have in common, which then costs once a shape.

        A `[B, S]` tensor acts as if it stood before each input. A pair of a `[B, C]` mean and
        deviation acts as if each input were `mean + deviation * input`.
        """
        kernel, bias = tf.convert_to_tensor(self.kernel), tf.convert_to_tensor(self.bias)
        if self.batch_norm and training and self.trainable:
            return _like(self._normalise(self._linear(inputs, shared, kernel), bias), inputs)
        if self.batch_norm:
            scale = tf.math.rsqrt(self.variance + EPSILON) * self.gamma
            kernel = kernel * scale
            bias = (bias - self.mean) * scale + self.beta
        rows = tf.nn.bias_add(self._linear(inputs, shared, kernel), tf.cast(bias, self.compute_dtype))
        if self.activation == "relu":
            rows = tf.nn.relu(rows)
        elif self.activation == "prelu":
            rows += tf.minimum(rows, 0) * tf.cast(self.slope - 1, rows.dtype)  # Faster than `tf.where`.
        return _like(rows, inputs)

    def _linear(self, inputs: tf.Tensor, shared: Any, kernel: tf.Tensor) -> tf.Tensor:
        kernel = tf.cast(kernel, self.compute_dtype)
        if shared is None:
            return tf.matmul(_rows(inputs), kernel)
        if isinstance(shared, tuple):
            # With a kernel a shape, the backward pass needs no gradient for each input.
            mean, deviation = (tf.cast(part, kernel.dtype) for part in shared)
            kernels = tf.concat([deviation[..., None] * kernel, tf.matmul(mean, kernel)[:, None]], 1)
            return _rows(tf.matmul(tf.pad(inputs, [[0, 0], [0, 0], [0, 1]], constant_values=1), kernels))
        split = shared.shape[-1]
        once = tf.matmul(tf.cast(shared, kernel.dtype), kernel[:split])
        return _rows(product(inputs, kernel[split:]) + once[:, None])

    def _normalise(self, rows: tf.Tensor, bias: tf.Tensor) -> tf.Tensor:
        slope = (
            self.slope if self.activation == "prelu" else tf.fill([self.units], float(not self.activation))
        )
        # The norm takes the bias out again, so it is never added to the rows. Its gradient is zero.
        vectors = (self.gamma, self.beta + 0 * bias, slope)
        rows, mean, variance = batch_norm_prelu(rows, *map(tf.convert_to_tensor, vectors))
        for moving, batch in ((self.mean, mean + bias), (self.variance, variance)):
            moving.assign(self.momentum * moving + (1 - self.momentum) * batch)
        return rows

    def compute_output_shape(self, input_shape: Sequence[int]) -> tuple[int, ...]:
        return (*input_shape[:-1], self.units)


class Stack(keras.layers.Layer):
    """Dense blocks in a row, built for `channels` inputs."""

    def __init__(self, channels: int, blocks: Sequence[DenseBlock], **kwargs: Any) -> None:
        super().__init__(autocast=False, **kwargs)
        self.blocks = list(blocks)
        for block in self.blocks:
            block.build((None, channels))
            channels = block.units
        self.built = True

    def call(self, inputs: tf.Tensor, shared: Any = None, training: bool = False) -> tf.Tensor:
        for block in self.blocks:
            inputs = block(inputs, shared=shared, training=training)
            shared = None
        return inputs


def output_block(units: int, gain: float = 1.0) -> DenseBlock:
    """A plain dense layer that stays in float32 under mixed precision."""
    return DenseBlock(units, None, batch_norm=False, gain=gain, dtype="float32", name="output")


def perceptron(channels: int, hidden: Sequence[int], outputs: int | None = None, gain: float = 1.0) -> Stack:
    """ReLU layers without batch norm, then a plain layer of `outputs` channels if that is given."""
    blocks = [DenseBlock(units, "relu", batch_norm=False, gain=2**0.5) for units in hidden]
    return Stack(channels, blocks + ([output_block(outputs, gain)] if outputs else []))
