"""Chamfer and the NoiseLearn 2M step on one GPU, beside PyTorch, eager and compiled.

pip install -e '.[gpu,benchmarks]'
python benchmarks/gpu.py [--mixed_precision]
python benchmarks/gpu.py --smoke    # tiny sizes on any device, only to see that it runs
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

os.environ.setdefault("CUDA_VISIBLE_DEVICES", "0")

import torch
from common import race
from training_step import TorchNoiseLearn

# isort: split
import tensorflow as tf

from tfpcd.config import load_config
from tfpcd.losses import chamfer_distance
from tfpcd.tasks import task_for
from tfpcd.training.session import training_session

SMOKE = {"data.num_points": 32, "train.batch_size": 4, "train.xla": True}


def torch_chamfer(a, b):
    """Searches without gradients and then gathers, as tfpcd does."""
    with torch.no_grad():
        # Compiled, all pairs fuse into the reductions. Eager, a matrix product is the faster way.
        pairs = (
            (a[:, :, None] - b[:, None]).square().sum(-1)
            if torch.compiler.is_compiling()
            else torch.cdist(a, b)
        )
    sides = ((a, b, pairs.argmin(2)), (b, a, pairs.argmin(1)))
    return sum(
        (x - y.gather(1, index[..., None].expand_as(x))).square().sum(-1).mean() for x, y, index in sides
    )


def compare(label, ours, loss, clear, update, smoke):
    """Each function ends by reading its loss back, which waits for the device."""

    def theirs(function):
        clear()
        value = function()
        value.backward()
        update()
        return value.item()

    compiled = torch.compile(loss, backend="eager" if smoke else "inductor")
    functions = {"tfpcd": ours, "PyTorch": lambda: theirs(loss), "torch.compile": lambda: theirs(compiled)}
    ms = race(functions, rounds=1 if smoke else 5, repeats=1 if smoke else 20)
    print(
        f"{label}:",
        ", ".join(f"{name} {time:.2f} ms ({time / ms['tfpcd']:.2f}x)" for name, time in ms.items()),
    )


def time_chamfer(points, smoke):
    a, b = (tf.identity(cloud) for cloud in (points, points[::-1]))

    @tf.function(jit_compile=True)
    def ours(a, b):
        with tf.GradientTape() as tape:
            tape.watch([a, b])
            value = tf.reduce_mean(chamfer_distance(a, b))
        return value, tape.gradient(value, [a, b])

    x, y = (torch.tensor(cloud.numpy(), requires_grad=True) for cloud in (a, b))
    assert abs(torch_chamfer(x, y).item() / float(ours(a, b)[0]) - 1) < 0.02

    def clear():
        x.grad = y.grad = None

    label = f"Chamfer with gradient, {a.shape[0]} x {a.shape[1]} x {b.shape[1]}"
    compare(label, lambda: float(ours(a, b)[0]), lambda: torch_chamfer(x, y), clear, lambda: None, smoke)


def time_step(trainer, batch, smoke):
    """Both sides train on one batch that is on the device already."""
    config = trainer.run.config
    points = torch.tensor(batch["input"].numpy())
    batch, rate, stop = tf.nest.map_structure(tf.identity, (batch, 1e-4, 0.0))
    model = TorchNoiseLearn(config.model)
    optimizer = torch.optim.Adam(model.parameters(), 1e-4, fused=True)

    def loss():
        with torch.autocast(points.device.type, torch.bfloat16, config.train.mixed_precision):
            output = model(points)
        return torch_chamfer(output.float(), points)

    def ours():
        return float(trainer.step(batch, rate, stop)["loss"])

    compare("Training step", ours, loss, optimizer.zero_grad, optimizer.step, smoke)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--mixed_precision", action="store_true")
    parser.add_argument("--smoke", action="store_true")
    options = parser.parse_args()
    if tf.config.get_visible_devices("GPU") and torch.cuda.is_available():
        print(torch.cuda.get_device_name())
        torch.set_default_device("cuda")
        torch.set_float32_matmul_precision("high")  # TF32, which TensorFlow uses by default.
    elif not options.smoke:
        sys.exit("TensorFlow and PyTorch must both see a GPU. --smoke runs without one.")
    settings = {"data.generated_shapes": 60, "train.mixed_precision": options.mixed_precision}
    preset, sizes = ("noise_learn_10k", SMOKE) if options.smoke else ("noise_learn_2m", {})
    config = load_config(preset, settings | sizes)
    with (
        tempfile.TemporaryDirectory() as scratch,
        training_session(task_for(config), Path(scratch)) as trainer,
    ):
        batch = next(trainer.batches())
        time_chamfer(batch["target"], options.smoke)
        time_step(trainer, batch, options.smoke)


if __name__ == "__main__":
    main()
