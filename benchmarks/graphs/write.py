"""Writes the XLA graphs of the first paper's runs, for a GPU machine that has JAX but no TensorFlow.

python benchmarks/graphs/write.py FOLDER modelnet40 [--sizes 100k 2m]

`train.py` and `speed.py` run what this writes, and `report.py` sums the runs up.
"""

import argparse
import json
import re
import tempfile
from dataclasses import asdict
from pathlib import Path

import h5py
import numpy as np
import tensorflow as tf

from tfpcd.losses import chamfer_distance
from tfpcd.sweeps.grids import expand, load_sweep
from tfpcd.tasks import task_for
from tfpcd.training.optimizers import learning_rate
from tfpcd.training.session import training_session
from tfpcd.training.validation import without_momentum

# ModelNet40's points are stored to this many decimals.
DECIMALS = 3


def write_graph(path, function, *inputs):
    """Writes a compiled function's StableHLO, and which variables it reads and updates. Returns those."""
    stages = function.experimental_get_compiler_ir(*inputs)
    path.with_suffix(".mlir").write_text(stages(stage="stablehlo"))
    concrete = function.get_concrete_function(*inputs)
    by_handle = {id(variable.handle): variable for variable in concrete.variables}
    variables = {str(id(handle)): by_handle[id(handle)] for handle in concrete.captured_inputs}
    # The arguments are the inputs and then the variables. The header pairs outputs with arguments.
    arguments = [None] * len(tf.nest.flatten(inputs)) + list(variables)
    header = stages(stage="hlo").partition("\n")[0]
    updates = {arguments[int(arg)]: int(output) for output, arg in re.findall(r"\{(\d+)\}: \((\d+),", header)}
    path.with_suffix(".json").write_text(json.dumps({"reads": list(variables), "updates": updates}))
    return variables


def example_batch(size, points):
    clouds = tf.zeros([size, points, 3])
    return {"input": clouds, "seed": tf.zeros([size], tf.int32), "target": clouds}


def write_condition(folder, trainer, labels):
    """Writes the graphs of a run, with its first state and its schedule."""
    folder.mkdir(parents=True)
    config, model = trainer.run.config, trainer.model
    size = config.train.batch_size
    batch = example_batch(size, config.data.num_points)
    last_batch = example_batch(len(trainer.examples.split.train) % size or size, config.data.num_points)
    rate = stop = tf.constant(0.0)
    variables = write_graph(folder / "step", trainer.step, batch, rate, stop)
    write_graph(folder / "last_step", trainer.step, last_batch, rate, stop)
    write_graph(
        folder / "score", tf.function(lambda batch: model.score(batch, False), jit_compile=True), batch
    )
    with without_momentum(trainer.validate.norms):
        calibrate = tf.function(lambda batch: model.score(batch, True), jit_compile=True)
        write_graph(folder / "calibrate", calibrate, batch)

    # Only kernels start at random, and they are uniform. So their bounds serve for every seed.
    state = {name: variable.numpy() for name, variable in variables.items()}
    kernels = [name for name, values in state.items() if values.ndim == 2]
    bounds = {name: np.full_like(state[name], np.abs(state[name]).max()) for name in kernels}
    np.savez_compressed(folder / "state.npz", **state | bounds)
    facts = {
        "labels": labels,
        "batch_size": size,
        "calibration_batches": len(trainer.validate.calibration),
        "model": asdict(config.model),
        "rates": [learning_rate(config.train, step, trainer.total) for step in range(trainer.total)],
    }
    (folder / "run.json").write_text(json.dumps(facts))


def write_shapes(path, examples):
    dataset, split = examples.dataset, examples.split
    clouds = np.stack([dataset.cloud(index) for index in range(len(dataset.names))])
    with h5py.File(path, "w") as file:
        file.create_dataset("clouds", data=clouds, scaleoffset=DECIMALS)
        file["classes"] = np.array(dataset.classes, "S")[dataset.labels]
        file.update(train=split.train, validation=split.validation, test=split.test)


@tf.function(jit_compile=True)
def chamfer_with_gradient(a, b):
    with tf.GradientTape() as tape:
        tape.watch([a, b])
        value = tf.reduce_mean(chamfer_distance(a, b))
    return value, tape.gradient(value, [a, b])


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("data")
    parser.add_argument("--sizes", nargs="+", default=["100k", "2m"])
    options = parser.parse_args()
    sweep = load_sweep("parameters", changes={"grid": {"size": options.sizes}, "seeds": 1})
    for trial in expand(sweep, {"data.path": options.data, "train.xla": True}):
        with (
            tempfile.TemporaryDirectory() as scratch,
            training_session(task_for(trial.config), Path(scratch)) as trainer,
        ):
            write_condition(options.folder / "_".join(trial.labels.values()), trainer, trial.labels)
    write_shapes(options.folder / "shapes.h5", trainer.examples)
    batch = example_batch(trial.config.train.batch_size, trial.config.data.num_points)
    write_graph(options.folder / "chamfer", chamfer_with_gradient, batch["input"], batch["target"])


if __name__ == "__main__":
    main()
