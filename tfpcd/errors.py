"""The errors that the commands report as one line, without a traceback."""


class UserError(ValueError):
    """A mistake in what the caller gave. The message names the file or option, and the cause."""


class Stopped(KeyboardInterrupt):
    """Training ended early on a signal, after a checkpoint."""

    def __init__(self, signal: int, step: int) -> None:
        super().__init__(f"Stopped after step {step}. The same command goes on from there.")
        self.exit_status = 128 + signal
