"""A run's batches, each a pure function of the seed and the step.

So a resumed run sees what it would have seen, and any number of replicas share out the same global batch.
"""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from tfpcd.config import Config
from tfpcd.task import Example, Examples

_ORDER, _TRAINING, _HELD_OUT = range(3)
_REPEAT = 2**32


def _epoch(examples: Examples, config: Config) -> np.ndarray:
    """The training shapes, repeated if they are few. Each repeat adds `_REPEAT` to the indices."""
    shapes = examples.split.train
    repeats = max(-(-config.train.min_epoch_shapes // len(shapes)), 1)
    return np.add.outer(_REPEAT * np.arange(repeats), shapes).ravel()


def steps_per_epoch(examples: Examples, config: Config) -> int:
    return -(-len(_epoch(examples, config)) // config.train.batch_size)


def held_out_rng(index: int) -> np.random.Generator:
    """The generator that draws shape `index` whenever it is scored."""
    return np.random.default_rng([_HELD_OUT, index])


def held_out_example(examples: Examples, index: int) -> Example:
    """The one example by which shape `index` is always scored."""
    return examples.draw(index, held_out_rng(index), None)


def held_out_batches(examples: Examples, indices: np.ndarray, size: int) -> tf.data.Dataset:
    """The shapes `indices` in order."""

    def batch(start: int) -> list[Example]:
        return [held_out_example(examples, index) for index in indices[start : start + size]]

    return _dataset(tf.data.Dataset.range(0, len(indices), size), batch, examples.spec)


def training_batches(
    examples: Examples, config: Config, first_step: int, context: tf.distribute.InputContext
) -> tf.data.Dataset:
    """For each step from `first_step` on, the part of the batch of each of this worker's replicas.

    The last batch of an epoch is short, and may leave a replica no examples.
    """
    size = config.train.batch_size
    per_epoch = steps_per_epoch(examples, config)
    replicas = context.num_replicas_in_sync
    local = replicas // context.num_input_pipelines

    @functools.lru_cache(2)
    def order(epoch: int) -> np.ndarray:
        return np.random.default_rng([_ORDER, config.seed, epoch]).permutation(_epoch(examples, config))

    def batch(number: int) -> list[Example]:
        step, replica = divmod(number, local)
        epoch, place = divmod(step, per_epoch)
        shapes = order(epoch)[place * size : (place + 1) * size]
        return [
            examples.draw(index % _REPEAT, np.random.default_rng([_TRAINING, config.seed, step, index]), step)
            for index in shapes[context.input_pipeline_id * local + replica :: replicas]
        ]

    numbers = tf.data.Dataset.range(first_step * local, config.train.epochs * per_epoch * local)
    return _dataset(numbers, batch, examples.spec).prefetch(local)


def _dataset(numbers: tf.data.Dataset, batch: Any, spec: Mapping[str, tf.TensorSpec]) -> tf.data.Dataset:
    def arrays(number: np.ndarray) -> list[np.ndarray]:
        drawn = batch(int(number))
        return [
            np.array([example[name] for example in drawn], part.dtype.as_numpy_dtype)
            if drawn
            else np.zeros([0, *(size or 1 for size in part.shape)], part.dtype.as_numpy_dtype)
            for name, part in spec.items()
        ]

    def tensors(number: tf.Tensor) -> dict[str, tf.Tensor]:
        values = tf.numpy_function(arrays, [number], [part.dtype for part in spec.values()])
        named = zip(spec.items(), values, strict=True)
        return {name: tf.ensure_shape(value, [None, *part.shape]) for (name, part), value in named}

    # There is nothing to tune, and the tuner's thread can hold up the end of a run for half a minute.
    options = tf.data.Options()
    options.autotune.enabled = False
    return numbers.map(tf.autograph.experimental.do_not_convert(tensors)).prefetch(2).with_options(options)
