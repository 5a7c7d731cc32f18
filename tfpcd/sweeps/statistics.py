"""From runs to rows of numbers: means over seeds, with their spread."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from tfpcd.sweeps.records import TEST, Record

T = TypeVar("T")
SCORES = ("chamfer", "floor", "accuracy", "coverage", "emd")
_HIGHER_IS_BETTER = ("accuracy", "coverage")


@dataclass(frozen=True)
class Row:
    """A condition's `labels`, and `values` measured under it."""

    labels: Mapping[str, Any]
    values: dict[str, Any]

    def flat(self) -> dict[str, Any]:
        """One mapping. An axis that has the name of a value is marked, so that neither hides the other."""
        labels = {f"{axis} (axis)" if axis in self.values else axis: v for axis, v in self.labels.items()}
        return labels | self.values


def grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> dict[Any, list[T]]:
    """The items by their key, in order of appearance."""
    groups: dict[Hashable, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def caption(labels: Mapping[str, Any], without: Collection[str | None] = ()) -> str:
    """Labels in a few words. A name speaks for itself, and a number needs its axis."""
    return ", ".join(
        value if isinstance(value, str) else f"{axis.rsplit('.')[-1]} {value}"
        for axis, value in labels.items()
        if axis not in without
    )


def only(labels: Mapping[str, Any], axes: Collection[str | None]) -> str:
    """The `caption` of these axes alone."""
    return caption({axis: value for axis, value in labels.items() if axis in axes})


def clear_winner(rivals: Mapping[T, Mapping[str, Any]], measure: str) -> T | None:
    """The rival whose confidence interval lies wholly on the better side of every other's, if any."""
    if len(rivals) < 2 or any(values.get(f"{measure}_ci95") is None for values in rivals.values()):
        return None
    sign = -1 if measure in _HIGHER_IS_BETTER else 1
    costs = {key: sign * values[measure] for key, values in rivals.items()}
    widths = {key: values[f"{measure}_ci95"] for key, values in rivals.items()}
    best, *others = sorted(costs, key=costs.__getitem__)
    is_clear = all(costs[best] + widths[best] < costs[other] - widths[other] for other in others)
    return best if is_clear else None


def interval(values: Sequence[float]) -> float | None:
    """The half-width of the 95% confidence interval of the mean, by Student's t. One value has none."""
    from scipy.special import stdtrit

    count = len(values)
    return float(stdtrit(count - 1, 0.975) * np.std(values, ddof=1) / count**0.5) if count > 1 else None


def _means(rows: Sequence[Mapping[str, Any]], names: Iterable[str]) -> dict[str, Any]:
    result: dict[str, Any] = {"runs": len(rows)}
    for name in names:
        if values := [row[name] for row in rows if name in row]:
            result |= {name: float(np.mean(values)), f"{name}_ci95": interval(values)}
    return result


def _conditions(records: Iterable[Record]) -> Iterable[list[Record]]:
    return grouped(records, lambda record: tuple(record.labels.items())).values()


def _measures(record: Record) -> dict[str, Any]:
    losses = [row["validation_loss"] for row in record.history if "validation_loss" in row]
    # A run keeps the weights that validated best. One of format 2 kept the last.
    kept = {"validation_loss": record.best_loss or losses[-1]} if losses else {}
    known = record.scores[TEST] | kept
    names = (*SCORES, "validation_loss", "parameters", "training_seconds")
    return {name: known[name] for name in names if name in known}


def run_rows(records: Sequence[Record]) -> list[Row]:
    """Each run's own scores."""
    return [
        Row(one.labels, {"run": str(one.run.path), "seed": one.run.config.seed, **_measures(one)})
        for one in records
    ]


def summary_rows(records: Sequence[Record], evaluation: str) -> list[Row]:
    """Each condition's mean scores. With baselines, a row for each method."""
    rows = []
    for runs in _conditions(record for record in records if evaluation in record.scores):
        scores = [_measures(run) if evaluation == TEST else run.scores[evaluation] for run in runs]
        methods = [method for score in scores for method in score.get("methods", [score])]
        facts = {"parameters": scores[0].get("parameters"), "epochs": runs[0].run.config.train.epochs}
        for name, same in grouped(methods, lambda method: method.get("method")).items():
            about = facts if evaluation == TEST else {"method": name} if name else {}
            means = _means(same, (*SCORES, "validation_loss", "training_seconds"))
            rows.append(Row(runs[0].labels, {"evaluation": evaluation, **about, **means}))
    return rows


def class_rows(records: Sequence[Record], evaluation: str) -> list[Row]:
    """Each condition's scores on each class. `std_chamfer` is over the class's shapes in all the runs."""
    rows = []
    for runs in _conditions(record for record in records if evaluation in record.scores):
        classes = [row for run in runs for row in run.scores[evaluation].get("classes", [])]
        for name, same in grouped(classes, lambda row: row["class"]).items():
            values = {"evaluation": evaluation, "test_class": name, "shapes": same[0]["shapes"]}
            values |= _means(same, SCORES)
            if all("std_chamfer" in row for row in same):
                within, means = np.array([(row["std_chamfer"] ** 2, row["chamfer"]) for row in same]).T
                values["std_chamfer"] = float(np.sqrt(within.mean() + means.var()))
            rows.append(Row(runs[0].labels, values))
    return rows


def curve_rows(records: Sequence[Record]) -> list[Row]:
    """Each condition's mean losses at each epoch."""
    return [
        Row(runs[0].labels, {"epoch": epoch, **_means(same, ("train_loss", "validation_loss"))})
        for runs in _conditions(records)
        for epoch, same in grouped((row for run in runs for row in run.history), lambda r: r["epoch"]).items()
    ]
