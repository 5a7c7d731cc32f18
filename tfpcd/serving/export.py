"""Writing SavedModels."""

import re
from dataclasses import replace
from pathlib import Path

import tensorflow as tf

from tfpcd.errors import UserError
from tfpcd.files import atomic, check_folder
from tfpcd.serving.checking import Sample, check_saved_model, write_warmup
from tfpcd.serving.limits import Limits
from tfpcd.task import Trained


def with_defaults(limits: Limits, model: Trained) -> Limits:
    """`limits`, with the most points that suit the model where it names none."""
    return replace(
        limits,
        max_input_points=limits.max_input_points or model.max_input_points,
        max_output_points=limits.max_output_points or model.max_output_points,
    )


def next_version(folder: Path) -> Path:
    """The first free numbered folder in `folder`, which must be a place for versions."""
    if (folder / "saved_model.pb").exists():
        raise UserError(f"{folder} is a SavedModel. Give --output the folder that holds the versions.")
    check_folder(folder)
    versions = [int(path.name) for path in folder.glob("*") if path.name.isdecimal()]
    return folder / str(max(versions, default=0) + 1)


def samples_for(model: Trained, limits: Limits) -> dict[str, Sample]:
    try:
        return model.samples(limits)
    except UserError as error:
        raise UserError(f"No request could meet the sizes asked of this export. {error}") from None


def export_model(model: Trained, folder: Path, limits: Limits | None = None) -> Path:
    """Writes the next numbered version in `folder`, and returns its path. It appears only once checked."""
    target = next_version(folder)
    limits = with_defaults(limits or Limits(), model)
    samples = samples_for(model, limits)
    signatures = model.signatures(limits)
    module = tf.Module()  # Saving the Keras model instead would trace every layer, for training too.
    module.weights = [variable.value for variable in model.network.variables]
    try:
        with atomic(target) as draft:
            options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
            tf.saved_model.save(module, str(draft), signatures, options)
            check_saved_model(draft, samples)
            write_warmup(draft, samples)
    except UserError as error:
        raise UserError(f"The SavedModel of {model.run.path} was not written: {error}") from None
    except (OSError, tf.errors.OpError) as error:
        if cause := write_failure(error, folder):
            raise UserError(f"Cannot write {target}: {cause}.") from None
        raise
    return target


def write_failure(error: OSError | tf.errors.OpError, folder: Path) -> str | None:
    """Why the system refused to write in `folder`, or None if `error` is about something else."""
    if isinstance(error, OSError):
        return error.strerror or str(error)
    # TensorFlow's messages have the form "path; cause".
    found = re.search(rf"{re.escape(folder.name)}[^;\n]*; ([\w /]+)", error.message)
    return found[1].strip() if found else None
