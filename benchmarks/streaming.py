"""Training on a prepared set of 120,000 shapes under a memory cap, beside a small set.

python benchmarks/streaming.py [--shapes 120000] [--cap_gb 2] [--preset default]

It writes the set, 5.9 GB, to the temporary folder, and drops it from the page cache, so that every shape is
read from the disk. The cap is Linux's limit on a process's heap and private mappings.
"""

import argparse
import os
import resource
import tempfile
from contextlib import ExitStack
from pathlib import Path

from common import race

# isort: split
import tensorflow as tf

from tfpcd.config import load_config
from tfpcd.datasets import load_dataset
from tfpcd.datasets.store import POINTS, Record, write_store
from tfpcd.tasks import task_for
from tfpcd.training.session import training_session

STEPS = 10
DISTINCT_SHAPES = 12


def write_set(folder, count):
    """`count` shapes: a few generated ones over and over."""
    source = load_dataset(None, generated_shapes=DISTINCT_SHAPES)
    clouds = [source.cloud(index) for index in range(len(source))]
    marks = source.marks()

    def record(number):
        shape = number % DISTINCT_SHAPES
        return Record(f"{number:06}", str(shape), None, clouds[shape], None, marks[shape])

    write_store(folder, map(record, range(count)), source.options, [])
    with (folder / POINTS).open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return (folder / POINTS).stat().st_size


def stepping(trainer):
    batches = trainer.batches()

    def steps():
        for _ in range(STEPS):
            float(trainer.step(next(batches), tf.constant(1e-4), tf.constant(0.0))["loss"])

    return steps


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--shapes", type=int, default=120_000)
    parser.add_argument("--cap_gb", type=float, default=2)
    parser.add_argument("--preset", default="default")
    parser.add_argument("--rounds", type=int, default=6)
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_DATA, (int(options.cap_gb * 1e9),) * 2)
    functions = {}
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as runs:
        for count in (400, options.shapes):  # Four fifths of each train, in whole batches.
            data = Path(scratch, str(count))
            size = write_set(data, count)
            config = load_config(options.preset, {"data.path": data})
            trainer = runs.enter_context(training_session(task_for(config), data.with_suffix(".run")))
            functions[f"{count:,} shapes, {size / 1e9:.2f} GB"] = stepping(trainer)
        for name, ms in race(functions, options.rounds).items():
            print(f"{name}: {ms / STEPS:.1f} ms a step")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    print(f"Peak memory {peak / 1e9:.2f} GB, under a cap of {options.cap_gb:g} GB")


if __name__ == "__main__":
    main()
