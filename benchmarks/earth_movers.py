"""The Earth Mover's loss beside the exact matching, on pairs of 1,024 points.

python benchmarks/earth_movers.py
"""

import time

import numpy as np

from tfpcd import losses, metrics

rng = np.random.default_rng(7)


def sphere():
    points = rng.normal(size=(1024, 3))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def timed(function, a, b):
    start = time.process_time()
    return float(function(a.astype(np.float32), b.astype(np.float32))), 1e3 * (time.process_time() - start)


def main():
    points = sphere()
    pairs = {
        "two samples of a sphere": (points, sphere()),
        "a noisy copy": (points, points + rng.normal(0, 0.01, points.shape)),
        "a sphere and a cube": (points, rng.uniform(-1, 1, points.shape)),
        "a sphere and a small blob": (points, rng.normal(0, 0.1, points.shape)),
    }
    timed(losses.earth_movers_distance, points, points)
    timed(metrics.earth_movers, points, points)
    for name, pair in pairs.items():
        (ours, our_time), (exact, exact_time) = (
            timed(function, *pair) for function in (losses.earth_movers_distance, metrics.earth_movers)
        )
        print(f"{name}: off by {ours / exact - 1:+.1%}, in {our_time:.0f} CPU ms against {exact_time:.0f}")


if __name__ == "__main__":
    main()
