"""Choosing the devices."""

import contextlib
import json
import os

import tensorflow as tf

from tfpcd.errors import UserError


def choose_strategy() -> tf.distribute.Strategy:
    """All workers of TF_CONFIG; else all visible GPUs, or all logical CPU devices."""
    if tf.distribute.has_strategy():
        return tf.distribute.get_strategy()
    for gpu in tf.config.get_visible_devices("GPU"):
        with contextlib.suppress(RuntimeError, ValueError):  # The caller has set the device up already.
            tf.config.experimental.set_memory_growth(gpu, True)
    try:
        cluster = json.loads(os.environ.get("TF_CONFIG") or "{}").get("cluster")
        if cluster:
            return tf.distribute.MultiWorkerMirroredStrategy()
    except (ValueError, AttributeError) as error:
        raise UserError(f"TF_CONFIG does not describe a cluster: {error}") from None
    devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
    return tf.distribute.MirroredStrategy(devices) if len(devices) > 1 else tf.distribute.get_strategy()


def is_chief(strategy: tf.distribute.Strategy) -> bool:
    """Whether this process is the one that writes."""
    return (
        not isinstance(strategy, tf.distribute.MultiWorkerMirroredStrategy)
        or strategy.extended.should_checkpoint
    )
