"""The sweep's folder, and what a report reads from runs."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tfpcd.errors import UserError
from tfpcd.files import PathLike, write_json
from tfpcd.runs.checkpoint import read_checkpoint
from tfpcd.runs.folder import Run, defining_settings, open_run
from tfpcd.sweeps.grids import Sweep, Trial
from tfpcd.sweeps.published import Published

FORMAT_VERSION = 1
MANIFEST = "sweep.json"
# What a sweep adds to a run's folder.
EVALUATIONS, CLOUDS, NOISE = "evaluations", "examples.npz", "noise.png"
# The scores that training ends with, among the evaluations.
TEST = "test scores"


@dataclass(frozen=True)
class Record:
    """A finished run.

    Attributes:
        run: Its folder.
        labels: Its condition. Runs with equal labels differ in their seed only.
        scores: What `evaluate` gave, by the evaluation's name.
        history: A row of losses an epoch.
        best_loss: The lowest validation loss, if the run recorded it.
    """

    run: Run
    labels: dict[str, Any]
    scores: dict[str, dict[str, Any]]
    history: list[dict[str, float]]
    best_loss: float | None = None


@dataclass
class Study:
    """Runs to report on.

    Attributes:
        layout: The `report` section of their sweep.
        command: The command line of that sweep.
        paper: The figures to show beside theirs.
        records: The finished runs.
        problems: What went wrong with each other run.
    """

    layout: dict[str, str]
    command: str = ""
    paper: Published = field(default_factory=Published)
    records: list[Record] = field(default_factory=list)
    problems: dict[str, str] = field(default_factory=dict)


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except ValueError as error:
        raise UserError(f"{path} is damaged: {error}.") from None
    if not isinstance(content, dict):
        raise UserError(f"{path} is damaged: it holds no JSON object.")
    return content


def write_manifest(
    folder: Path, sweep: Sweep, trials: Sequence[Trial], errors: Mapping[str, str], command: str
) -> None:
    runs = [{"name": trial.name, "labels": trial.labels, "error": errors.get(trial.name)} for trial in trials]
    manifest = {"format_version": FORMAT_VERSION, "command": command, "report": sweep.report}
    write_json(folder / MANIFEST, manifest | {"paper": sweep.paper, "runs": runs})


def read_study(sources: Sequence[PathLike]) -> Study:
    """One sweep's folder, or any runs and folders of runs."""
    paths = [Path(source) for source in sources]
    sweeps = [path for path in paths if (path / MANIFEST).exists()]
    if sweeps and len(paths) > 1:
        raise UserError(f"{sweeps[0]} is a sweep, which is reported on alone. Give one sweep, or runs.")
    study = _read_sweep(sweeps[0]) if sweeps else _read_runs(paths)
    if not study.records:
        causes = [f" {name}: {cause}" for name, cause in study.problems.items()]
        raise UserError("There is no finished run to report on." + "".join(causes[:1]))
    return study


def _read_sweep(folder: Path) -> Study:
    manifest = read_json(folder / MANIFEST)
    if manifest.get("format_version") != FORMAT_VERSION:
        raise UserError(f"{folder / MANIFEST} is not of format version {FORMAT_VERSION}. Upgrade tfpcd.")
    study = Study(manifest["report"], manifest.get("command", ""), Published.of(manifest.get("paper", {})))
    for entry in manifest["runs"]:
        name = entry["name"]
        path = folder / entry["name"]
        try:
            study.records.append(_record(open_run(path), entry["labels"]))
        except UserError as error:
            study.problems[name] = str(error) if path.exists() else "It has not started."
        if entry["error"]:
            study.problems[name] = entry["error"]
    return study


def _read_runs(paths: Sequence[Path]) -> Study:
    found = [run for path in paths for run in sorted(m.parent for m in path.glob("*/run.json")) or [path]]
    folders = list({folder.resolve(): folder for folder in found}.values())
    short = len({folder.resolve().name for folder in folders}) == len(folders)
    study = Study({"x": "parameters"})
    names = dict[str, str]()
    for run in map(open_run, folders):
        name = run.path.resolve().name if short else str(run.path)
        settings = defining_settings(run.config) | {"seed": None, "data": run.fingerprint, "parts": run.parts}
        try:
            study.records.append(_record(run, {"condition": names.setdefault(repr(settings), name)}))
        except UserError as error:
            study.problems[name] = str(error)
    return study


def _record(run: Run, labels: dict[str, Any]) -> Record:
    if not run.results.exists():
        raise UserError("It has not finished training.")
    scores = {TEST: read_json(run.results)}
    scores |= {path.stem: read_json(path) for path in sorted((run.path / EVALUATIONS).glob("*.json"))}
    progress = read_checkpoint(run.checkpoint).progress
    return Record(run, labels, scores, progress.history, progress.best_loss)
