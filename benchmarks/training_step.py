"""A training step as `train` runs it, beside the same network in PyTorch and the matrix-product rate.

pip install -e '.[benchmarks]'
python benchmarks/training_step.py [PRESET ...]

Both frameworks run in this process, so both have the commands' allocator setting.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from common import race
from pykdtree.kdtree import KDTree
from torch_peer import TorchNoiseLearn

# isort: split
import tensorflow as tf

from tfpcd.config import load_config
from tfpcd.tasks import task_for
from tfpcd.training.session import training_session


def torch_chamfer(a, b):
    """By KD-tree, which on a CPU is several times faster than `torch.cdist` or PyTorch3D."""

    def one_way(x, y):
        found = [KDTree(r).query(q)[1] for q, r in zip(x.detach().numpy(), y.detach().numpy(), strict=True)]
        index = torch.from_numpy(np.stack(found).astype(np.int64))
        return (x - y.take_along_dim(index[..., None], 1)).square().sum(-1).mean()

    return one_way(a, b) + one_way(b, a)


def measure(preset, folder):
    config = load_config(preset)
    with training_session(task_for(config), folder) as trainer:
        batches, waits = trainer.batches(), []
        points = torch.from_numpy(next(batches)["input"].numpy())
        rows = points.shape[0] * points.shape[1]

        def ours():
            while True:
                start = time.perf_counter()
                batch = next(batches)
                waits.append(1e3 * (time.perf_counter() - start))
                if len(batch["seed"]) == len(points):
                    return float(trainer.step(batch, tf.constant(1e-3), tf.constant(0.0))["loss"])

        model = TorchNoiseLearn(config.model)
        optimizer = torch.optim.Adam(model.parameters())
        assert sum(p.numel() for p in model.parameters()) == sum(
            w.numpy().size for w in trainer.model.trainable_weights
        )

        def theirs():
            optimizer.zero_grad()
            torch_chamfer(model(points), points).backward()
            optimizer.step()

        left = tf.random.normal([rows, 512])
        right = tf.random.normal([512, 512])
        product = tf.function(tf.matmul)
        small = config.model.encoder.latent < 256
        functions = {"tfpcd": ours, "torch": theirs, "product": lambda: product(left, right)}
        ms = race(functions, rounds=4 if small else 2, repeats=4 if small else 2)
    # Three products a layer: forward, and the gradients of kernel and input. A first layer needs two.
    stacks = trainer.model.encoder.network.blocks, trainer.model.decoder.network.blocks
    flops = (
        2
        * rows
        * sum(
            (3 if i else 2) * np.prod(layer.kernel.shape) for stack in stacks for i, layer in enumerate(stack)
        )
    )
    rate = flops / ms["tfpcd"] / 1e6
    peak = 2 * rows * 512**2 / ms["product"] / 1e6
    print(
        f"{preset}: tfpcd {ms['tfpcd']:.0f} ms, PyTorch {ms['torch']:.0f} ms "
        f"({ms['torch'] / ms['tfpcd']:.2f}x); "
        f"{rate:.0f} of {peak:.0f} GFLOP/s ({rate / peak:.0%}); "
        f"waiting for input {np.median(waits) / ms['tfpcd']:.1%}"
    )


if __name__ == "__main__":
    for name in sys.argv[1:] or ["noise_learn_100k", "noise_learn_2m"]:
        with tempfile.TemporaryDirectory() as scratch:
            measure(name, Path(scratch) / "run")
