"""A small survey, and a job that needs no model."""

import os
import signal
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import tfpcd
from tfpcd import surveys

ORIGIN = np.array([500_000.0, 5_400_000.0, 0])
SIDE = 50


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def ground():
    """Makes the square of noisy, rolling ground in a `column` and a `row`, with a point a square metre."""

    def make(column, row=0, seed=0, crs="EPSG:32632"):
        rng = np.random.default_rng([column, row, seed])
        x, y = ((rng.random((SIDE**2, 2)) + [column, row]) * SIDE).T
        points = np.column_stack([x, y, 3 * np.sin(x / 7) * np.cos(y / 9) + rng.normal(0, 0.05, len(x))])
        attributes = {"classification": np.full(len(x), 2, np.uint8)}
        return tfpcd.Cloud(points + ORIGIN, attributes, {"crs": crs} if crs else {})

    return make


@pytest.fixture
def survey(ground):
    """Four tiles in a row, in the folder `in`."""
    for column in range(4):
        tfpcd.write_cloud(f"in/{column}.las", ground(column))


@pytest.fixture
def run():
    """Runs a job that writes each scan with its margin, raised by `lift`, and notes its name in `done.log`.

    A file `stop-NAME` interrupts it at the output of that name, and `kill-NAME` kills its process, once.
    """

    # Made here, so that it reaches a worker by value: a worker cannot import the tests.
    @dataclass
    class Lifting:
        folder: Path
        settings: dict
        verb = "lift"

        def read(self, source):
            return tfpcd.read_cloud(source)

        def write(self, scan, margin, target):
            points = scan.points if margin is None else np.vstack([scan.points, margin.points])
            tfpcd.write_cloud(target, tfpcd.Cloud(points + [0, 0, self.settings["lift"]], {}, scan.metadata))
            if (order := self.folder / f"stop-{target.name}").exists():
                order.unlink()
                raise KeyboardInterrupt
            if (order := self.folder / f"kill-{target.name}").exists():
                order.unlink()
                os.kill(os.getpid(), signal.SIGKILL)
            with (self.folder / "done.log").open("a") as log:
                print(target.name, file=log)
            return {"points": len(scan)}

    def run(inputs=("in",), output="out", lift=1, overwrite=False, scheduler=None):
        Path("done.log").write_text("")
        job = Lifting(Path.cwd(), {"lift": lift})
        pairs = surveys.pair_files(job, inputs, output, overwrite)
        return surveys.run_job(job, pairs, overwrite, scheduler).result()["files"]

    return run


@pytest.fixture
def made():
    """The names of the outputs that the last run made."""
    return lambda: sorted(Path("done.log").read_text().split())


@pytest.fixture
def contents():
    """The bytes of each file under a folder, hidden ones too."""
    return lambda folder: {
        str(path.relative_to(folder)): path.is_file() and path.read_bytes()
        for path in Path(folder).rglob("*")
    }
