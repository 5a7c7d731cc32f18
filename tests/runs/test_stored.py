"""The run folder as a stored format."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import tfpcd
from tfpcd import UserError
from tfpcd.config import load_config
from tfpcd.runs.folder import existing_run

RUN_V1 = Path(__file__).parents[1] / "fixtures/run_v1"


@pytest.fixture
def run(tmp_path):
    return shutil.copytree(RUN_V1, tmp_path / "run")


def rewrite_checkpoint(run, **changes):
    with np.load(run / "checkpoint.npz") as file:
        arrays = dict(file)
    np.savez(run / "checkpoint.npz", **arrays | changes)


def test_a_version_1_run_gives_the_points_that_it_always_gave():
    model, expected = tfpcd.load(RUN_V1), np.load(RUN_V1 / "expected.npz")
    np.testing.assert_allclose(model.encode(expected["input"])[0], expected["latent"], atol=1e-4)
    np.testing.assert_allclose(
        model.reconstruct(expected["input"], 50, seed=3), expected["output"], atol=1e-4
    )


def test_a_newer_version_asks_for_an_upgrade(run):
    (run / "run.json").write_text(json.dumps({"format_version": 3}))
    with pytest.raises(UserError, match="format version 3, and this tfpcd reads up to 2. Upgrade"):
        tfpcd.load(run)


@pytest.mark.parametrize("name", ["run.json", "config.yaml", "checkpoint.npz"])
@pytest.mark.parametrize("damage", ["missing", "empty", "cut short", "garbled"])
def test_a_damaged_file_is_named(name, damage, run):
    data = (run / name).read_bytes()
    (run / name).unlink()
    contents = {
        "empty": b"",
        "cut short": data[: len(data) // 2],
        "garbled": data[:9] + b"\xff" * 300 + data[309:],
    }
    if damage != "missing":
        (run / name).write_bytes(contents[damage])
    with pytest.raises(
        UserError, match="no checkpoint yet" if (name, damage) == ("checkpoint.npz", "missing") else name
    ):
        tfpcd.load(run)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.full((3, 8), np.nan), "not finite"),
        (np.full((3, 8), "a"), "damaged"),
        (np.ones((4, 8)), "another shape"),
    ],
)
def test_impossible_weights_are_refused(array, message, run):
    rewrite_checkpoint(run, **{"weights/0": array})
    with pytest.raises(UserError, match=message):
        tfpcd.load(run)


@pytest.mark.parametrize("carrier", ["checkpoint.npz", "config.yaml"])
def test_a_strangers_run_executes_no_code(carrier, run, tmp_path):
    sign = tmp_path / "executed"

    class Payload:
        def __reduce__(self):
            return Path.mkdir, (sign,)

    if carrier == "config.yaml":
        (run / carrier).write_text(f"seed: !!python/object/apply:os.mkdir [{sign}]")
    else:
        rewrite_checkpoint(run, **{"weights/0": np.array([Payload()])})
    with pytest.raises(UserError, match="damaged"):
        tfpcd.load(run)
    assert not sign.exists()


def test_a_version_1_run_keeps_its_plain_epochs_under_a_preset_that_repeats(run):
    settings = {"output": run, "train.min_epoch_shapes": 2048}
    stored = existing_run(run, load_config(run / "config.yaml", settings))
    assert stored.config.train.min_epoch_shapes == 0
