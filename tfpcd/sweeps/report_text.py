"""The words and tables of a report."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tfpcd.sweeps.grids import CLASS
from tfpcd.sweeps.published import TEST_CLASS, Published
from tfpcd.sweeps.records import TEST, Study
from tfpcd.sweeps.statistics import Row, caption, clear_winner, grouped, only
from tfpcd.tables import escape, markdown_table, shown_factor

_TITLES = {
    "chamfer": "Chamfer",
    "floor": "floor",
    "accuracy": "accuracy",
    "coverage": "coverage",
    "emd": "EMD",
    "validation_loss": "validation loss",
    "train_loss": "training loss",
}
# The measures on which conditions compete.
_CONTESTED = ("chamfer", "accuracy", "coverage", "emd")
_INTERVALS = (
    "Each figure is the mean over a condition's seeds, ± its 95% confidence interval. A figure is bold only "
    "if it is the best and its interval parts from those of all its rivals, so one seed never gives a winner."
)


def heading(measure: str) -> str:
    return _TITLES[measure] + (" ×10³" if shown_factor(measure) > 1 else " %")


def factor(measure: str) -> int:
    """What the measure is shown times. Those that are not distances are shares, and shown as percentages."""
    return shown_factor(measure) if shown_factor(measure) > 1 else 100


def opening(study: Study) -> Iterator[str]:
    """The command, the data, and the runs that are missing."""
    yield "# Report"
    if study.command:
        yield "These runs were made by this command:"
        yield textwrap.indent(study.command, "    ")
    yield "They trained on this data:"
    yield markdown_table(_data_rows(study))
    if study.problems:
        yield "## Runs that failed or are unfinished"
        yield markdown_table([{"run": run, "cause": cause} for run, cause in study.problems.items()])


def evaluation_section(
    study: Study, name: str, radius: float | None, summary: Sequence[Row], classes: Sequence[Row]
) -> Iterator[str]:
    """The tables of one evaluation: a row for each condition, and then each class."""
    group = study.layout.get("group")
    paper = study.paper if (study.paper.evaluation or TEST) == name else Published()
    yield f"## {escape(name.replace('_', ' ').capitalize())}"
    yield _INTERVALS + (f" Accuracy and coverage are at a radius of {radius}." if radius else "")
    if paper.source:
        yield f"The paper's figures: {escape(paper.source)}"
    yield _summary_table(summary, group, paper)
    yield from _class_tables(classes, group, paper)


def _data_rows(study: Study) -> list[dict[str, Any]]:
    rows = []
    for fingerprint, records in grouped(study.records, lambda record: record.run.fingerprint).items():
        data = records[0].run.config.data
        row = {"data": data.path or "generated shapes"}
        if data.target_path:
            row["targets"] = data.target_path
        classes = {name for record in records for name in record.run.config.data.classes or ["all"]}
        rows.append(
            row | {"classes": ", ".join(sorted(classes)), "fingerprint": fingerprint, "runs": len(records)}
        )
    return rows


def _number(values: Mapping[str, Any], name: str, spread: str) -> str:
    digits = 3 if shown_factor(name) > 1 else 2
    numbers = [values[key] for key in (name, spread) if values.get(key) is not None]
    return " ± ".join(f"{number * factor(name):.{digits}f}" for number in numbers)


def _summary_table(rows: Sequence[Row], group: str | None, paper: Published) -> str:
    table = []
    measures = [name for name in _TITLES if any(name in row.values for row in rows)]
    printed = {name for name in measures if any(paper.figure(name, row.labels) for row in rows)}
    for row in rows:
        values = row.values
        cells = {key: values[key] for key in ("method", "runs", "epochs", "parameters") if values.get(key)}
        for name in measures:
            cells[heading(name)] = _number(values, name, f"{name}_ci95")
            if name in printed:
                cells[f"the paper's {heading(name)}"] = paper.figure(name, row.labels) or ""
        if "training_seconds" in values:
            cells["seconds a run"] = round(values["training_seconds"])
        table.append(Row(row.labels, cells).flat())

    # Conditions are rivals only within one group, and on one class.
    bold = []
    for numbers in grouped(range(len(rows)), lambda n: only(rows[n].labels, [CLASS, group])).values():
        for name in _CONTESTED:
            winner = clear_winner({n: rows[n].values for n in numbers if name in rows[n].values}, name)
            if winner is not None:
                bold.append((winner, heading(name)))
    return markdown_table(table, bold)


def _class_tables(rows: Sequence[Row], group: str | None, paper: Published) -> Iterator[str]:
    """For each measure and group, a row a test class and a column a condition."""
    # Runs that were each scored on their own class share a column.
    own = all(row.labels.get(CLASS) == row.values[TEST_CLASS] for row in rows)
    hidden = [group, CLASS] if own else [group]
    for name in _CONTESTED:
        having = [row for row in rows if name in row.values]
        for title, part in grouped(having, lambda row: only(row.labels, [group])).items():
            note = ", ± the standard deviation over shapes" if name == "chamfer" else ""
            yield f"### By class: {heading(name)}{note}" + (f" ({escape(title)})" if title else "")
            yield _class_table(part, name, hidden, paper)


def _class_table(rows: Sequence[Row], name: str, hidden: Sequence[str | None], paper: Published) -> str:
    table, bold = [], []
    for number, (test_class, cells) in enumerate(grouped(rows, lambda row: row.values[TEST_CLASS]).items()):
        line = {"test class": test_class}
        for cell in cells:
            column = _column(cell.labels, hidden)
            line[column] = _number(cell.values, name, f"std_{name}")
            if figure := paper.figure(name, {**cell.labels, TEST_CLASS: test_class}):
                line[f"the paper's {column}"] = figure
        table.append(line)
        if winner := clear_winner({_column(cell.labels, hidden): cell.values for cell in cells}, name):
            bold.append((number, winner))
    return markdown_table(table, bold)


def _column(labels: Mapping[str, Any], hidden: Sequence[str | None]) -> str:
    trained = "trained on " if CLASS in labels and CLASS not in hidden else ""
    return trained + caption(labels, hidden) or "score"
