import numpy as np
import pytest

from tfpcd import UserError, api
from tfpcd.datasets import load_dataset


@pytest.fixture
def source(tmp_path):
    (tmp_path / "raw").mkdir()
    np.save(tmp_path / "raw" / "stack.npy", np.random.default_rng(0).random((4, 10, 3)))
    (tmp_path / "raw" / "empty.ply").touch()
    return str(tmp_path / "raw")


def test_summary(source, tmp_path):
    output = str(tmp_path / "new" / "out")
    summary = api.prepare(source, output=output, points_per_shape=8, normals="estimated")
    fingerprint = load_dataset(output, normals="estimated").fingerprint
    counts = {"shapes": 4, "classes": 1, "points": 32, "channels": 6, "skipped": 1}
    assert summary == {"output": output, **counts, "fingerprint": fingerprint}


def test_a_dataset_is_replaced_only_on_request_and_on_success(source, tmp_path):
    output = str(tmp_path / "out")
    api.prepare(source, output=output, curvature=True)
    with pytest.raises(UserError, match="--overwrite"):
        api.prepare(source, output=output)
    with pytest.raises(UserError, match="None of the"):
        api.prepare(source, output=output, normals="mesh", overwrite=True)
    assert load_dataset(output).sizes[0] == 10
    api.prepare(source, output=output, points_per_shape=5, overwrite=True)
    assert load_dataset(output).sizes[0] == 5
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "raw"]


def test_other_folders_are_never_replaced(source):
    with pytest.raises(UserError, match="not a prepared dataset"):
        api.prepare(source, output=source, overwrite=True)


def test_an_output_that_cannot_be_written(source):
    with pytest.raises(UserError, match="Cannot write"):
        api.prepare(source, output=f"{source}/empty.ply/out")
