"""The optimizer, its learning rate, and the names under which its state is stored."""

from collections.abc import Sequence
from typing import Any

import keras

from tfpcd.config import TrainConfig
from tfpcd.weights import muon_weights, named_weights


class HiddenMuon(keras.optimizers.Muon):
    """Muon for `matrices` and Adam for the rest. Keras' own class chooses by words in a weight's name."""

    def __init__(self, matrices: Sequence[keras.Variable], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._matrix_ids = frozenset(map(id, matrices))

    def _should_use_adamw(self, variable: keras.Variable) -> bool:
        return id(variable) not in self._matrix_ids


def learning_rate(config: TrainConfig, step: int, total: int) -> float:
    """The rate of update number `step`, of `total`."""
    rate = config.learning_rate * min(1.0, (step + 1) / max(config.warmup * total, 1))
    if config.schedule == "linear":
        return rate * (1 - step / total)
    drops = sum(step >= round(fraction * total) for fraction in config.decay_at)
    return rate * 0.1**drops


def make_optimizer(config: TrainConfig, network: keras.Model) -> keras.optimizers.Optimizer:
    """The config's optimizer, built for `network`."""
    if config.optimizer == "muon":
        optimizer = HiddenMuon(
            muon_weights(network),
            weight_decay=config.weight_decay,
            adam_weight_decay=0.0,
            adam_beta_2=0.99,
            adam_lr_ratio=0.2,
            momentum=0.9,
        )
    else:
        optimizer = keras.optimizers.Adam(weight_decay=config.weight_decay or None)
    optimizer.build(network.trainable_variables)
    return optimizer


def named_state(optimizer: keras.optimizers.Optimizer, network: keras.Model) -> dict[str, keras.Variable]:
    """The optimizer's variables, under the names that a checkpoint gives them."""
    names = {id(weight): name for name, weight in named_weights(network).items()}
    trained = network.trainable_variables
    by_adam = [w for w in trained if not isinstance(optimizer, HiddenMuon) or optimizer._should_use_adamw(w)]
    state = {"iteration": optimizer.variables[0]}
    for slot, weights in (("momentum", trained), ("velocity", by_adam)):
        variables = [variable for variable in optimizer.variables if variable.name.endswith(slot)]
        state |= {f"{slot}/{names[id(w)]}": variable for w, variable in zip(weights, variables, strict=True)}
    return state
