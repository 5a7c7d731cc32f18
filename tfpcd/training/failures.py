"""Telling the user what stopped a run, when it was not a bug."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import tensorflow as tf

from tfpcd.errors import UserError
from tfpcd.serving.export import write_failure

_LOST_WORKER = (
    tf.errors.UnavailableError,
    tf.errors.AbortedError,
    tf.errors.CancelledError,
    tf.errors.DeadlineExceededError,
)


@contextmanager
def explained_failures(folder: Path) -> Iterator[None]:
    """Turns a failure of the disk, the memory, the data or another worker into a `UserError`."""
    goes_on = "The last checkpoint is whole, and the same command goes on from there."
    try:
        yield
    except (OSError, tf.errors.OpError) as error:
        # tf.data hands on what Python raised as text.
        if raised := re.search(r"UserError: (.*)", str(error)):
            raise UserError(raised[1]) from None
        if cause := write_failure(error, folder):
            raise UserError(f"Cannot write the run {folder}: {cause}. {goes_on}") from None
        if isinstance(error, tf.errors.ResourceExhaustedError):
            raise UserError(
                "A step does not fit in memory. Lower train.batch_size, in a new --output."
            ) from None
        if isinstance(error, _LOST_WORKER):
            raise UserError(
                "Lost contact with another worker. Start them all again to go on from the last checkpoint."
            ) from None
        raise
