import json
import multiprocessing
import os
import runpy
from pathlib import Path

import numpy as np
import pytest


class Child:
    def __init__(self, process, log):
        self.process, self.log = process, log

    def finish(self):
        """The exit status and everything printed."""
        self.process.join(300)
        return self.process.exitcode, self.log.read_text()


@pytest.fixture
def launch(tmp_path, tiny_settings):
    """Starts `tfpcd train` with the tiny settings, forked from a process that has imported TensorFlow."""
    context, children = multiprocessing.get_context("forkserver"), []
    context.set_forkserver_preload(["tfpcd.training.session", "tfpcd.training.results", "tfpcd.tasks"])

    def start(output, settings=None, *, mishap=None, devices=1, checkpoint_seconds=1e9, env=None, code=""):
        config, log = (tmp_path / f"{len(children)}.{suffix}" for suffix in ("yaml", "log"))
        config.write_text(json.dumps(tiny_settings | (settings or {})))
        job = {
            "words": output and ["--config", str(config), "--output", str(output)],
            "environment": {"TFPCD_CACHE": os.environ["TFPCD_CACHE"], **(env or {})},
            "log": log,
            "mishap": mishap,
            "devices": devices,
            "checkpoint_seconds": checkpoint_seconds,
            "code": code,
        }
        script = str(Path(__file__).with_name("child.py"))
        children.append(Child(context.Process(target=runpy.run_path, args=(script, {"job": job})), log))
        children[-1].process.start()
        return children[-1]

    yield start
    for child in children:
        child.process.kill()


@pytest.fixture(scope="session")
def stored():
    """Reads a run's checkpoint: its progress, and its arrays by name."""

    def read(run):
        with np.load(run / "checkpoint.npz") as file:
            arrays = dict(file)
        return json.loads(arrays.pop("progress").tobytes()), arrays

    return read


@pytest.fixture(scope="session")
def assert_same_run(stored):
    """Compares weights, moving statistics, optimizer state and every epoch's losses."""

    # TensorFlow's sums can differ in the last bit from one process to the next.
    def compare(run, reference, tolerance=1e-5):
        (progress, arrays), (wanted_progress, wanted) = stored(run), stored(reference)
        assert progress["step"] == wanted_progress["step"]
        for row, wanted_row in zip(progress["history"], wanted_progress["history"], strict=True):
            assert row == pytest.approx(wanted_row, rel=tolerance)
        assert list(arrays) == list(wanted)
        for name, array in arrays.items():
            np.testing.assert_allclose(array, wanted[name], tolerance, tolerance, err_msg=name)

    return compare


@pytest.fixture
def fit(tiny_settings):
    """Trains in this process, without the evaluation and the export."""
    from tfpcd.config import load_config
    from tfpcd.tasks import task_for
    from tfpcd.training.session import training_session

    def run(folder, settings=None):
        with training_session(task_for(load_config(tiny_settings, settings)), folder) as trainer:
            trainer.fit()
        return trainer

    return run
