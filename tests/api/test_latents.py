import csv

import numpy as np
import pytest
from google.protobuf import text_format
from matplotlib.image import imread
from tensorboard.plugins.projector import ProjectorConfig

import tfpcd
from tfpcd import UserError, api, metrics
from tfpcd.figures.views import thinned


@pytest.fixture(scope="module")
def model(tiny_run):
    return tfpcd.load(tiny_run)


@pytest.fixture
def clouds(tmp_path):
    """Three files in the folder `in`, by path."""
    rng, made = np.random.default_rng(0), {}
    for name, size in (("a/one.npy", 32), ("a/two.npy", 20), ("b/three.npy", 90)):
        path = tmp_path / "in" / name
        made[path] = rng.random((size, 3)) * size + 1000 * size
        tfpcd.write_cloud(path, made[path])
    return made


def test_encode_writes_a_row_a_file(model, clouds, tmp_path):
    result = api.encode([tmp_path / "in"], model=model, output=tmp_path / "z.npy")
    api.encode([tmp_path / "in"], model=model, output=tmp_path / "z.npz")
    latent, center, scale = zip(*map(model.encode, clouds.values()), strict=True)
    assert np.array_equal(np.load(tmp_path / "z.npy"), latent)
    with np.load(tmp_path / "z.npz") as file:
        assert np.array_equal(file["center"], center) and np.array_equal(file["scale"], scale)
        assert list(file["files"]) == [row["input"] for row in result["files"]] == list(map(str, clouds))


def test_the_projector_holds_the_latents_their_labels_and_their_thumbnails(model, clouds, tmp_path):
    folder = tmp_path / "log"
    api.encode([tmp_path / "in"], model=model, output=tmp_path / "z.npy", projector=folder)
    [entry] = text_format.Parse((folder / "projector_config.pbtxt").read_text(), ProjectorConfig()).embeddings
    assert np.array_equal(np.loadtxt(folder / entry.tensor_path, np.float32), np.load(tmp_path / "z.npy"))
    labels = [line.split("\t") for line in (folder / entry.metadata_path).read_text().splitlines()]
    assert [name for name, _ in labels] == ["file", "one.npy", "two.npy", "three.npy"]
    cells = imread(folder / entry.sprite.image_path).reshape(2, 64, 2, 64, 4)
    assert (cells.min((1, 3, 4)) < 1).tolist() == [[True, True], [True, False]]


def test_encode_refuses_before_it_writes(model, clouds, tmp_path):
    first = next(iter(clouds))
    for options, cause in (
        ({"output": list(clouds)[1]}, "exists already"),
        ({"output": first, "overwrite": True}, "is an input"),
        ({"output": tmp_path / "z.txt"}, "must be a .npy or .npz"),
    ):
        with pytest.raises(UserError, match=cause):
            api.encode([first], model=model, **options)


def test_interpolation_runs_from_one_reconstruction_to_the_other(model, clouds, tmp_path):
    a, b, _ = clouds
    options = {"model": model, "output": tmp_path / "out", "steps": 3, "num_points": 40, "seed": 2}
    result = api.interpolate(a, b, **options)
    first, middle, last = (tfpcd.read_cloud(row["output"]).points for row in result["steps"])
    assert np.allclose(first, model.reconstruct(clouds[a], 40, 2), rtol=0, atol=1e-4)
    assert np.allclose(last, model.reconstruct(clouds[b], 40, 2), rtol=0, atol=1e-4)
    ends = zip(model.encode(clouds[a]), model.encode(clouds[b]), strict=True)
    latent, center, scale = ((u + v) / 2 for u, v in ends)
    assert np.allclose(middle, model.decode(latent, 40, 2) * scale + center, rtol=0, atol=1e-4)
    assert imread(result["picture"]).min() < 1
    with pytest.raises(UserError, match="exists already"):
        api.interpolate(a, b, **options)
    with pytest.raises(UserError, match="steps must be"):
        api.interpolate(a, b, **options | {"steps": 1})


def test_anomalies_rank_by_the_errors_that_they_write(model, clouds, tmp_path):
    files = {"table": tmp_path / "t.csv", "picture": tmp_path / "p.png"}
    ranking = api.anomalies([tmp_path / "in"], model=model, **files)["files"]
    assert [row["rank"] for row in ranking] == [1, 2, 3]
    assert ranking[0]["score"] > ranking[1]["score"] > ranking[2]["score"]
    with files["table"].open(newline="") as file:
        assert [row["input"] for row in csv.DictReader(file)] == [row["input"] for row in ranking]

    # The same shape in other units, with an attribute to keep.
    points = np.load(ranking[0]["input"])
    tfpcd.write_cloud(tmp_path / "a.ply", tfpcd.Cloud(points * 8, {"tag": np.arange(len(points)) * 1.0}))
    [row] = api.anomalies([tmp_path / "a.ply"], model=model, output=tmp_path / "b.ply")["files"]
    written = tfpcd.read_cloud(tmp_path / "b.ply").attributes
    assert row["score"] == pytest.approx(ranking[0]["score"], rel=1e-4)
    surface = model.reconstruct(thinned(points * 8, 32), 8192)
    assert np.allclose(written["error"], metrics.cloud_distances(points * 8, surface), rtol=1e-4)
    red, _, blue = written["color"][written["error"].argmax()]
    assert red > blue and written["tag"].tolist() == list(range(len(points)))
