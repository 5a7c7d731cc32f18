"""Fixtures for every test folder."""

import pytest

# 17 training shapes in batches of 8: the last batch of each epoch has one shape.
TINY = {
    "data.generated_shapes": 29,
    "data.validation_fraction": 0.2,
    "data.test_fraction": 0.2,
    "data.points_per_shape": 128,
    "data.num_points": 32,
    "model.encoder.hidden": [8],
    "model.encoder.latent": 8,
    "model.decoder.kind": "noise_learn",
    "model.decoder.hidden": [16],
    "model.decoder.variance_hidden": [4],
    "train.epochs": 3,
    "train.batch_size": 8,
    "train.learning_rate": 0.02,
}


@pytest.fixture(scope="session", autouse=True)
def session_cache(tmp_path_factory):
    """Keeps prepared data out of the user's cache, in subprocesses too."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TFPCD_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def tiny_settings():
    """The dotted settings of `tiny_run`. Do not change them in place."""
    return TINY


@pytest.fixture(scope="session")
def tiny_run(tmp_path_factory, session_cache):
    """The folder of a finished NoiseLearn run on generated shapes. Copy it before you change it."""
    from tfpcd.api import train

    folder = tmp_path_factory.mktemp("tiny") / "run"
    train(TINY, {"output": folder})
    return folder
