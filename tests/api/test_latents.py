import numpy as np
import pytest
from google.protobuf import text_format
from matplotlib.image import imread
from tensorboard.plugins.projector import ProjectorConfig

import tfpcd
from tfpcd import UserError, api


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


def test_files_of_one_size_share_a_batch_and_a_bad_one_fails_alone(model, tmp_path, monkeypatch):
    monkeypatch.setattr("tfpcd.autoencoder.batching._POINTS_AT_ONCE", 150)
    shapes = [np.random.default_rng(i).random((30 if i == 2 else 20, 3)) + i for i in range(7)]
    for i, points in enumerate(shapes):
        tfpcd.write_cloud(tmp_path / "in" / f"{i}.npy", points)
    reconstruct, batches = model.reconstruct, []

    def refusing_the_second(points, *request):
        batches.append(len(points))
        if (points[:, 0, 0].astype(int) == 1).any():
            raise UserError("Not this one.")
        return reconstruct(points, *request)

    monkeypatch.setattr(model, "reconstruct", refusing_the_second)
    with pytest.raises(UserError, match=r"1.npy. Not this one.\nThe other 6 of 7"):
        api.reconstruct([tmp_path / "in"], model=model, output=tmp_path / "out", num_points=10, seed=3)
    assert batches == [4, 1, 1, 1, 1, 1, 2]
    for i in (0, 2, 3, 4, 5, 6):
        assert np.allclose(np.load(tmp_path / "out" / f"{i}.npy"), reconstruct(shapes[i], 10, 3), atol=1e-5)
