"""One update of the weights, on any number of replicas."""

from collections.abc import Callable, Mapping
from typing import Any

import keras
import tensorflow as tf


def make_step(
    model: keras.Model, optimizer: Any, strategy: tf.distribute.Strategy, spec: Any, xla: bool | None = None
) -> Callable[..., dict[str, tf.Tensor]]:
    """Builds `step(batch, rate, stop)`, which updates the model by the mean loss of the global batch.

    It returns sums over that batch: of each loss, of its `shapes`, and of the workers' wishes to `stop`.
    It is traced once, for all batches of `spec`.
    """
    alone = strategy.num_replicas_in_sync == 1
    if xla is None:
        xla = bool(tf.config.get_visible_devices("GPU"))
    # Batch norm's statistics cross replicas in mid-step, which one XLA program cannot do.
    xla = xla and (alone or not model.non_trainable_weights)

    def gradients(batch: Mapping[str, tf.Tensor], shapes: tf.Tensor) -> Any:
        with tf.GradientTape() as tape:
            sums = {name: tf.reduce_sum(values) for name, values in model.score(batch, True).items()}
            loss = sums["loss"] / shapes
        return sums, tape.gradient(
            loss, [v.value for v in model.trainable_variables], unconnected_gradients="zero"
        )

    if xla and not alone:
        gradients = tf.function(gradients, jit_compile=True)

    def apply(grads: list[tf.Tensor]) -> None:
        optimizer.apply(grads, model.trainable_variables)

    if alone and isinstance(optimizer, keras.optimizers.Adam):  # One pass over each weight instead of ten.
        apply = tf.function(apply, jit_compile=True)

    def update(batch: Mapping[str, tf.Tensor], stop: tf.Tensor) -> dict[str, tf.Tensor]:
        context = tf.distribute.get_replica_context()
        own = tf.cast(tf.shape(tf.nest.flatten(batch)[0])[0], tf.float32)
        shapes, stop = tf.unstack(context.all_reduce("SUM", tf.stack([own, stop])))
        sums, grads = gradients(batch, shapes)
        apply(grads)
        return {**context.all_reduce("SUM", sums), "shapes": shapes, "stop": stop}

    @tf.function(input_signature=[spec, tf.TensorSpec([]), tf.TensorSpec([])], jit_compile=xla and alone)
    def step(batch: Mapping[str, Any], rate: tf.Tensor, stop: tf.Tensor) -> dict[str, tf.Tensor]:
        optimizer.learning_rate = rate
        return strategy.experimental_local_results(strategy.run(update, (batch, stop)))[0]

    return step
