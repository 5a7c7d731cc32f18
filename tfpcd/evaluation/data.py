"""The data to try a trained run on."""

from collections.abc import Mapping
from typing import Any

from tfpcd.config import flatten, load_config
from tfpcd.errors import UserError
from tfpcd.pipelines.loading import load_examples
from tfpcd.runs.folder import Run


def examples_for(run: Run, overrides: Mapping[str, Any] | None = None) -> Any:
    """The examples of the run's config, with other data settings if `overrides` has any."""
    config = load_config(run.config, overrides)
    for name in flatten(overrides or {}):
        if not name.startswith("data."):
            raise UserError(f"{name} belongs to training. Only data settings can differ from the run's.")
    examples = load_examples(config)
    if examples.channels != run.channels:
        raise UserError(
            f"The data has {examples.channels} channels a point, and {run.path} takes {run.channels}."
        )
    return examples
