"""The exported `decode` signature, beside a plain Keras export of the same weights.

python benchmarks/serving.py [PRESET ...]

Both run in a session with the default allocator, as in TF Serving. The weights are untrained. The MLP
reaches each count by decoding more shapes. Peak memory needs Linux.
"""

import ctypes
import re
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from tfpcd import process

process.import_tensorflow_quietly()

import keras  # noqa: E402
import tensorflow as tf  # noqa: E402

from tfpcd import layers  # noqa: E402
from tfpcd.autoencoder.signatures import autoencoder_signatures  # noqa: E402
from tfpcd.config import load_config  # noqa: E402
from tfpcd.ops.batch_norm import EPSILON  # noqa: E402
from tfpcd.serving.limits import Limits  # noqa: E402
from tfpcd.tasks import task_for  # noqa: E402

PRESETS = ["noise_append_100k", "noise_add_100k", "noise_learn_100k", "mlp_2m", "noise_learn_2m", "default"]
COUNTS = [1_000, 10_000, 100_000, 1_000_000]
# The plain export holds each layer for all points at once. Past this many values it needs over 4 GB.
PLAIN_VALUES = 2**28


def plain_stack(stack, shape):
    """A `Stack` as stock Keras layers."""
    parts, weights = [keras.Input(shape)], []
    for block in stack.blocks:
        parts.append(keras.layers.Dense(block.units))
        weights += [block.kernel, block.bias]
        if block.batch_norm:
            parts.append(keras.layers.BatchNormalization(epsilon=EPSILON))
            weights += [block.gamma, block.beta, block.mean, block.variance]
        if block.activation:
            parts.append(keras.layers.PReLU(shared_axes=[1] if len(shape) == 2 else None))
            weights.append(block.slope)
    model = keras.Sequential(parts)
    for variable, weight in zip(model.weights, weights, strict=True):
        variable.assign(weight.numpy().reshape(variable.shape))
    return model


def export_plain(decoder, size, folder):
    channels = decoder.network.blocks[0].kernel.shape[0]
    archive = keras.export.ExportArchive()
    network = plain_stack(decoder.network, (channels,) if decoder.fixed_count else (None, channels))
    archive.track(network)
    if isinstance(decoder, layers.NoiseLearn):
        archive.track(log_variance := plain_stack(decoder.log_variance, (size,)))

    def decode(latent, num_points):
        if decoder.fixed_count:
            return tf.reshape(network(latent), [-1, decoder.num_points, 3])
        noise = tf.random.normal([tf.shape(latent)[0], num_points[0], decoder.noise_size])
        if isinstance(decoder, layers.NoiseAppend):
            return network(tf.concat([tf.repeat(latent[:, None], num_points[0], 1), noise], -1))
        if isinstance(decoder, layers.NoiseLearn):
            noise *= tf.exp(log_variance(latent) / 2)[:, None]
        return network(latent[:, None] + noise)

    archive.add_endpoint("decode", decode, [tf.TensorSpec([None, size]), tf.TensorSpec([None], tf.int32)])
    archive.write_out(str(folder), verbose=False)


def export_ours(model, folder):
    """What `tfpcd export` writes for `decode`."""
    module = tf.Module()
    module.weights = [variable.value for variable in model.variables]
    signatures = autoencoder_signatures(model, Limits(10**6, 4 * 10**6))
    tf.saved_model.save(module, str(folder), {"decode": signatures["decode"]})


def served(folder):
    session = tf.compat.v1.Session(graph=tf.Graph())
    with session.graph.as_default():
        signature = tf.compat.v1.saved_model.load(session, ["serve"], str(folder)).signature_def["decode"]
    names = list(signature.inputs)
    (output,) = signature.outputs.values()
    call = session.make_callable(output.name, [signature.inputs[name].name for name in names])
    return lambda request: call(*(request[name] for name in names))


def megabytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def measure(function, seconds=0.25):
    """The median seconds of as many calls as fit in `seconds`, and the megabytes that they add at most."""
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before, times = megabytes("VmRSS"), []
    while sum(times) < seconds:
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return np.median(times), megabytes("VmHWM") - before


def product_rate():
    left = tf.random.normal([8192, 512])
    right = tf.random.normal([512, 512])
    product = tf.function(tf.matmul)
    product(left, right)
    return 2 * 8192 * 512**2 / measure(lambda: product(left, right), 1)[0]


def report(preset, folder, rate):
    model = task_for(load_config(preset)).network()
    decoder, size = model.decoder, model.latent_size
    export_ours(model, folder / "ours")
    ours, plain = served(folder / "ours"), None
    if isinstance(decoder, layers.NoiseDecoder | layers.MLPDecoder):
        export_plain(decoder, size, folder / "plain")
        plain = served(folder / "plain")
        blocks = decoder.network.blocks
    for count in COUNTS:
        shapes, each = (count // 1000, decoder.num_points) if decoder.fixed_count else (1, count)
        latent = np.random.default_rng(0).random((shapes, size), np.float32)
        request = {
            "latent": latent,
            "num_points": np.full(shapes, each, "i4"),
            "seed": np.zeros(shapes, "i4"),
        }
        if count == COUNTS[0]:  # Warms both up. Only the MLP has no noise, and so the same answer.
            answers = [function(request) for function in (ours, plain) if function]
            assert not decoder.fixed_count or np.allclose(*answers, atol=1e-4)
        seconds, memory = measure(lambda r=request: ours(r))
        points = shapes * each
        line = f"{preset:18}{points:10,}{1e3 * seconds:10.2f}{points / seconds:13,.0f}{memory:6.0f}"
        if plain:
            rows = shapes if decoder.fixed_count else count
            line += f"{2 * rows * sum(np.prod(block.kernel.shape) for block in blocks) / seconds / rate:9.0%}"
            if rows * max(block.units for block in blocks) <= PLAIN_VALUES:
                theirs, memory = measure(lambda r=request: plain(r))
                line += f"{1e3 * theirs:10.2f}{memory:9.0f}{theirs / seconds:9.1f}x"
        print(line)


if __name__ == "__main__":
    peak = product_rate()
    print(f"Matrix products: {peak / 1e9:.0f} GFLOP/s")
    print(f"{'preset':18}    points        ms     points/s    MB  of rate  plain ms plain MB  speed-up")
    for name in sys.argv[1:] or PRESETS:
        with tempfile.TemporaryDirectory() as scratch:
            report(name, Path(scratch), peak)
