import json
import signal
import socket

import pytest

from tfpcd import UserError
from tfpcd.training.strategy import choose_strategy


@pytest.fixture
def cluster(launch, tmp_path):
    """Starts two workers on loopback, each with a disk of its own. Returns how each ended."""

    def start(first=None, **second):
        with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
            workers = [f"127.0.0.1:{free.getsockname()[1]}" for free in (a, b)]
        children = []
        for index, options in enumerate((first or {}, second)):
            settings = {"cluster": {"worker": workers}, "task": {"type": "worker", "index": index}}
            env = {"TF_CONFIG": json.dumps(settings)}
            children.append(launch(tmp_path / f"disk{index}/run", env=env, **options))
        return [child.finish() for child in children]

    return start


def test_two_workers_give_one_processs_run_through_a_kill_and_a_sigterm(
    cluster, tmp_path, tiny_run, stored, assert_same_run
):
    run = tmp_path / "disk0/run"
    (status, log), (killed, _) = cluster(mishap=("kill", "step", 5))
    assert killed == -signal.SIGKILL
    assert status == 1 and "Lost contact with another worker" in log, log
    assert stored(run)[0]["step"] == 3

    for status, log in cluster(mishap=("terminate", "step", 2)):
        assert status == 128 + signal.SIGTERM and "Stopped after step 5." in log, log

    for status, log in cluster():
        assert status == 0 and "on 2 CPUs, resuming after step 5" in log, log
    assert_same_run(run, tiny_run, 1e-3)
    assert (run / "export/1/saved_model.pb").exists()
    assert not (tmp_path / "disk1").exists()


def test_a_worker_does_not_wait_for_a_chief_that_died(cluster):
    _, (status, log) = cluster({"mishap": ("kill", "config.yaml", 1)})
    assert status == 1 and "Lost contact with another worker" in log, log


def test_workers_with_different_settings_all_refuse(cluster, tmp_path):
    for status, log in cluster(settings={"train.epochs": 4}):
        assert status == 1 and "workers of TF_CONFIG were given different settings" in log, log
    assert not (tmp_path / "disk0").exists()


@pytest.mark.parametrize(
    "text",
    [
        "{",
        "[]",
        '{"cluster": {"worker": ["127.0.0.1:0"]}}',
        '{"cluster": {"worker": ["127.0.0.1:0"]}, "task": {"type": "worker", "index": 1}}',
        '{"cluster": {"ps": ["127.0.0.1:0"]}, "task": {"type": "ps", "index": 0}}',
    ],
)
def test_a_bad_tf_config_is_named(text, monkeypatch):
    monkeypatch.setenv("TF_CONFIG", text)
    with pytest.raises(UserError, match="TF_CONFIG does not describe a cluster"):
        choose_strategy()
