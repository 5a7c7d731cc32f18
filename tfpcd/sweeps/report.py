"""A report's Markdown, CSV files and figures. Nothing here imports TensorFlow."""

import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from tfpcd.figures.charts import draw_lines
from tfpcd.figures.comparisons import Comparison
from tfpcd.files import atomic, check_free
from tfpcd.sweeps import statistics
from tfpcd.sweeps.grids import CLASS
from tfpcd.sweeps.records import CLOUDS, NOISE, TEST, Study
from tfpcd.sweeps.statistics import Row, caption, grouped
from tfpcd.tables import escape, markdown_table, shown_factor, write_csv

_TITLES = {
    "chamfer": "Chamfer",
    "floor": "floor",
    "accuracy": "accuracy",
    "coverage": "coverage",
    "emd": "EMD",
    "validation_loss": "validation loss",
    "train_loss": "training loss",
}
# Each measure's heading, and the factor that it is shown times. Those that are not distances are shares.
_SHOWN = {
    name: (f"{title} ×10³", shown_factor(name)) if shown_factor(name) > 1 else (f"{title} %", 100)
    for name, title in _TITLES.items()
}
_BEST = {"chamfer": min, "accuracy": max, "coverage": max, "emd": min}
# A figure's file name and title, and what draws it to a path.
Figure = tuple[str, str, Callable[[Path], Any]]


def write_report(study: Study, folder: Path, overwrite: bool) -> dict[str, Any]:
    """Writes the files, and returns the test scores of each condition and the files' paths."""
    records, group = study.records, study.layout.get("group")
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

    parts = ["# Report"]
    if study.problems:
        parts += ["## Runs that failed or are unfinished"]
        parts += [markdown_table([{"run": run, "cause": cause} for run, cause in study.problems.items()])]
    for name, scores in evaluations.items():
        radius = (
            f" Accuracy and coverage are at a radius of {scores['radius']}." if "radius" in scores else ""
        )
        parts += [f"## {escape(name.replace('_', ' ').capitalize())}"]
        parts += [f"Means over the runs of each condition, ± their 95% confidence interval.{radius}"]
        parts += [markdown_table([_summary_cells(row) for row in summaries[name]])]
        parts += _class_tables(classes[name], group)
    for name, title, draw in figures:
        draw(folder / name)
        parts += [f"## {escape(title)}", f"![{name}]({name})"]
    for name, rows in tables.items():
        write_csv(folder / name, [row.flat() for row in rows])
    with atomic(folder / "report.md") as draft:
        draft.write_text("\n\n".join(parts) + "\n", encoding="utf-8", errors="replace")

    printed = ("runs", "parameters", *statistics.SCORES)
    conditions = [Row(r.labels, {k: r.values[k] for k in printed if k in r.values}) for r in summaries[TEST]]
    return {
        "conditions": [row.flat() for row in conditions],
        "unfinished": len(study.problems),
        "report": str(folder / "report.md"),
        "files": names,
    }


def _number(values: Mapping[str, Any], name: str, spread: str | None = None) -> str:
    factor, width = _SHOWN[name][1], values.get(spread or "")
    digits = 3 if factor == 1e3 else 2
    return f"{values[name] * factor:.{digits}f}" + (
        "" if width is None else f" ± {width * factor:.{digits}f}"
    )


def _summary_cells(row: Row) -> dict[str, Any]:
    values = row.values
    cells = {key: values[key] for key in ("method", "runs", "epochs", "parameters") if values.get(key)}
    cells |= {_SHOWN[name][0]: _number(values, name, f"{name}_ci95") for name in _SHOWN if name in values}
    if "training_seconds" in values:
        cells["seconds a run"] = round(values["training_seconds"])
    return Row(row.labels, cells).flat()


def _class_tables(rows: Sequence[Row], group: str | None) -> Iterator[str]:
    """For each measure and group, a row a test class and a column a condition, with the best in bold."""
    # Runs that were each scored on their own class share a column.
    own = all(row.labels.get(CLASS) == row.values["test_class"] for row in rows)
    hidden = [group, *[CLASS] * own]
    for name, best in _BEST.items():
        having = [row for row in rows if name in row.values]
        for title, part in grouped(having, lambda row: _only(row.labels, [group])).items():
            table, bold = [], []
            for number, (test, cells) in enumerate(grouped(part, lambda r: r.values["test_class"]).items()):
                columns = {_column(cell.labels, hidden): cell.values for cell in cells}
                texts = {column: _number(values, name, f"std_{name}") for column, values in columns.items()}
                table.append({"test class": test, **texts})
                if len(columns) > 1:
                    bold.append((number, best((values[name], key) for key, values in columns.items())[1]))
            note = ", ± the standard deviation over shapes" * (name == "chamfer")
            yield f"### By class: {_SHOWN[name][0]}{note}" + (f" ({escape(title)})" if title else "")
            yield markdown_table(table, bold)


def _column(labels: Mapping[str, Any], hidden: Sequence[str | None]) -> str:
    trained = "trained on " if CLASS in labels and CLASS not in hidden else ""
    return trained + caption(labels, hidden) or "score"


def _only(labels: Mapping[str, Any], axes: Sequence[str | None]) -> str:
    return caption({axis: value for axis, value in labels.items() if axis in axes})


def _lines(rows: Sequence[Row], x: str, y: str, hidden: Sequence[str | None]) -> dict[str, Any]:
    factor = _SHOWN[y][1]
    return {
        name: [
            (
                row.labels[x] if x in row.labels else row.values[x],
                row.values[y] * factor,
                (row.values[f"{y}_ci95"] or float("nan")) * factor,
            )
            for row in line
        ]
        for name, line in grouped(rows, lambda row: caption(row.labels, hidden)).items()
    }


def _charts(layout: Mapping[str, str], summary: Sequence[Row], curves: Sequence[Row]) -> Iterator[Figure]:
    group, x, y = layout.get("group"), layout.get("x"), layout.get("y", "chamfer")
    points = [row for row in summary if y in row.values]
    if x and len(points) > 1:
        panels = {"": _lines(points, x, y, [x, group] if x == "parameters" else [x])}
        label = x.rsplit(".")[-1].replace("_", " ")
        title = f"{_SHOWN[y][0]} against {label}, with 95% confidence intervals"
        yield "trend.png", title, partial(draw_lines, panels=panels, x_label=label, y_label=_SHOWN[y][0])
    loss = "validation_loss" if any("validation_loss" in row.values for row in curves) else "train_loss"
    parts = grouped((row for row in curves if loss in row.values), lambda r: _only(r.labels, [CLASS, group]))
    if panels := {title: _lines(rows, "epoch", loss, [CLASS, group]) for title, rows in parts.items()}:
        draw = partial(draw_lines, panels=panels, x_label="epoch", y_label=_SHOWN[loss][0], bands=True)
        yield "curves.png", "Learning curves, with 95% confidence intervals", draw


def _pictures(study: Study, group: str | None) -> Iterator[Figure]:
    """The example shapes of conditions that had the same inputs side by side, and the noise studies."""
    saved = [
        (r.labels, Comparison.load(r.run.path / CLOUDS))
        for r in study.records
        if (r.run.path / CLOUDS).exists()
    ]
    alike = grouped(
        saved, lambda one: (_only(one[0], [CLASS, group]), one[1].inputs.tobytes(), one[1].targets.shape)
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
