import json
import shutil
import signal
import subprocess
import sys

import pytest
import yaml

from tfpcd import UserError, api
from tfpcd.sweeps import sweeping


@pytest.fixture
def write_sweep(tmp_path, tiny_settings):
    def write(**keys):
        (tmp_path / "sweep.yaml").write_text(
            yaml.safe_dump({"settings": tiny_settings, **keys}, sort_keys=False)
        )
        return str(tmp_path / "sweep.yaml")

    return write


def test_a_sweep_survives_a_failed_run_and_repeats_nothing_that_is_done(write_sweep, tmp_path):
    folder, grid = tmp_path / "out", {"data": {"bad": {"data.classes": ["unicorn"]}, "good": {}}}
    config = write_sweep(grid=grid, evaluations={"wide": {"radius": 9.0}})
    with pytest.raises(UserError, match="1 of 2 runs failed.*data=bad.*no class 'unicorn'"):
        api.sweep(config, output=folder)
    run = folder / "data=good,seed=0"
    assert json.loads((run / "evaluations" / "wide.json").read_text())["accuracy"] == 1
    assert "unicorn" in (folder / "report" / "report.md").read_text()

    written = {path: path.stat().st_mtime_ns for path in run.rglob("*")}
    result = api.sweep(config, output=folder, grid={"data": ["good"]})
    assert written == {path: path.stat().st_mtime_ns for path in run.rglob("*")}
    assert result["conditions"][0]["chamfer"] == json.loads((run / "results.json").read_text())["chamfer"]


def test_a_trained_run_gets_the_pictures_and_evaluations_that_it_lacks(
    write_sweep, tiny_run, tmp_path, monkeypatch
):
    calls = []

    def in_this_process(words, options):
        calls.append(words[0])
        return getattr(api, words[0])(words[1], **options)

    monkeypatch.setattr(sweeping, "_command", in_this_process)
    shutil.copytree(tiny_run, tmp_path / "out" / "seed=0")
    (tmp_path / "out" / "sweep.json").write_text("{}")
    for radius in (1e-9, 9.0):
        config = write_sweep(examples=True, noise=True, evaluations={"other": {"radius": radius}})
        result = api.sweep(config, output=tmp_path / "out")
    assert calls == ["evaluate", "evaluate", "noise", "evaluate"]
    assert {"examples_1.png", "noise_1.png"} <= set(result["files"])
    text = (tmp_path / "out" / "report" / "report.md").read_text()
    assert "| 100.00 | 100.00 |" in text and f"tfpcd sweep --config={config}" in text


def test_sigterm_stops_the_sweep_and_its_run(write_sweep, tmp_path):
    command = [sys.executable, "-m", "tfpcd", "sweep", "--config", write_sweep(seeds=2)]
    options = ["--output", tmp_path / "out", "--train.epochs", "1000000"]
    with subprocess.Popen([*command, *options], stderr=subprocess.PIPE, text=True) as sweep:
        next(line for line in sweep.stderr if "parameters" in line)
        sweep.send_signal(signal.SIGTERM)
        assert "The same command goes on" in sweep.stderr.read()
    assert sweep.returncode == 143
    assert not (tmp_path / "out" / "seed=1").exists()


def test_other_files_and_other_runs_are_left_alone(write_sweep, tiny_run, tmp_path):
    folder = tmp_path / "out"
    shutil.copytree(tiny_run, folder / "seed=0")
    plan = api.sweep(write_sweep(seeds=2), output=folder, dry_run=True)
    assert [(row["run"], row["trained"]) for row in plan["runs"]] == [("seed=0", True), ("seed=1", False)]
    with pytest.raises(UserError, match="is not a sweep's folder"):
        api.sweep(write_sweep(), output=folder)
    (folder / "sweep.json").write_text("{}")
    with pytest.raises(UserError, match="train.epochs is 3, not 4"):
        api.sweep(write_sweep(), {"train.epochs": 4}, output=folder)
    with pytest.raises(UserError, match="data.path .*nowhere does not exist"):
        api.sweep(write_sweep(), {"data.path": "nowhere"}, output=folder)
