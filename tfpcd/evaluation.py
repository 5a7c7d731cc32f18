"""Scoring a trained model of any kind, on shapes that it has not trained on."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

from tfpcd.config import PRETRAINED, DataConfig, flatten, load_config
from tfpcd.datasets import Roster
from tfpcd.errors import UserError
from tfpcd.geometry.baselines import midpoint_upsample
from tfpcd.progress import notice
from tfpcd.runs.folder import Run
from tfpcd.surface.trained import TrainedUpsampler
from tfpcd.task import Baseline, Scoring, Trained
from tfpcd.tasks import load_as, task_for
from tfpcd.training.scores import score_run


def examples_for(run: Run, overrides: Mapping[str, Any] | None = None) -> Any:
    """The examples of the run's config, with other data settings if `overrides` has any.

    Whatever the settings, and under whatever name, a shape that the run has seen keeps its side of the split.
    """
    # The `up` of a run on generated shapes says nothing about files.
    upright = {} if run.config.data.path else {"data.up": DataConfig().up}
    task = task_for(load_config(run.config, upright | flatten(overrides or {})))
    for name in flatten(overrides or {}):
        if not name.startswith("data."):
            raise UserError(f"{name} belongs to training. Only data settings can differ from the run's.")
    task.refuse_unused_settings(load_config(run.config, upright))
    examples = task.examples(_roster_of(run, task.config.data.path))
    if examples.channels != run.channels:
        raise UserError(
            f"The data has {examples.channels} channels a point, and {run.path} takes {run.channels}."
        )
    return examples


def _roster_of(run: Run, path: str | None) -> Roster | None:
    """The run's split. Format 2 stored none, so it is drawn again from the same data, if that is found."""
    if run.roster.exists():
        return Roster.load(run.roster)
    own_path = run.config.data.path
    # A model from plain Keras has no fingerprint, and nothing is known of its data.
    for place in dict.fromkeys([own_path, path]) if run.fingerprint else ():
        with suppress(UserError):
            examples = task_for(load_config(run.config, {"data.path": place})).examples()
            if examples.fingerprint == run.fingerprint or own_path is None:
                return examples.roster()
    if path and path == own_path and Path(path).exists():
        raise UserError(
            f"{path} has changed since {run.path} was trained, and that run does not record which shapes it "
            "trained on. Give --data.path the data as it was, or shapes that the run has never seen."
        )
    notice(f"{run.path} does not record its training shapes, so it cannot tell whether these are among them.")
    return None


def evaluate_split(
    model: Trained, overrides: Mapping[str, Any] | None, split: str, options: Scoring
) -> dict[str, Any]:
    """The model's scores on the shapes of `split`, which is "test", "validation" or "train"."""
    for option in fields(options):
        is_given = getattr(options, option.name) != getattr(Scoring(), option.name)
        if is_given and option.name not in model.scoring_options:
            raise UserError(
                f"{model.run.path} is {model.description}, to which --{option.name} does not apply."
            )
    examples = examples_for(model.run, overrides)
    shapes = getattr(examples.split, split)
    if not len(shapes):
        raise UserError(
            f"The run has no {split} shapes. Give other shapes with --data.path and --data.{split}_fraction."
        )
    return score_run(model, examples, shapes, options)


def baseline_methods() -> dict[str, Baseline]:
    """Midpoint interpolation and the shipped upsampler."""
    upsampler = load_as(TrainedUpsampler, PRETRAINED)
    return {
        "midpoint": midpoint_upsample,
        "shipped upsampler": lambda points, count: upsampler.upsample(points, count, seed=0).points,
    }
