"""Reading the checkpoints of run format 2, which stored arrays by their position in Keras' lists."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tfpcd.errors import UserError
from tfpcd.runs.checkpoint import Arrays, Checkpoint
from tfpcd.runs.folder import Run


class Format2Weight(NamedTuple):
    """A weight as format 2 stored it.

    Attributes:
        name: Its name today.
        trainable: Whether the optimizer kept a momentum for it.
        hidden_matrix: Whether Muon, which keeps no velocity, would have updated it instead of Adam.
    """

    name: str
    trainable: bool = True
    hidden_matrix: bool = False


def is_format_2(checkpoint: Checkpoint) -> bool:
    return "0" in checkpoint.weights


def name_arrays(
    checkpoint: Checkpoint,
    run: Run,
    stored: Sequence[Format2Weight],
    added: Arrays,
    optimizer: Mapping[str, Any] | None,
) -> Checkpoint:
    """A format 2 checkpoint as today's format would hold it.

    Args:
        checkpoint: With arrays named "0", "1" and so on.
        run: The run that it belongs to.
        stored: The weights that it holds, in order.
        added: Values for the weights that the network has gained since.
        optimizer: Today's optimizer variables, if training goes on. Those that format 2 lacks start at zero.
    """
    weights = _by_name(checkpoint.weights, [weight.name for weight in stored], run) | added
    if not optimizer:
        return Checkpoint(checkpoint.progress, weights)

    slots = ["iteration", "learning_rate"]
    for weight in stored:
        if weight.trainable:
            slots.append(f"momentum/{weight.name}")
            if not (weight.hidden_matrix and run.config.train.optimizer == "muon"):
                slots.append(f"velocity/{weight.name}")
    old = _by_name(checkpoint.optimizer, slots, run)
    state = {name: old.get(name, np.zeros(tuple(variable.shape))) for name, variable in optimizer.items()}
    return Checkpoint(checkpoint.progress, weights, state)


def _by_name(by_position: Arrays, names: Sequence[str], run: Run) -> Arrays:
    if set(by_position) != {str(position) for position in range(len(names))}:
        raise UserError(
            f"{run.checkpoint} belongs to a network of another shape: it has {len(by_position)} arrays where "
            f"this one has {len(names)}."
        )
    return {name: by_position[str(position)] for position, name in enumerate(names)}
