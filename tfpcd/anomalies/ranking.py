"""Inspecting files: the ranking, each file coloured by its errors, and a picture of the worst."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tfpcd.anomalies.findings import Findings, Standard
from tfpcd.anomalies.parts import as_cloud
from tfpcd.each_file import Outcome, each_file
from tfpcd.figures.colours import ColourScale
from tfpcd.figures.defects import Defects, draw_defects
from tfpcd.files import PathLike
from tfpcd.geometry.sampling import thinned
from tfpcd.io import read_shape, write_cloud

_PICTURED_FILES, _PICTURED_POINTS = 6, 100_000


def rank_files(
    standard: Standard,
    files: Sequence[Path],
    targets: Mapping[Path, Path],
    picture: PathLike | None,
    up: str | None,
    columns: str | None,
    overwrite: bool,
) -> Outcome:
    """Judges the files, and ranks them with the worst first. Writes each to its target, if it has one."""
    worst: list[tuple[float, str, np.ndarray]] = []

    def inspect_file(file: Path) -> dict[str, Any]:
        cloud = as_cloud(read_shape(file, columns), standard.mesh_points)
        findings = standard.inspect(cloud.points, locate=file in targets)
        row = _row(findings)
        if file in targets:
            coloured = ColourScale(0, findings.large_error).paint(cloud, np.abs(findings.errors))
            coloured.attributes["missing"] = (findings.errors < 0).astype(np.uint8)
            write_cloud(targets[file], coloured, overwrite=overwrite)
            row["output"] = str(targets[file])
        if picture:
            worst.append((findings.score, file.name, cloud.points))
            worst.sort(key=lambda one: -one[0])
            del worst[_PICTURED_FILES:]
        return row

    outcome = each_file("inspect", files, inspect_file)
    ranking = sorted(outcome.files, key=lambda row: -row["score"])
    outcome.files = [{"rank": rank, **row} for rank, row in enumerate(ranking, 1)]
    if picture and worst:
        draw_defects(
            picture, [_defects(name, points, standard.inspect(points)) for _, name, points in worst], up
        )
    return outcome


def _row(findings: Findings) -> dict[str, Any]:
    if findings.passed:
        return {"score": findings.score, "verdict": "pass"}
    place = {} if findings.place is None else dict(zip("xyz", findings.place.tolist(), strict=True))
    return {"score": findings.score, "verdict": "fail", "finding": findings.kind, **place}


def _defects(name: str, points: np.ndarray, findings: Findings) -> Defects:
    verdict = "pass" if findings.passed else f"fail, {findings.kind}"
    shown = thinned(np.column_stack([points, findings.errors / findings.large_error]), _PICTURED_POINTS)
    title = f"{name}\n{findings.score:.2f}: {verdict}"
    return Defects(title, shown[:, :3], shown[:, 3], thinned(findings.missing, _PICTURED_POINTS))
