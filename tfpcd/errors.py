"""The error that the commands report as one line, without a traceback."""


class UserError(ValueError):
    """A mistake in what the caller gave. The message names the file or option, and the cause."""
