"""Writing a report, with its CSV files and figures. Nothing here imports TensorFlow."""

import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from tfpcd.figures.charts import draw_lines
from tfpcd.figures.comparisons import Comparison
from tfpcd.files import atomic, check_free, write_text
from tfpcd.sweeps import statistics
from tfpcd.sweeps.grids import CLASS
from tfpcd.sweeps.records import CLOUDS, NOISE, TEST, Study
from tfpcd.sweeps.report_text import evaluation_section, factor, heading, opening
from tfpcd.sweeps.statistics import Row, caption, grouped, only
from tfpcd.tables import escape, write_csv

# A figure's file name and title, and what draws it to a path.
Figure = tuple[str, str, Callable[[Path], Any]]


def write_report(study: Study, folder: Path, overwrite: bool) -> dict[str, Any]:
    """Writes the files, and returns the test scores of each condition and the files' paths."""
    records = study.records
    group = study.layout.get("group")
    evaluations = {name: scores for record in records for name, scores in record.scores.items()}
    summaries = {name: statistics.summary_rows(records, name) for name in evaluations}
    classes = {name: statistics.class_rows(records, name) for name in evaluations}
    curves = statistics.curve_rows(records)
    tables = {
        "runs.csv": statistics.run_rows(records),
        "summary.csv": [row for rows in summaries.values() for row in rows],
        "classes.csv": [row for rows in classes.values() for row in rows],
        "curves.csv": curves,
    }
    figures = [*_charts(study.layout, summaries[TEST], curves), *_pictures(study, group)]
    names = [*tables, *(name for name, *_ in figures), "report.md"]
    for name in names:
        check_free(folder / name, overwrite)

    parts = list(opening(study))
    for name, scores in evaluations.items():
        parts += evaluation_section(study, name, scores.get("radius"), summaries[name], classes[name])
    for name, title, draw in figures:
        draw(folder / name)
        parts += [f"## {escape(title)}", f"![{name}]({name})"]
    for name, rows in tables.items():
        write_csv(folder / name, [row.flat() for row in rows])
    write_text(folder / "report.md", "\n\n".join(parts) + "\n")

    printed = ("runs", "parameters", *statistics.SCORES)
    conditions = [Row(r.labels, {k: r.values[k] for k in printed if k in r.values}) for r in summaries[TEST]]
    return {
        "conditions": [row.flat() for row in conditions],
        "unfinished": len(study.problems),
        "report": str(folder / "report.md"),
        "files": names,
    }


def _lines(rows: Sequence[Row], x: str, y: str, hidden: Sequence[str | None]) -> dict[str, Any]:
    return {
        name: [
            (
                row.labels[x] if x in row.labels else row.values[x],
                row.values[y] * factor(y),
                (row.values[f"{y}_ci95"] or float("nan")) * factor(y),
            )
            for row in line
        ]
        for name, line in grouped(rows, lambda row: caption(row.labels, hidden)).items()
    }


def _charts(layout: Mapping[str, str], summary: Sequence[Row], curves: Sequence[Row]) -> Iterator[Figure]:
    group = layout.get("group")
    x = layout.get("x")
    y = layout.get("y", "chamfer")
    points = [row for row in summary if y in row.values]
    if x and len(points) > 1:
        panels = {"": _lines(points, x, y, [x, group] if x == "parameters" else [x])}
        label = x.rsplit(".")[-1].replace("_", " ")
        title = f"{heading(y)} against {label}, with 95% confidence intervals"
        yield "trend.png", title, partial(draw_lines, panels=panels, x_label=label, y_label=heading(y))
    loss = "validation_loss" if any("validation_loss" in row.values for row in curves) else "train_loss"
    parts = grouped((row for row in curves if loss in row.values), lambda r: only(r.labels, [CLASS, group]))
    if panels := {title: _lines(rows, "epoch", loss, [CLASS, group]) for title, rows in parts.items()}:
        draw = partial(draw_lines, panels=panels, x_label="epoch", y_label=heading(loss), bands=True)
        yield "curves.png", "Learning curves, with 95% confidence intervals", draw


def _pictures(study: Study, group: str | None) -> Iterator[Figure]:
    """The example shapes of conditions that had the same inputs side by side, and the noise studies."""
    saved = [
        (r.labels, Comparison.load(r.run.path / CLOUDS))
        for r in study.records
        if (r.run.path / CLOUDS).exists()
    ]
    alike = grouped(
        saved, lambda one: (only(one[0], [CLASS, group]), one[1].inputs.tobytes(), one[1].targets.shape)
    )
    for number, ((title, *_), runs) in enumerate(alike.items(), 1):
        outputs = {caption(labels, [CLASS, group]) or "output": one.outputs["run"] for labels, one in runs}
        draw = replace(runs[0][1], outputs=outputs).draw
        yield f"examples_{number}.png", f"Examples: {title}" if title else "Examples", draw
    drawn = [record for record in study.records if (record.run.path / NOISE).exists()]
    for number, record in enumerate(drawn, 1):
        copy = partial(_copy, record.run.path / NOISE)
        yield f"noise_{number}.png", f"Noise channels: {caption(record.labels)}", copy


def _copy(source: Path, target: Path) -> None:
    with atomic(target) as draft:
        shutil.copyfile(source, draft)
