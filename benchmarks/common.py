"""What the TensorFlow benchmarks share. Importing it sets the process up as the commands do."""

import time

import numpy as np

from tfpcd import process

process.tune()


def race(functions, rounds=7, repeats=1, clock=time.perf_counter):
    """The median milliseconds of each function. They take turns, so that all meet the same machine."""
    times = {name: [] for name in functions}
    for _ in range(rounds):
        for name, function in functions.items():
            function()  # Compiles, and lets the threads of the one before go idle.
            for _ in range(repeats):
                start = clock()
                function()
                times[name].append(1e3 * (clock() - start))
    return {name: float(np.median(values)) for name, values in times.items()}
