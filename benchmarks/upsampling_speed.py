"""The shipped upsampler's time and memory through each interface.

python benchmarks/upsampling_speed.py small         # Python and the SavedModel, once loaded
python benchmarks/upsampling_speed.py 1000000 ...   # the whole command, LAZ to LAZ, at ratio 4
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import tfpcd
from tfpcd.geometry.baselines import midpoint_upsample
from tfpcd.process import tune

MAP_ORIGIN = np.array([5e5, 5e6, 0])


def ground_height(x, y):
    return 6 * np.sin(x / 17) * np.cos(y / 23) + 3 * (np.sin(x / 40 + y / 31) > 0.5)


def terrain(count, noise=0.05):
    """Rolling ground with terraces, a point a square metre, in no order, at map coordinates."""
    rng = np.random.default_rng(0)
    x, y = rng.uniform(0, count**0.5, (2, count))
    return np.stack([x, y, ground_height(x, y) + rng.normal(0, noise, count)], 1) + MAP_ORIGIN


def timed(name, function, repeats):
    function()
    times = []
    for _ in range(repeats):
        start = time.process_time(), time.perf_counter()
        function()
        times.append((time.process_time() - start[0], time.perf_counter() - start[1]))
    print("{}: {:.3f} CPU s, {:.3f} s".format(name, *np.median(times, 0)))


def small(folder):
    tune(for_scans=True)
    import tensorflow as tf

    serve = tf.saved_model.load(tfpcd.api.export(output=folder)["saved_model"]).signatures["serving_default"]
    for count, repeats in ((2048, 11), (32768, 1)):
        points = terrain(count)
        request = {"points": points[None], "num_points": np.int32([4 * count]), "seed": np.int32([0])}
        timed(f"{count:,} x 4, Python", lambda p=points: tfpcd.upsample(p, 4), repeats)
        timed(f"{count:,} x 4, SavedModel", lambda r=request: serve(**r), repeats)
        timed(f"{count:,} x 4, midpoint", lambda p=points: midpoint_upsample(p, 4 * len(p)), 1)


def command(folder, count):
    source, target = Path(folder, "scan.laz"), Path(folder, "dense.laz")
    tfpcd.write_cloud(source, tfpcd.Cloud(terrain(count), {"intensity": np.ones(count, np.uint16)}))
    start = time.perf_counter()
    words = [sys.executable, "-m", "tfpcd", "upsample", source, "--ratio", "4", "--output", target]
    _, status, usage = os.wait4(subprocess.Popen(words, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0
    print(
        f"{count:,} x 4, command: {time.perf_counter() - start:.1f} s, peak {usage.ru_maxrss / 2**20:.2f} GB"
    )


if __name__ == "__main__":
    for size in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as scratch:
            small(scratch) if size == "small" else command(scratch, int(size))
