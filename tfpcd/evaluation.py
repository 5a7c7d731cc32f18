"""Scoring a trained model of any kind, on shapes that it has not trained on."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from tfpcd.config import PRETRAINED, flatten, load_config
from tfpcd.errors import UserError
from tfpcd.geometry.baselines import midpoint_upsample
from tfpcd.runs.folder import Run
from tfpcd.surface.trained import TrainedUpsampler
from tfpcd.task import Baseline, Scoring, Trained
from tfpcd.tasks import load_as, task_for


def examples_for(run: Run, overrides: Mapping[str, Any] | None = None) -> Any:
    """The examples of the run's config, with other data settings if `overrides` has any."""
    task = task_for(load_config(run.config, overrides))
    for name in flatten(overrides or {}):
        if not name.startswith("data."):
            raise UserError(f"{name} belongs to training. Only data settings can differ from the run's.")
    task.refuse_unused_settings(run.config)
    examples = task.examples()
    if examples.channels != run.channels:
        raise UserError(
            f"The data has {examples.channels} channels a point, and {run.path} takes {run.channels}."
        )
    return examples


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
    return model.evaluate(examples, shapes, options)


def baseline_methods() -> dict[str, Baseline]:
    """Midpoint interpolation and the shipped upsampler."""
    upsampler = load_as(TrainedUpsampler, PRETRAINED)
    return {
        "midpoint": midpoint_upsample,
        "shipped upsampler": lambda points, count: upsampler.upsample(points, count, seed=0).points,
    }
