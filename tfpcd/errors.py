"""The errors that the commands report as one line, without a traceback."""

import difflib
from collections.abc import Iterable
from typing import Any


class UserError(ValueError):
    """A mistake in what the caller gave. The message names the file or option, and the cause."""


class FilesFailed(UserError):
    """Some of a command's files failed. `result` lists them in `failed`, and the others in `files`."""

    def __init__(self, message: str, result: dict[str, Any]) -> None:
        super().__init__(message)
        self.result = result

    def __reduce__(self) -> tuple[Any, ...]:
        """It can cross from a worker process, as other errors do."""
        return FilesFailed, (str(self), self.result)


class Stopped(KeyboardInterrupt):
    """A command ended early on a signal."""

    def __init__(self, signal: int, message: str = "Stopped.") -> None:
        super().__init__(message)
        self.exit_status = 128 + signal


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence that names the closest of `known`, after a space, or nothing if none is close."""
    near = difflib.get_close_matches(word, list(known), n=1, cutoff=0.5)
    return f" Did you mean {near[0]}?" if near else ""
