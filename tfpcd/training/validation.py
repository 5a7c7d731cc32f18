"""Scoring the network on the validation shapes while it trains."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tfpcd.config import TrainConfig
from tfpcd.layers import DenseBlock
from tfpcd.task import Examples
from tfpcd.training.batches import held_out_batches
from tfpcd.weights import all_layers

# However seldom `validate_every` asks for it, a run validates this many times.
_FEWEST_VALIDATIONS = 10
# Those extra validations are at least this many steps apart.
_FEWEST_STEPS_BETWEEN = 100
_CALIBRATION_BATCHES = 8


def is_validation_step(config: TrainConfig, step: int, per_epoch: int) -> bool:
    """Whether a validation follows update number `step`, counted from 1. One follows the last."""
    total = per_epoch * config.epochs
    longest_wait = max(total // _FEWEST_VALIDATIONS, _FEWEST_STEPS_BETWEEN)
    if longest_wait < per_epoch:
        parts = per_epoch // longest_wait
        return step * parts % per_epoch < parts
    epochs_between = min(config.validate_every, longest_wait // per_epoch)
    return step % (epochs_between * per_epoch) == 0 or step == total


class Validator:
    """Gives a network's mean losses over the validation shapes."""

    def __init__(self, network: keras.Model, examples: Examples, batch_size: int) -> None:
        self.count = len(examples.split.validation)
        self.batches = held_out_batches(examples, examples.split.validation, batch_size)
        spec = [self.batches.element_spec]
        self.score = tf.function(lambda batch: network.score(batch, False), spec, autograph=False)

        self.norms = [layer for layer in all_layers(network) if _statistics(layer)]
        # Only whole batches, since a short one has statistics of its own.
        shapes = np.random.default_rng(0).permutation(examples.split.train)
        whole_batches = int(np.clip(len(shapes) // batch_size, 1, _CALIBRATION_BATCHES))
        self.calibration = held_out_batches(examples, shapes[: whole_batches * batch_size], batch_size)
        self.score_in_training = tf.function(lambda batch: network.score(batch, True), spec, autograph=False)

    def __call__(self) -> dict[str, float]:
        """The losses by name, or nothing if no shape validates. Batch norm is calibrated first."""
        if self.norms:
            self._calibrate()
        means: Counter[str] = Counter()
        for batch in self.batches:
            means.update({k: float(tf.reduce_sum(v)) / self.count for k, v in self.score(batch).items()})
        if not math.isfinite(means["loss"]):
            raise FloatingPointError("The validation loss is not finite")
        return dict(means)

    def _calibrate(self) -> None:
        """Measures batch norm's statistics anew, on training shapes and with the weights as they are now.

        The moving averages lag behind the weights, and on a small dataset by many epochs (Wu and Johnson,
        "Rethinking 'batch' in BatchNorm", 2021).
        """
        variables = [variable for layer in self.norms for variable in _statistics(layer)]
        measured = []
        with without_momentum(self.norms):
            for batch in self.calibration:
                self.score_in_training(batch)
                measured.append([variable.numpy() for variable in variables])
        for variable, values in zip(variables, zip(*measured, strict=True), strict=True):
            variable.assign(np.mean(values, 0))


def _statistics(layer: keras.layers.Layer) -> list[keras.Variable]:
    """The moving mean and variance of a layer that keeps them up to date."""
    if layer.trainable and isinstance(layer, DenseBlock) and layer.batch_norm:
        return [layer.mean, layer.variance]
    if layer.trainable and isinstance(layer, keras.layers.BatchNormalization) and layer.built:
        return [layer.moving_mean, layer.moving_variance]
    return []


@contextmanager
def without_momentum(layers: Sequence[Any]) -> Iterator[None]:
    """What is traced meanwhile leaves each batch's own statistics in the moving averages."""
    momenta = [layer.momentum for layer in layers]
    try:
        for layer in layers:
            layer.momentum = 0.0
        yield
    finally:
        for layer, momentum in zip(layers, momenta, strict=True):
            layer.momentum = momentum
