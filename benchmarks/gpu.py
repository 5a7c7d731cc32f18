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
from torch_peer import TorchNoiseLearn, compare, torch_chamfer

# isort: split
import tensorflow as tf

from tfpcd.config import load_config
from tfpcd.losses import chamfer_distance
from tfpcd.tasks import task_for
from tfpcd.training.session import training_session

SMOKE = {"data.num_points": 32, "train.batch_size": 4, "train.xla": True}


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
