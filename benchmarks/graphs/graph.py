"""Running with JAX a graph that `write.py` wrote."""

import json
import os

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # Other processes share the GPU.

import jax
import jax.extend
import numpy as np

jax.config.update("jax_enable_x64", True)


class Graph:
    """A compiled function of arrays on the device. It reads and updates its variables in a `state`."""

    def __init__(self, path):
        device = jax.devices()[0]
        options = jax.extend.backend.get_compile_options(1, 1)
        self.program = device.client.compile_and_load(
            path.with_suffix(".mlir").read_text(), [device], options
        )
        variables = json.loads(path.with_suffix(".json").read_text())
        self.reads, self.updates = variables["reads"], variables["updates"]

    def __call__(self, state, *inputs):
        """The first output, which is the loss."""
        outputs = self.program.execute([*inputs, *(state[name] for name in self.reads)])
        state.update({name: outputs[place] for name, place in self.updates.items()})
        return outputs[0]


def first_state(folder, rng):
    """The variables before the first step. The file holds a matrix as the bounds of its uniform values."""
    state = dict(np.load(folder / "state.npz"))
    for values in state.values():
        if values.ndim == 2:
            values *= rng.uniform(-1, 1, values.shape)
    return jax.device_put(state)
