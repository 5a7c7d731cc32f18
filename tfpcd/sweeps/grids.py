"""A sweep's file, and the runs that it stands for."""

import copy
import functools
import itertools
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any
from urllib.parse import quote

from jsonargparse import ArgumentError, ArgumentParser
from jsonargparse.typing import PositiveInt

from tfpcd.config import Config, flatten, load_config, read_with_parents
from tfpcd.errors import UserError
from tfpcd.files import PathLike
from tfpcd.sweeps.published import TEST_CLASS, Published

CLASS = "class"
TRENDS = ("chamfer", "validation_loss", "accuracy", "coverage")
_EVALUATE_OPTIONS = ("split", "radius", "emd", "baselines", "every_class")
_MOST_RUNS = 10_000


@dataclass
class Sweep:
    """The keys of a sweep's file, which docs/experiments.md describes."""

    config: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    grid: dict[str, list[Any] | dict[str, dict[str, Any]]] = field(default_factory=dict)
    skip: list[dict[str, Any]] = field(default_factory=list)
    per_class: bool = False
    seeds: PositiveInt = 1
    evaluations: dict[str, dict[str, Any]] = field(default_factory=dict)
    examples: bool = False
    noise: bool = False
    report: dict[str, str] = field(default_factory=dict)
    paper: dict[str, Any] = field(default_factory=dict)
    short: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Trial:
    """One run of a sweep.

    Attributes:
        name: Its folder's name.
        labels: Its place on each axis of the grid.
        config: Its settings.
        evaluations: By name, the options of each further `evaluate`.
        first: Whether it has the first of the seeds.
    """

    name: str
    labels: dict[str, Any]
    config: Config
    evaluations: dict[str, dict[str, Any]]
    first: bool


def load_sweep(source: PathLike, short: bool = False, changes: Mapping[str, Any] | None = None) -> Sweep:
    """The sweep in a file or preset, shortened if asked, with `changes` made last."""
    try:
        sweep = functools.reduce(_changed, read_with_parents(source), Sweep())
        if short and not sweep.short:
            raise UserError("It has no section `short`. Shorten it with --train.epochs and --seeds.")
        return _changed(_changed(sweep, sweep.short) if short else sweep, changes or {})
    except UserError as error:
        raise UserError(f"Cannot use the sweep {source}: {error}") from None


def _changed(sweep: Sweep, changes: Mapping[str, Any]) -> Sweep:
    """Settings and axes are replaced one by one. A list picks among the values of an axis that names them."""
    known = [key.name for key in fields(Sweep)]
    parser = ArgumentParser(exit_on_error=False)
    parser.add_class_arguments(Sweep)
    for key, value in changes.items():
        if key not in known:
            raise UserError(f"{key} is not one of a sweep's keys: extends, {', '.join(known)}.")
        try:
            if value is None or (isinstance(value, str) and key != "config"):
                raise ArgumentError(None, "")
            parser.parse_object({key: copy.deepcopy(value)}, defaults=False)
        except ArgumentError:
            raise UserError(f"{key} cannot be {value!r}.") from None
    grid = dict(sweep.grid)
    for axis, values in changes.get("grid", {}).items():
        named = grid.get(axis)
        if isinstance(named, dict) and isinstance(values, list):
            choices = {str(label): label for label in named}
            for value in values:
                if str(value) not in choices:
                    raise UserError(f"The axis {axis} has no value {value}. It has: {', '.join(choices)}.")
            values = {choices[str(value)]: named[choices[str(value)]] for value in values}
        if not values:
            raise UserError(f"The axis {axis} has no values.")
        grid[axis] = values
    settings = sweep.settings | flatten(changes.get("settings", {}))
    return replace(sweep, **{**changes, "grid": grid, "settings": settings})


def expand(sweep: Sweep, overrides: Mapping[str, Any] | None = None) -> list[Trial]:
    """Every run, checked. All conditions come at one seed before any comes at the next."""
    _check_names(sweep)
    cells = list(_cells(sweep, flatten(overrides or {})))
    if not 1 <= len(cells) * sweep.seeds <= _MOST_RUNS:
        raise UserError(f"A sweep takes 1 to {_MOST_RUNS:,} runs, not {len(cells) * sweep.seeds:,}.")
    trials = {}
    for offset, (labels, config, evaluations) in itertools.product(range(sweep.seeds), cells):
        seed = config.seed + offset
        places = [f"{axis.rsplit('.')[-1]}={value}" for axis, value in {**labels, "seed": seed}.items()]
        name = quote(",".join(places), safe="=,+")
        if name in trials:
            raise UserError(f"The grid holds the run {name} twice.")
        trials[name] = Trial(name, labels, replace(config, seed=seed), evaluations, offset == 0)
    return list(trials.values())


