"""What `benchmarks/gpu.py` times, through the graphs that `write.py` wrote, with JAX in TensorFlow's place.

PYTHONPATH=.:benchmarks python benchmarks/graphs/speed.py FOLDER [--smoke]
"""

import argparse
import json
from pathlib import Path
from types import SimpleNamespace

import h5py
import numpy as np
import torch
from graph import Graph, first_state
from torch_peer import TorchNoiseLearn, compare, torch_chamfer

# isort: split
import jax


def time_chamfer(folder, clouds, smoke):
    graph = Graph(folder / "chamfer")
    pair = clouds, clouds[::-1].copy()
    a, b = jax.device_put(pair)
    x, y = (torch.tensor(cloud, requires_grad=True) for cloud in pair)
    assert abs(torch_chamfer(x, y).item() / float(graph({}, a, b)) - 1) < 0.02

    def clear():
        x.grad = y.grad = None

    label = f"Chamfer with gradient, {a.shape[0]} x {a.shape[1]} x {b.shape[1]}"
    compare(label, lambda: float(graph({}, a, b)), lambda: torch_chamfer(x, y), clear, lambda: None, smoke)


def time_step(folder, facts, clouds, smoke):
    """Both sides train on one batch that is on the device already."""
    graph, state = Graph(folder / "step"), first_state(folder, np.random.default_rng(0))
    seeds = np.arange(len(clouds), dtype=np.int32)
    inputs = jax.device_put((clouds, seeds, clouds, np.float32(1e-4), np.float32(0)))
    points = torch.tensor(clouds)
    model = TorchNoiseLearn(facts.model)
    optimizer = torch.optim.Adam(model.parameters(), 1e-4, fused=True)

    def loss():
        return torch_chamfer(model(points), points)

    def ours():
        return float(graph(state, *inputs))

    compare(f"Training step of {folder.name}", ours, loss, optimizer.zero_grad, optimizer.step, smoke)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sizes", nargs="+", default=["100k", "2m"])
    parser.add_argument("--smoke", action="store_true", help="One round on any device, to see that it runs.")
    options = parser.parse_args()
    if not options.smoke:
        print(torch.cuda.get_device_name(), "PyTorch", torch.__version__, "JAX", jax.__version__)
        torch.set_default_device("cuda")
        torch.set_float32_matmul_precision("high")  # TF32, which XLA uses by default.
    for size in options.sizes:
        folder = options.folder / f"{size}_NoiseLearn"
        facts = json.loads(
            (folder / "run.json").read_text(), object_hook=lambda keys: SimpleNamespace(**keys)
        )
        with h5py.File(options.folder / "shapes.h5") as file:
            clouds = file["clouds"][: facts.batch_size]
        time_step(folder, facts, clouds, options.smoke)
    time_chamfer(options.folder, clouds, options.smoke)


if __name__ == "__main__":
    main()
