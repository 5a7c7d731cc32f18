"""Working through a sweep. Each command is a process of its own, so its memory and failures end with it."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import filelock

from tfpcd.config import Config, dump_config
from tfpcd.errors import UserError
from tfpcd.files import check_folder, write_json
from tfpcd.progress import notice
from tfpcd.runs.folder import existing_run
from tfpcd.signals import raising_stops
from tfpcd.sweeps import records
from tfpcd.sweeps.grids import Sweep, Trial


def is_trained(trial: Trial, folder: Path) -> bool:
    """Whether the trial's run in the sweep's `folder` is finished.

    Raises:
        UserError: A run with other settings has its place.
    """
    run = existing_run(folder / trial.name, trial.config)
    # If the data lies elsewhere, `train` must check that it is the same.
    # So it must with the user's own parts, which may have changed.
    if trial.config != trial.config.without_code():
        return False
    return run is not None and run.results.exists() and _places(run.config) == _places(trial.config)


def _places(config: Config) -> dict[str, str]:
    """The settings that say where the data lies."""
    places = {"data.path": config.data.path, "data.target_path": config.data.target_path}
    return {name: path for name, path in places.items() if path}


def run_sweep(sweep: Sweep, trials: Sequence[Trial], folder: Path, command: str) -> dict[str, str]:
    """Does whatever is left of each trial, and returns the cause of each failure by the trial's name.

    The report will name the `command` line that asked for this.
    """
    for name, path in {place for trial in trials for place in _places(trial.config).items()}:
        if not Path(path).exists():
            raise UserError(f"{name} {path} does not exist.")
    taken = folder.is_file() or any(not path.name.startswith(".") for path in folder.glob("*"))
    if taken and not (folder / records.MANIFEST).exists():
        raise UserError(f"{folder} exists and is not a sweep's folder. Choose another --output.")
    check_folder(folder)
    errors: dict[str, str] = {}
    with _claimed(folder):
        trained = [is_trained(trial, folder) for trial in trials]
        records.write_manifest(folder, sweep, trials, errors, command)
        for number, (trial, done) in enumerate(zip(trials, trained, strict=True), 1):
            notice(f"Run {number} of {len(trials)}: {trial.name}" + (" (trained already)" if done else ""))
            try:
                if not done:
                    _train(trial, folder / trial.name)
                _follow_up(sweep, trial, folder / trial.name)
            except UserError as error:
                errors[trial.name] = str(error)
                records.write_manifest(folder, sweep, trials, errors, command)
    return errors


@contextmanager
def _claimed(folder: Path) -> Iterator[None]:
    """Locks the folder, and makes SIGTERM an interruption so that it reaches the running command."""
    with ExitStack() as stack:
        folder.mkdir(parents=True, exist_ok=True)
        try:
            stack.enter_context(filelock.FileLock(folder / ".lock", timeout=0))
        except filelock.Timeout:
            raise UserError(f"Another sweep is running in {folder}.") from None
        stack.enter_context(raising_stops())
        yield


def _train(trial: Trial, run: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        config = Path(scratch, "config.yaml")
        config.write_text(dump_config(trial.config), encoding="utf-8")
        _command(["train"], {"config": str(config), "output": str(run)})


def _follow_up(sweep: Sweep, trial: Trial, run: Path) -> None:
    own_layers = {"encoder": trial.config.encoder, "decoder": trial.config.decoder}
    subject = str(run.absolute())
    data = _places(trial.config) | {role: path for role, path in own_layers.items() if path}
    for name, options in trial.evaluations.items():
        path = run / records.EVALUATIONS / f"{name}.json"
        if not path.exists() or records.read_json(path).get("options") != options:
            scores = _command(["evaluate", subject], data | options)
            write_json(path, {**scores, "options": options})
    if sweep.examples and trial.first and not (run / records.CLOUDS).exists():
        _command(["evaluate", subject], data | {"clouds": str(run / records.CLOUDS)})
    if sweep.noise and trial.first and not (run / records.NOISE).exists():
        _command(["noise", subject], data)


def as_flags(options: Mapping[str, Any]) -> list[str]:
    """Options as the words of a command line."""
    texts = {k: str(v) if isinstance(v, str | Path) else json.dumps(v) for k, v in options.items()}
    return [f"--{name}={text}" for name, text in texts.items()]


def _command(words: Sequence[str], options: Mapping[str, Any]) -> dict[str, Any]:
    """The result of a tfpcd command, whose messages are passed on. If it fails, the last is raised."""
    command = [sys.executable, "-m", "tfpcd", *words, *as_flags({**options, "json": True})]
    last = ""
    with tempfile.TemporaryFile() as result:
        with subprocess.Popen(command, stdout=result, stderr=subprocess.PIPE, errors="replace") as child:
            try:
                for line in child.stderr or ():
                    notice(f"  {line.rstrip()}")
                    last = line.strip() or last
            except KeyboardInterrupt as stop:
                child.terminate()
                child.communicate()
                stop.args = ("Stopped. The same command goes on from there.",)
                raise
        if child.returncode < 0:
            raise UserError(f"tfpcd {words[0]} was ended by signal {-child.returncode}.")
        if child.returncode:
            raise UserError(last)
        result.seek(0)
        return json.load(result)
