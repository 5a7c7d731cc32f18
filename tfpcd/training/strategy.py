"""Choosing the devices."""

import contextlib
import functools
import json
import os
import signal

import tensorflow as tf

from tfpcd.errors import UserError
from tfpcd.progress import notice
from tfpcd.signals import handling_stops


def choose_strategy() -> tf.distribute.Strategy:
    """All workers of TF_CONFIG; else all visible GPUs, or all logical CPU devices."""
    for gpu in tf.config.get_visible_devices("GPU"):
        with contextlib.suppress(RuntimeError, ValueError):  # The caller has set the device up already.
            tf.config.experimental.set_memory_growth(gpu, True)
    if _names_a_cluster(os.environ.get("TF_CONFIG") or "{}"):
        return _join_cluster()
    devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
    if len(devices) == 1:
        return tf.distribute.get_strategy()
    return _without_end_check(tf.distribute.MirroredStrategy(devices))


def _names_a_cluster(text: str) -> bool:
    try:
        settings = json.loads(text)
        cluster = settings.get("cluster")
        if cluster:
            task = settings["task"]
            if set(cluster) - {"chief", "worker"} or task["index"] not in range(len(cluster[task["type"]])):
                raise ValueError("its jobs must be chief or worker, and its task one of them")
    except (ValueError, AttributeError, KeyError, TypeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise UserError(f"TF_CONFIG does not describe a cluster: {cause}.") from None
    return bool(cluster)


@functools.cache  # A process can join once only.
def _join_cluster() -> tf.distribute.Strategy:
    notice("Waiting for the other workers of TF_CONFIG.")
    try:
        # Lets Ctrl-C end the wait, and afterwards takes SIGTERM back from TensorFlow, which swallows it.
        with handling_stops(signal.SIG_DFL):
            return _without_end_check(tf.distribute.MultiWorkerMirroredStrategy())
    except (RuntimeError, ValueError, tf.errors.OpError) as error:
        raise UserError(f"Cannot join the cluster of TF_CONFIG: {' '.join(str(error).split())}") from None


def _without_end_check(strategy: tf.distribute.Strategy) -> tf.distribute.Strategy:
    # All replicas get equally many batches, so they need not ask each other before every step.
    strategy.extended.experimental_enable_get_next_as_optional = False
    return strategy


def in_cluster(strategy: tf.distribute.Strategy) -> bool:
    """Whether other processes take part."""
    return isinstance(strategy, tf.distribute.MultiWorkerMirroredStrategy)


def is_chief(strategy: tf.distribute.Strategy) -> bool:
    """Whether this process is the one that writes."""
    return not in_cluster(strategy) or strategy.extended.should_checkpoint
