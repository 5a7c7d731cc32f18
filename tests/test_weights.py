from pathlib import Path

import keras
import numpy as np
import pytest

from tfpcd import UserError
from tfpcd.autoencoder.task import AutoEncoderTask
from tfpcd.config import TrainConfig
from tfpcd.layers import DenseBlock
from tfpcd.runs.folder import open_run
from tfpcd.training.optimizers import make_optimizer, named_state
from tfpcd.weights import named_weights


class Mixed(keras.Model):
    def __init__(self):
        super().__init__()
        self.table = self.add_weight(shape=(2, 2))
        self.hidden = DenseBlock(4, "relu", batch_norm=False, name="output_embedding")
        self.last = {"points": DenseBlock(3, None, batch_norm=False, name="hidden")}
        self._private = keras.layers.Dense(3, use_bias=False)
        self(np.ones((1, 2), np.float32))

    @property
    def adam_weights(self):
        return [self.table]

    def call(self, inputs):
        return self._private(self.last["points"](self.hidden(inputs)))


def test_names_follow_the_attributes_however_many_layers_came_before():
    for network in (Mixed(), Mixed()):
        assert list(named_weights(network)) == [
            *("table", "hidden/kernel", "hidden/bias", "last/points/kernel", "last/points/bias", "unnamed/0")
        ]


def test_layers_choose_a_weights_optimizer_and_names_do_not():
    network = Mixed()
    state = named_state(make_optimizer(TrainConfig(optimizer="muon"), network), network)
    by_muon = [name for name in named_weights(network) if f"velocity/{name}" not in state]
    assert by_muon == ["hidden/kernel", "unnamed/0"]


def test_a_task_supplies_the_weights_that_a_format_2_run_lacks():
    class Grown(AutoEncoderTask):
        def network(self, channels=3):
            network = keras.layers.Layer()
            network.gained = network.add_weight(shape=(2,), initializer="ones")
            network.old = super().network(channels)
            return network

        def format_2_weights(self, network):
            return [old._replace(name=f"old/{old.name}") for old in super().format_2_weights(network.old)]

    run = open_run(Path(__file__).parent / "fixtures/released/noise_learn_run")
    task = Grown(run.config)
    network = task.network()
    with pytest.raises(UserError, match=r"gained is absent there, and \(2,\) here"):
        task.restore(run, network)
    task.added_weights = lambda _: {"gained": np.array([3, 4])}
    state = named_state(make_optimizer(run.config.train, network), network)
    task.restore(run, network, state)
    assert network.gained.numpy().tolist() == [3, 4] and not state["momentum/gained"].numpy().any()
