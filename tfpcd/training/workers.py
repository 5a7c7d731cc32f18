"""Starting all workers of a cluster from the same place."""

import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tfpcd.datasets import Split
from tfpcd.errors import UserError
from tfpcd.runs.folder import Run, defining_settings


def _from_chief(strategy: tf.distribute.Strategy, arrays: Sequence[Any]) -> list[np.ndarray]:
    """On every worker, the chief's `arrays`."""

    def share(values: list[tf.Tensor]) -> list[tf.Tensor]:
        context = tf.distribute.get_replica_context()
        first = tf.cast(tf.equal(context.replica_id_in_sync_group, 0), tf.float64)
        return context.all_reduce("SUM", [first * value for value in values])

    values = [tf.constant(np.asarray(array, np.float64)) for array in arrays]
    shared = tf.function(lambda values: strategy.run(share, (values,)), autograph=False)(values)
    return [value.numpy() for value in strategy.experimental_local_results(shared)[0]]


def check_agreement(strategy: tf.distribute.Strategy, run: Run, split: Split) -> None:
    """Fails on all workers unless all have the same settings, data and training shapes."""
    # With equal settings and data, only the run of `init_from` can make the splits differ.
    facts = {
        "settings": defining_settings(run.config),
        "data": run.fingerprint,
        "runs to start from": split.train.tolist(),
    }
    own = tf.constant([[zlib.crc32(ascii(fact).encode()) for fact in facts.values()]], tf.float64)
    everyones = strategy.gather(strategy.experimental_distribute_values_from_function(lambda _: own), 0)
    for name, digests in zip(facts, everyones.numpy().T, strict=True):
        if len(set(digests)) > 1:
            raise UserError(f"The workers of TF_CONFIG were given different {name}. All need the same.")


def follow_chief(strategy: tf.distribute.Strategy, step: int, variables: Sequence[Any]) -> int:
    """Gives `variables` the chief's values, and returns the chief's step. So no disk need be shared."""
    chiefs_step, *values = _from_chief(strategy, [step, *(variable.numpy() for variable in variables)])
    for variable, value in zip(variables, values, strict=True):
        variable.assign(value.astype(variable.dtype))
    return int(chiefs_step)
