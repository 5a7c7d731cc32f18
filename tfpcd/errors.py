"""The errors that the commands report as one line, without a traceback."""

import difflib
from collections.abc import Iterable


class UserError(ValueError):
    """A mistake in what the caller gave. The message names the file or option, and the cause."""


class Stopped(KeyboardInterrupt):
    """Training ended early on a signal, after a checkpoint."""

    def __init__(self, signal: int, step: int) -> None:
        super().__init__(f"Stopped after step {step}. The same command goes on from there.")
        self.exit_status = 128 + signal


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence that names the closest of `known`, after a space, or nothing if none is close."""
    near = difflib.get_close_matches(word, list(known), n=1, cutoff=0.5)
    return f" Did you mean {near[0]}?" if near else ""
