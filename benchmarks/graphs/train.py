"""Trains and tests conditions of the first paper with JAX, through the graphs that `write.py` wrote.

python benchmarks/graphs/train.py FOLDER RESULTS 100k_MLP 100k_NoiseLearn ... [--seeds 0 1 2]

The graphs hold the network, the loss and the optimizer. This loop does what `tfpcd.training` does around
them: it shuffles, calibrates batch norm and validates after each epoch, and tests the weights that validated
best. Each run adds a line of JSON to RESULTS.
"""

import argparse
import json
import math
import multiprocessing
import time
from pathlib import Path

import h5py
import numpy as np
from graph import Graph, first_state

# isort: split
import jax


@jax.jit
def take_batch(clouds, shapes, seeds):
    """A graph's `input`, `seed` and `target`. Every shape has just the points that a batch needs."""
    return clouds[shapes], seeds, clouds[shapes]


class Condition:
    """One decoder at one size."""

    def __init__(self, folder):
        self.folder = folder
        self.facts = json.loads((folder / "run.json").read_text())
        self.size = self.facts["batch_size"]
        self.graphs = {name: Graph(folder / name) for name in ("step", "last_step", "score", "calibrate")}
        with h5py.File(folder.parent / "shapes.h5") as file:
            self.clouds = jax.device_put(file["clouds"][:])
            self.classes = file["classes"][:].astype(str)
            self.split = {name: file[name][:] for name in ("train", "validation", "test")}

    def batches(self, shapes, rng):
        for start in range(0, len(shapes), self.size):
            some = shapes[start : start + self.size]
            yield take_batch(self.clouds, some, rng.integers(2**31, size=len(some), dtype=np.int32))

    def train_epoch(self, state, rates, rng):
        stop = jax.device_put(np.float32(0))
        batches = self.batches(rng.permutation(self.split["train"]), rng)
        for batch, rate in zip(batches, rates, strict=True):
            step = self.graphs["step" if len(batch[0]) == self.size else "last_step"]
            step(state, *batch, jax.device_put(rate), stop)

    def calibrate(self, state):
        rng = np.random.default_rng(0)
        shapes = rng.permutation(self.split["train"])[: self.facts["calibration_batches"] * self.size]
        graph, measured = self.graphs["calibrate"], []
        for batch in self.batches(shapes, rng):
            graph(state, *batch)
            measured.append(jax.device_get({name: state[name] for name in graph.updates}))
        state.update(
            jax.device_put({name: np.mean([m[name] for m in measured], 0) for name in graph.updates})
        )

    def score(self, state, part):
        """The Chamfer distance of each shape in a part of the split."""
        shapes = self.split[part]
        padded = np.resize(shapes, math.ceil(len(shapes) / self.size) * self.size)
        losses = [self.graphs["score"](state, *b) for b in self.batches(padded, np.random.default_rng(0))]
        return np.concatenate(jax.device_get(losses))[: len(shapes)]

    def run(self, seed, epochs):
        started, rng = time.monotonic(), np.random.default_rng(seed)
        state = first_state(self.folder, rng)
        per_epoch = math.ceil(len(self.split["train"]) / self.size)
        validation = []
        for rates in np.float32(self.facts["rates"]).reshape(-1, per_epoch)[:epochs]:
            self.train_epoch(state, rates, rng)
            self.calibrate(state)
            validation.append(float(self.score(state, "validation").mean()))
            if validation[-1] == min(validation):
                best = jax.device_get({name: state[name] for name in self.graphs["score"].reads})
        losses, classes = self.score(jax.device_put(best), "test"), self.classes[self.split["test"]]
        return {
            **self.facts["labels"],
            "seed": seed,
            "chamfer": float(losses.mean()),
            "seconds": time.monotonic() - started,
            "classes": {name: float(losses[classes == name].mean()) for name in np.unique(classes)},
            "validation": validation,
        }


def run_seeds(name, options):
    condition = Condition(options.folder / name)
    for seed in options.seeds:
        result = condition.run(seed, options.epochs)
        print(f"{name}, seed {seed}: {1e3 * result['chamfer']:.2f} in {result['seconds']:.1f} s", flush=True)
        with options.results.open("a") as file:
            file.write(json.dumps(result) + "\n")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("conditions", nargs="+")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--epochs", type=int, help="Stop after this many.")
    parser.add_argument("--processes", type=int, default=5, help="Conditions that share the GPU at a time.")
    options = parser.parse_args()
    with multiprocessing.get_context("spawn").Pool(options.processes) as pool:
        pool.starmap(run_seeds, [(name, options) for name in options.conditions], chunksize=1)


if __name__ == "__main__":
    main()
