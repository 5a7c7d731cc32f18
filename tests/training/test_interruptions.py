import json
import signal

import pytest

from tfpcd import UserError
from tfpcd.api import train
from tfpcd.runs.folder import open_run


def test_killed_at_any_moment_the_same_command_gives_the_same_run(
    launch, tmp_path, tiny_run, tiny_settings, stored, assert_same_run
):
    run = tmp_path / "run"
    # While the folder is made, while a checkpoint is written in mid-epoch, and while the export is.
    for moment, count, step in (("config.yaml", 1, None), ("checkpoint.npz", 5, 4), ("1", 1, 9)):
        status, log = launch(run, mishap=("kill", moment, count), checkpoint_seconds=0).finish()
        assert status == -signal.SIGKILL, log
        assert step is None or stored(run)[0]["step"] == step
    assert "resuming after step 4" in log
    results = train(tiny_settings, {"output": run})
    assert_same_run(run, tiny_run)
    assert results["chamfer"] == pytest.approx(
        json.loads((tiny_run / "results.json").read_text())["chamfer"], 1e-4
    )
    assert [path.name for path in (run / "export").iterdir()] == ["1"]
    assert not list(run.rglob(".partial-*"))


def test_sigterm_and_a_full_disk_leave_a_checkpoint_to_go_on_from(
    launch, fit, tmp_path, tiny_run, stored, assert_same_run
):
    run = tmp_path / "run"
    status, log = launch(run, mishap=("terminate", "step", 2)).finish()
    assert status == 128 + signal.SIGTERM and "Stopped after step 2." in log
    assert stored(run)[0]["step"] == 2

    status, log = launch(run, mishap=("fill_disk", "step", 2)).finish()
    assert status == 1 and f"Cannot write the run {run}: File too large." in log and "Traceback" not in log, (
        log
    )
    assert stored(run)[0]["step"] == 3

    fit(run)
    assert_same_run(run, tiny_run)


def test_a_checkpoint_that_cannot_be_written_leaves_the_one_before(fit, tmp_path, stored, monkeypatch):
    def fsync(_):
        if (tmp_path / "run/checkpoint.npz").exists():
            raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", fsync)
    with pytest.raises(UserError, match="No space left on device. The last checkpoint is whole"):
        fit(tmp_path / "run")
    assert stored(tmp_path / "run")[0]["step"] == 3
    assert not list(tmp_path.rglob(".partial-*"))


def test_a_loss_that_is_not_finite_keeps_the_last_good_checkpoint(fit, tmp_path, stored, monkeypatch):
    monkeypatch.setattr(
        "tfpcd.training.loop.learning_rate", lambda _, step, total: 0.01 if step < 3 else 1e29
    )
    with pytest.raises(UserError, match="not finite after step 4 .* last good checkpoint is kept"):
        fit(tmp_path / "run")
    progress, arrays = stored(tmp_path / "run")
    assert progress["step"] == 3 and all(abs(array).max() < 1e3 for array in arrays.values())


def test_two_commands_cannot_write_one_run(launch, tiny_run):
    with open_run(tiny_run).claim():
        status, log = launch(tiny_run).finish()
    assert status == 1 and f"Another command is training {tiny_run}." in log
