"""The run folder as a stored format."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import tfpcd
from tfpcd import UserError
from tfpcd.runs.folder import open_run

FIRST_KERNEL = "weights/encoder/network/blocks/0/kernel"


@pytest.fixture
def run(tiny_run, tmp_path):
    return shutil.copytree(tiny_run, tmp_path / "run", ignore=shutil.ignore_patterns("export", "tensorboard"))


def rewrite_checkpoint(run, **changes):
    with np.load(run / "checkpoint.npz") as file:
        arrays = {name: file[name] for name in file if not name.startswith("best/")}
    np.savez(run / "checkpoint.npz", **arrays | changes)


def test_a_newer_version_asks_for_an_upgrade(run):
    (run / "run.json").write_text(json.dumps({"format_version": 4}))
    with pytest.raises(UserError, match="format version 4, and this tfpcd reads up to 3. Upgrade"):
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
    rewrite_checkpoint(run, **{FIRST_KERNEL: array})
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
        rewrite_checkpoint(run, **{FIRST_KERNEL: np.array([Payload()])})
    with pytest.raises(UserError, match="damaged"):
        tfpcd.load(run)
    assert not sign.exists()


def test_the_word_pretrained_means_the_shipped_run_beside_a_folder_of_that_name(run, monkeypatch):
    monkeypatch.chdir(run.parent)
    run.rename("pretrained")
    assert open_run("pretrained").config.model.kind == "upsampler"
    assert open_run("./pretrained").config.model.kind == "autoencoder"


def test_the_config_of_a_run_on_generated_shapes_says_which_way_they_stand(run):
    assert open_run(run).config.data.up == "y"
