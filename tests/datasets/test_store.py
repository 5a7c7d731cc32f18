import copy
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from tfpcd import UserError
from tfpcd.datasets import Dataset, load_dataset

FIXTURE = Path(__file__).parents[1] / "fixtures" / "prepared_v1"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(FIXTURE, tmp_path / "prepared")


def test_version_1_opens():
    dataset = load_dataset(FIXTURE, normals="mesh", curvature=True)
    assert (dataset.classes, dataset.labels.tolist()) == (["chair", "mug"], [0, 0, 0, 1, 1, 1])
    assert (dataset.names[3], dataset.channels, dataset.sizes.tolist()) == ("mug/test/2.obj", 6, [32] * 6)
    assert dataset.split().test.tolist() == [0, 3]
    np.testing.assert_array_equal(dataset.cloud(5).ravel(), np.fromfile(FIXTURE / "points.f32", "<f4")[-192:])
    np.testing.assert_array_equal(dataset.curvature(1), np.fromfile(FIXTURE / "curvature.f32", "<f4")[32:64])


def test_threads_and_copies_read_the_same():
    expected = np.fromfile(FIXTURE / "points.f32", "<f4").reshape(6, 32, 6)
    dataset = copy.deepcopy(Dataset(FIXTURE))
    indices = np.random.default_rng(0).integers(6, size=500)
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(dataset.cloud, indices)), expected[indices])


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("tfpcd-dataset.json", lambda data: data.replace(b'"version": 1', b'"version": 3'), "Upgrade tfpcd"),
        ("tfpcd-dataset.json", lambda data: data[:-20], "damaged.*not a valid index"),
        ("tfpcd-dataset.json", lambda data: b"[]", "damaged.*not a valid index"),
        ("tfpcd-dataset.json", lambda data: data.replace(b"[32,", b"[33,"), "damaged.*fingerprint"),
        ("points.f32", lambda data: data[:-4], "damaged.*points.f32 has 4604 bytes"),
        ("points.f32", lambda data: bytes(8) + data[8:], "damaged.*shape 0.*checksum"),
    ],
)
def test_newer_or_damaged(folder, name, change, message):
    (folder / name).write_bytes(change((folder / name).read_bytes()))
    with pytest.raises(UserError, match=message):
        Dataset(folder).cloud(0)


@pytest.mark.parametrize("name", ["tfpcd-dataset.json", "points.f32", "curvature.f32"])
def test_a_missing_file_is_named(folder, name):
    (folder / name).unlink()
    with pytest.raises(UserError, match=f"damaged.*{name}"):
        load_dataset(folder, normals="mesh")


def test_curvature_that_was_not_stored():
    with pytest.raises(UserError, match="--curvature true"):
        load_dataset(None, generated_shapes=1).curvature(0)
