"""Two Dask workers on the loopback interface."""

import socket
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import tfpcd
from tfpcd import api
from tfpcd.errors import FilesFailed, UserError

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.usefixtures("survey")


@pytest.fixture(scope="module")
def scheduler():
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    yield cluster.scheduler_address
    with suppress(TimeoutError):  # On a busy machine a worker is slow to exit, and Dask then kills it.
        cluster.close()


def test_the_files_are_those_of_one_process_though_a_worker_is_killed(run, contents, scheduler):
    alone = run(output="alone")
    Path("kill-1.las").touch()
    rows = run(scheduler=scheduler)
    assert not Path("kill-1.las").exists() and contents("out") == contents("alone")
    assert [row["margin"] for row in rows] == [row["margin"] for row in alone]


def test_the_shipped_model_gives_the_same_points_on_workers(scheduler):
    tiles = ["in/0.las", "in/1.las"]
    api.denoise(tiles, output="alone")
    api.denoise(tiles, output="out", scheduler=scheduler)
    for name in ("0.las", "1.las"):  # A worker may use wider vectors, which round differently.
        alone, out = (tfpcd.read_cloud(Path(folder, name)).points for folder in ("alone", "out"))
        np.testing.assert_allclose(out, alone, rtol=0, atol=1e-3)


def test_a_bad_file_is_named_and_the_others_are_done(run, made, scheduler):
    Path("in/bad.ply").write_text("not a cloud")
    with pytest.raises(FilesFailed, match="Cannot read .*in/bad.ply"):
        run(scheduler=scheduler)
    assert len(made()) == 4


def test_a_scheduler_that_does_not_answer_is_named(run, monkeypatch):
    monkeypatch.setattr("tfpcd.surveys.runners._CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(UserError, match="Cannot reach a Dask scheduler at tcp://127.0.0.1"):
            run(scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
    assert not Path("out").exists()


def test_without_dask_the_extra_is_named(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(UserError, match=r"tfpcd\[dask\]"):
        run(scheduler="unused")
