"""`--columns` reaches every command that reads clouds."""

from pathlib import Path

import numpy as np
import pytest

from tfpcd.cli.main import main
from tfpcd.config import load_config
from tfpcd.datasets.configured import open_dataset
from tfpcd.errors import UserError


@pytest.fixture(autouse=True)
def files_with_ids(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tfpcd.process.tune", lambda **_: None)
    Path("in").mkdir()
    rows = np.column_stack([np.arange(1, 61), np.random.default_rng(0).random((60, 3))])
    np.savetxt("in/a.csv", rows, "%d,%.4f,%.4f,%.4f")


@pytest.mark.parametrize(
    "line",
    [
        "reconstruct in --model {} --output out",
        "anomalies in --model {}",
        "encode in --model {} --output out.npy",
        "interpolate in/a.csv in/a.csv --model {} --output out --steps 2",
        "noise {} --input in/a.csv --output out.png --channels 1",
        "prepare in --output out",
    ],
)
def test_a_command_that_asks_for_columns_takes_them(line, tiny_run, capsys):
    words = line.format(tiny_run).split()
    assert main(words) == 1 and "--columns" in capsys.readouterr().err
    assert main([*words, "--columns", "id,x,y,z"]) == 0


def test_training_data_takes_them_and_is_not_cached_without():
    named = load_config("demo", {"data.path": "in", "data.columns": "id,x,y,z"})
    assert list(open_dataset(named.data).sizes) == [60]
    with pytest.raises(UserError, match="first column could be x"):
        open_dataset(load_config("demo", {"data.path": "in"}).data)
