"""Every signature, through the C API with XLA disabled."""

import numpy as np
import pytest
import tensorflow as tf
from plain_scans import lidar_frame, sphere, with_noise

from tfpcd.geometry.neighbours import nearest
from tfpcd.metrics import cloud_distances

DECODERS = ["mlp", "noise_append", "noise_add", "noise_learn", "anchor"]


def close(found, wanted):
    np.testing.assert_allclose(found, wanted, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("kind", DECODERS)
def test_each_signature_gives_the_keras_models_points(kind, exported, serve, clouds):
    model, folder = exported(kind)
    # More than the decoder makes at a time.
    count, seed = 32 if kind == "mlp" else 4099, [5, -6, 7]
    request = {"num_points": [count] * 3, "seed": seed}
    output = serve(folder, points=clouds, **request)["output_points"]
    close(output, model.network(clouds, num_points=count, seed=seed))
    close(output, model.reconstruct(clouds, count, seed))

    code = serve(folder, "encode", points=clouds)
    close(code["center"], clouds.mean(1))
    close(code["scale"], np.linalg.norm(clouds - clouds.mean(1, keepdims=True), axis=-1).max(1))
    unit = serve(folder, "decode", latent=code["latent"], **request)["output_points"]
    close(unit * code["scale"][:, None, None] + code["center"][:, None], output)

    close(
        serve(folder, points=clouds[1:2], num_points=[count], seed=seed[1:2])["output_points"][0], output[1]
    )


@pytest.mark.parametrize("kind", [*DECODERS, "upsampler"])
def test_threads_get_the_answers_they_would_get_alone(kind, exported, serve, clouds):
    _, folder = exported(kind)
    requests = [
        {
            "points": clouds[i % 3, None, i:],
            "latent": np.full((1, 8), i / 8),
            "num_points": [32 if kind == "mlp" else 200 + 50 * i],
            "seed": [i],
        }
        for i in range(8)
    ]
    for name in ["serving_default"] if kind == "upsampler" else ["serving_default", "encode", "decode"]:
        for request, answer in zip(requests, serve.at_once(folder, name, requests), strict=True):
            for key, alone in serve(folder, name, **request).items():
                close(answer[key], alone)


def test_the_upsampler_gives_pythons_surface_at_map_coordinates(exported, serve, clouds):
    model, folder = exported("upsampler")
    points = clouds + np.array([500_000.0, 4_000_000.0, 100.0])
    output = serve(folder, points=points, num_points=[333] * 3, seed=[1, 2, 3])["output_points"]
    assert output.shape == (3, 333, 3) and output.dtype == np.float64
    for row, seed in enumerate([1, 2, 3]):
        wanted = model.upsample(points[row], 333, seed).points
        assert cloud_distances(output[row], wanted).mean() < 0.02  # The points lie about 0.4 apart.


@pytest.mark.parametrize("kind", ["noisy", "rings"])
def test_the_upsampler_reads_a_sensors_scan_as_python_does(kind, exported, serve):
    model, folder = exported("upsampler")
    scan = with_noise(sphere(3000), 0.07) if kind == "noisy" else lidar_frame(12, 250)
    scan = np.concatenate([scan, scan[:3], [[3.4e38, 0, 0]]])
    dense = serve(folder, points=scan[None], num_points=[2 * len(scan)], seed=[0])["output_points"][0]
    wanted = model.upsample(scan, 2 * len(scan)).points
    spacing = np.median(nearest(wanted, wanted, 2)[0][:, 1])
    assert np.median(cloud_distances(dense, wanted)) < 0.7 * spacing and (dense[:, 0] > 1e38).sum() == 1

    answer, clean = serve(folder, "denoise", points=scan[None]), model.denoise(scan)
    assert np.median(np.linalg.norm(answer["output_points"][0] - clean.points, axis=1)) < 0.01 * spacing
    assert (answer["outlier"][0] == clean.attributes["outlier"]).mean() > 0.995 and answer["outlier"][0, -1]
    assert answer["noise"][0] == pytest.approx(clean.metadata["noise"], rel=0.05)


def with_value(points, value):
    points = points.copy()
    points[1, 2, 0] = value
    return points


BAD = {
    "nan": (lambda p: {"points": with_value(p, np.nan)}, "points holds a value that is not finite"),
    "infinity": (lambda p: {"points": with_value(p, np.inf)}, "points holds a value that is not finite"),
    "no points": (lambda p: {"points": p[:, :0]}, "too few points"),
    "one point": (lambda p: {"points": p[:, :1]}, "too few points"),
    "one point repeated": (lambda p: {"points": np.repeat(p[:, :1], 77, 1)}, "too few points"),
    "no rows": (lambda p: {"points": p[:0], "num_points": [], "seed": []}, "empty|no rows"),
    "no batch axis": (lambda p: {"points": p[0, :3]}, r"points must have shape \[B, N, 3\]"),
    "six channels": (lambda p: {"points": np.tile(p, 2)}, r"points must have shape \[B, N, 3\]"),
    "too many": (lambda p: {"points": np.tile(p, (1, 3334, 1))}, "points, over all rows, is above the limit"),
    "zero count": (lambda p: {"num_points": [0] * 3}, "num_points must be at least 1"),
    "negative count": (lambda p: {"num_points": [-5] * 3}, "num_points must be at least 1"),
    "huge count": (
        lambda p: {"num_points": [2**31 - 1] * 3},
        "num_points, over all rows, is above the limit",
    ),
    "unequal counts": (lambda p: {"num_points": [200, 200, 201]}, "same num_points"),
    "scalar count": (lambda p: {"num_points": 200}, r"num_points must have shape \[B\]"),
    "one count": (lambda p: {"num_points": [200]}, "one value a row"),
    "one seed": (lambda p: {"seed": [0]}, "one value a row"),
}


@pytest.mark.parametrize("kind", ["noise_learn", "upsampler"])
@pytest.mark.parametrize("case", BAD)
def test_a_bad_request_is_refused_with_its_cause(case, kind, exported, serve, clouds):
    change, message = BAD[case]
    with pytest.raises(tf.errors.InvalidArgumentError, match=message):
        serve(
            exported(kind)[1],
            **{"points": clouds, "num_points": [200] * 3, "seed": [0] * 3, **change(clouds)},
        )


def test_a_shape_that_float32_cannot_hold_at_its_position_is_refused(exported, serve, clouds):
    with pytest.raises(tf.errors.InvalidArgumentError, match="too far from the origin"):
        serve(exported("noise_learn")[1], "encode", points=clouds + [500_000, 4_000_000, 100])


@pytest.mark.parametrize(
    ("latent", "message"),
    [
        (np.full((1, 8), np.nan), "latent holds a value that is not finite"),
        (np.full((1, 8), 3e38), "values are too large"),
        (np.zeros((1, 16)), r"latent must have shape \[B, 8\]"),
    ],
)
def test_a_bad_latent_is_refused(latent, message, exported, serve):
    with pytest.raises(tf.errors.InvalidArgumentError, match=message):
        serve(exported("noise_learn")[1], "decode", latent=latent, num_points=[5], seed=[0])


@pytest.mark.parametrize(
    ("kind", "message"),
    [("mlp", "must be 32: the MLP decoder"), ("upsampler", "at least the number of input")],
)
def test_a_count_that_the_model_cannot_give_is_refused(kind, message, exported, serve, clouds):
    with pytest.raises(tf.errors.InvalidArgumentError, match=message):
        serve(exported(kind)[1], points=clouds[:1], num_points=[64], seed=[0])


def test_the_c_session_has_xla_disabled(serve, tmp_path):
    module = tf.Module()
    module.double = tf.function(lambda x: {"y": 2 * x}, [tf.TensorSpec([1], name="x")], jit_compile=True)
    tf.saved_model.save(module, str(tmp_path), module.double)
    with pytest.raises(tf.errors.OpError, match="XLA compilation disabled"):
        serve(tmp_path, x=[1.0])
