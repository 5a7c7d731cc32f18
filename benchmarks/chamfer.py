"""Chamfer with its gradient, beside tensorflow-graphics and pykdtree.

pip install --no-deps tensorflow-graphics==2021.12.3
python benchmarks/chamfer.py
"""

import resource
import time

import numpy as np
from common import race
from pykdtree.kdtree import KDTree

# isort: split
import tensorflow as tf
from tensorflow_graphics.nn.loss.chamfer_distance import evaluate as graphics

from tfpcd.losses import chamfer_distance

ANY_SIZE = [tf.TensorSpec([None, None, 3])] * 2
SIZES = [(1, 256, 256), (1, 257, 1023), (64, 256, 256), (7, 777, 3001), (64, 300, 1100)]
LARGE = [(32, 1024, 1024), (8, 4096, 4096), (8, 16384, 16384), (1, 200_000, 200_000), (1, 10**6, 10**6)]


def kd_tree(a, b):
    def search(queries, references):
        return np.stack([KDTree(r).query(q)[1] for q, r in zip(queries, references, strict=True)]).astype(
            "i4"
        )

    def one_way(x, y):
        index = tf.ensure_shape(tf.numpy_function(search, [x, y], tf.int32), x.shape[:2])
        return tf.reduce_mean(tf.reduce_sum(tf.square(x - tf.gather(y, index, batch_dims=1)), -1), -1)

    return one_way(a, b) + one_way(b, a)


def with_gradient(loss, **options):
    def function(a, b):
        with tf.GradientTape() as tape:
            tape.watch([a, b])
            value = tf.reduce_sum(loss(a, b))
        return value, tape.gradient(value, [a, b])

    return tf.function(function, autograph=False, **options)


def clouds(batch, n, m):
    return tf.random.uniform([batch, n, 3], seed=0), tf.random.uniform([batch, m, 3], seed=1)


def on(pair, **functions):
    return {name: lambda f=function: f(*pair) for name, function in functions.items()}


def main():
    ours = with_gradient(chamfer_distance, input_signature=ANY_SIZE)
    ours(*clouds(2, 300, 300))
    pair = clouds(8, 16384, 16384)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    start = time.perf_counter()
    ours(*pair)
    added = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024
    print(f"8 x 16384 x 16384: {1e3 * (time.perf_counter() - start):.0f} ms, peak memory +{added:.0f} MB")

    xla = with_gradient(graphics, jit_compile=True)
    plain = with_gradient(graphics)
    pair = clouds(32, 1024, 1024)
    fixed = with_gradient(chamfer_distance)
    ms = race(on(pair, tfpcd=fixed, pykdtree=with_gradient(kd_tree), graphics_xla=xla), rounds=4, repeats=5)
    print("32 x 1024 x 1024:", ", ".join(f"{k} {v:.1f} ms ({v / ms['tfpcd']:.1f}x)" for k, v in ms.items()))

    for size in LARGE:
        ms = race(
            on(clouds(*size), tfpcd=ours, pykdtree=with_gradient(kd_tree)),
            rounds=1,
            repeats=3,
            clock=time.process_time,
        )
        print(" x ".join(map(str, size)), "in CPU ms:", ", ".join(f"{k} {v:.1f}" for k, v in ms.items()))

    print("batch x N x M: first call at that size, tfpcd, tensorflow-graphics, the same under XLA (ms)")
    for size in SIZES:
        pair = clouds(*size)
        start = time.perf_counter()
        ours(*pair)
        first = 1e3 * (time.perf_counter() - start)
        small = np.prod(size) < 1e6
        ms = race(
            on(pair, tfpcd=ours, plain=plain, xla=xla), rounds=5 if small else 1, repeats=20 if small else 2
        )
        print(f"{' x '.join(map(str, size))}: {first:.2f},", ", ".join(f"{v:.2f}" for v in ms.values()))


if __name__ == "__main__":
    main()
