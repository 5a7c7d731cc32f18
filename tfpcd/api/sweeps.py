"""`sweep` and `report`."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tfpcd.config import flatten
from tfpcd.errors import UserError
from tfpcd.files import check_folder


def sweep(
    config: str,
    overrides: Mapping[str, Any] | None = None,
    *,
    output: str | None = None,
    short: bool = False,
    seeds: int | None = None,
    grid: dict[str, list[Any]] | None = None,
    dry_run: bool = False,
) -> dict[str, Any]:
    """Trains or resumes a grid of runs, then reports on them.

    Args:
        config: A sweep's YAML file, or the name of a shipped one.
        overrides: Settings for every run, such as `{"train.epochs": 1}`.
        output: The sweep's folder. Without it, runs/<the sweep's name>, with -short added under --short.
        short: Use the file's reduced grid and schedule.
        seeds: How many seeds each condition is trained with.
        grid: Other values for some axes, such as "{size: [10k, 100k]}".
        dry_run: List the runs, and train nothing.

    Returns:
        What `report` does. For a dry run, each run and whether it is trained.

    Raises:
        UserError: A run failed. That is raised at the end, after the others and their report.
    """
    from tfpcd.sweeps.grids import expand, load_sweep
    from tfpcd.sweeps.sweeping import as_flags, is_trained, run_sweep

    changes = {key: value for key, value in (("seeds", seeds), ("grid", grid)) if value is not None}
    plan = load_sweep(config, short, changes)
    trials = expand(plan, overrides)
    folder = Path(output or Path("runs", Path(config).stem + ("-short" if short else "")))
    if dry_run:
        rows = [
            {"run": trial.name, "epochs": trial.config.train.epochs, "trained": is_trained(trial, folder)}
            for trial in trials
        ]
        return {"runs": rows, "count": len(rows), "output": str(folder)}
    options = {"config": config, **({"short": True} if short else {}), **changes, **flatten(overrides or {})}
    errors = run_sweep(plan, trials, folder, shlex.join(["tfpcd", "sweep", *as_flags(options)]))
    result = report([str(folder)], overwrite=True)
    if errors:
        name, cause = next(iter(errors.items()))
        raise UserError(
            f"{len(errors)} of {len(trials)} runs failed. {result['report']} lists them beside the others' "
            f"results, and the same command tries them again. The first was {name}: {cause}"
        )
    return result


def report(runs: list[str], *, output: str | None = None, overwrite: bool = False) -> dict[str, Any]:
    """Turns runs or a sweep into Markdown, CSV and figures.

    Args:
        runs: One sweep's folder, or runs and folders of runs. Seeds of one config are averaged.
        output: The folder to write. Without it, `report` within the one folder given, or else here.
        overwrite: Replace files that exist.

    Returns:
        Each condition's mean test scores, the number of runs that failed or are unfinished, and the files.
    """
    from tfpcd.sweeps.records import read_study
    from tfpcd.sweeps.report import write_report

    folder = Path(output or Path(runs[0] if len(runs) == 1 else "", "report"))
    if folder.is_file():
        raise UserError(f"{folder} is a file, and a report is a folder. Choose another --output.")
    check_folder(folder)
    return write_report(read_study(runs), folder, overwrite)