def _check_names(sweep: Sweep) -> None:
    if {"seed", "output", CLASS} & {*sweep.grid}:
        raise UserError("seed, output and class cannot be axes. Use the keys `seeds` and `per_class`.")
    axes = [*sweep.grid, CLASS] if sweep.per_class else list(sweep.grid)
    choices = {"group": axes, "x": [*axes, "parameters"], "y": TRENDS}
    for key, value in sweep.report.items():
        if value not in choices.get(key, ()):
            allowed = "; ".join(f"{key}: {', '.join(values)}" for key, values in choices.items())
            raise UserError(f"report.{key} cannot be {value}. It takes {allowed}.")
    along = sweep.grid.get(sweep.report.get("x", ""), [])
    if sweep.report.get("x") == CLASS or not all(isinstance(value, int | float) for value in along):
        raise UserError(f"report.x needs an axis of numbers, which {sweep.report['x']} is not.")
    for axis in Published.of(sweep.paper).axes:
        if axis not in (*axes, TEST_CLASS):
            raise UserError(f"paper.axes names an axis that the grid lacks: {axis}.")
    for rule in sweep.skip:
        if not rule.keys() <= sweep.grid.keys():
            raise UserError(f"skip names an axis that the grid lacks: {rule}.")
    for name in sweep.evaluations:
        if not re.fullmatch(r"[\w-]+", str(name)):
            raise UserError(f"The name of an evaluation takes letters, digits, _ and -, so not {name!r}.")


def _placeholders(sweep: Sweep) -> set[str]:
    """The axes that stand in braces in the name of any config."""
    sources = [sweep.config]
    for values in sweep.grid.values():
        if isinstance(values, dict):
            sources += [settings.get("config") for settings in values.values()]
    return set(re.findall(r"\{([\w.]+)\}", " ".join(map(str, sources))))


def _config_at(sweep: Sweep, labels: dict[str, Any], overrides: dict[str, Any]) -> Config:
    """The config at the place of the grid that the `labels` name."""
    placeholders = _placeholders(sweep)
    own: dict[str, Any] = {}
    for axis, label in labels.items():
        values = sweep.grid[axis]
        if isinstance(values, dict):
            own |= flatten(values[label])
        elif axis not in placeholders:
            own[axis] = label
    if varied := own.keys() & overrides.keys():
        name = min(varied)
        raise UserError(f"The grid varies {name}, so --{name} cannot set it. Use --grid to narrow an axis.")
    source = own.pop("config", sweep.config)
    for axis, label in labels.items():
        source = source and str(source).replace(f"{{{axis}}}", str(label))
    config = load_config(source or {}, sweep.settings | own | overrides)
    return replace(config, data=config.data.with_absolute_paths())


def _cells(sweep: Sweep, overrides: dict[str, Any]) -> Iterator[tuple[dict[str, Any], Config, Any]]:
    """The labels, the config and the evaluations of each condition."""
    for place in itertools.product(*sweep.grid.values()):
        labels = dict(zip(sweep.grid, place, strict=True))
        if any(all(labels[axis] == value for axis, value in rule.items()) for rule in sweep.skip):
            continue
        config = _config_at(sweep, labels, overrides)
        evaluations = {name: _evaluation(name, keys, config) for name, keys in sweep.evaluations.items()}
        # Labels become names and keys.
        labels = {axis: v if isinstance(v, int | float) else str(v) for axis, v in labels.items()}
        if not sweep.per_class:
            yield labels, config, evaluations
            continue
        if not config.data.classes:
            raise UserError("per_class trains a run for each of data.classes, which names none.")
        for name in config.data.classes:
            data = replace(config.data, classes=[name])
            yield {CLASS: name, **labels}, replace(config, data=data), evaluations


def _evaluation(name: str, keys: Mapping[str, Any], config: Config) -> dict[str, Any]:
    options = flatten(keys)
    for key in options:
        if key not in _EVALUATE_OPTIONS and not key.startswith("data."):
            known = ", ".join(_EVALUATE_OPTIONS)
            raise UserError(f"evaluations.{name}.{key} is neither a data setting nor one of {known}.")
    if settings := {key: value for key, value in options.items() if key.startswith("data.")}:
        load_config(config, settings)
    if options.pop("every_class", False):
        options["data.classes"] = config.data.classes
    return options
