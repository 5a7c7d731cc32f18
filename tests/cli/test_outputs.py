"""What every command does about its outputs: failures, full disks, signals, and inputs in the way."""

import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tfpcd
from tfpcd.cli.main import main
from tfpcd.each_file import each_file
from tfpcd.errors import FilesFailed

CLOUD = np.random.default_rng(0).random((60, 3))


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, tiny_run):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tfpcd.process.tune", lambda **_: None)
    shutil.copytree(tiny_run, "run", ignore=shutil.ignore_patterns("export", "tensorboard"))
    for name in ("in/a.csv", "in/step_000.ply", "in/z.npy"):
        tfpcd.write_cloud(name, CLOUD)
    return lambda line: (main(line.split()), *capsys.readouterr())


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize(
    "line",
    [
        "upsample in --ratio 2 --output out",
        "reconstruct in --model run --output out",
        "anomalies in --model run --output out",
        "encode in --model run --output out.npz",
    ],
)
def test_the_other_files_are_done_and_the_result_lists_both(run, line):
    Path("in/bad.ply").write_text("not a cloud")
    status, out, err = run(f"{line} --json")
    result = json.loads(out)
    assert status == 1 and "in/bad.ply" in err and "The other 3 of 4 were done" in err
    assert sorted(row["input"] for row in result["files"]) == ["in/a.csv", "in/step_000.ply", "in/z.npy"]
    assert [row["input"] for row in result["failed"]] == ["in/bad.ply"]
    assert Path("out/z.npy").exists() or np.load("out.npz")["files"][-1] == "in/z.npy"


def test_a_crash_on_one_file_does_not_skip_the_later_ones():
    outcome = each_file("invert", [Path("0"), Path("2")], lambda path: {"value": 1 / int(path.name)})
    with pytest.raises(FilesFailed, match="Cannot invert 0. Unexpected ZeroDivisionError") as failure:
        outcome.result()
    assert failure.value.result["files"] == [{"input": "2", "value": 0.5}]


@pytest.mark.parametrize(
    "line",
    [
        "compare in/z.npy in/a.csv --error_cloud in/a.csv",
        "compare in/z.npy in/a.csv --error_cloud link.csv",
        "anomalies in --model run --table in/a.csv",
        "anomalies in --model run --output in",
        "encode in --model run --output in/z.npy",
        "encode in --model run --output run/checkpoint.npz",
        "evaluate run --clouds run/checkpoint.npz",
        "interpolate in/step_000.ply in/a.csv --model run --output in",
        "reconstruct in/a.csv --model run --output link.csv",
        "upsample in --ratio 2 --output in",
    ],
)
def test_an_input_is_never_written_over(run, line):
    Path("link.csv").symlink_to("in/a.csv")
    before = contents()
    status, _, err = run(f"{line} --overwrite")
    assert status == 1 and "is an input" in err and contents() == before


WRITERS = [
    "upsample in --ratio 2 --output {}",
    "upsample in --ratio 2 --output out --preview={}/look.png",
    "reconstruct in --model run --output {}",
    "interpolate in/a.csv in/z.npy --model run --output {}",
    "prepare in --output {}",
    "export --output {}",
    "train --config demo --output {}",
    "report run --output {}",
]


@pytest.mark.parametrize("line", WRITERS)
@pytest.mark.parametrize(
    ("place", "cause"),
    [("-", "standard output"), ("in/a.csv/out", "not a folder"), ("full", "No space left on device")],
)
def test_an_impossible_output_is_refused_before_any_work(run, line, place, cause, monkeypatch):
    if place == "full":
        disk = shutil.disk_usage(".")._replace(free=0)
        monkeypatch.setattr(shutil, "disk_usage", lambda _: disk)
    monkeypatch.setattr("tfpcd.tasks.task_for", None)
    before = contents()
    status, _, err = run(line.format(place))
    assert status == 1 and cause in err and contents() == before


def in_a_child(setup, line):
    script = f"import os, resource, signal, sys\nfrom tfpcd.cli.main import main\n{setup}\nsys.exit(main())"
    return subprocess.run([sys.executable, "-c", script, *line.split()], capture_output=True, text=True)


@pytest.mark.parametrize(
    "line", ["compare big.npy in/z.npy --error_cloud new/e.laz", "export run --output new/model"]
)
def test_a_disk_that_fills_up_gives_a_message_and_leaves_nothing(run, line):
    np.save("big.npy", np.random.default_rng(0).random((5000, 3)))
    before = contents()
    done = in_a_child(
        "sys.dont_write_bytecode = True; resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))", line
    )
    assert done.returncode == 1 and "Cannot write new/" in done.stderr and "Traceback" not in done.stderr
    assert contents() == before


def test_sigterm_while_writing_leaves_nothing(run):
    before = contents()
    just_before_the_rename = (
        "sys.addaudithook(lambda event, paths: event == 'os.rename' and 'e.ply' in paths[1] and {})"
    )
    setup = just_before_the_rename.format("signal.raise_signal(signal.SIGTERM)")
    done = in_a_child(setup, "compare in/a.csv in/z.npy --error_cloud new/e.ply")
    assert done.returncode == 128 + signal.SIGTERM and contents() == before
