"""A Matplotlib figure that is saved whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

from tfpcd.errors import UserError
from tfpcd.files import PathLike, atomic


@contextmanager
def new_figure(
    path: PathLike,
    width: float,
    height: float,
    dpi: int = 110,
    layout: Literal["constrained"] | None = "constrained",
) -> Iterator[Any]:
    """Yields a figure of that size in inches, and then writes it as a PNG. Its text is never read as TeX."""
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context({"text.parse_math": False, "text.usetex": False}):
        figure = Figure(figsize=(width, height), dpi=dpi, layout=layout)
        yield figure
        try:
            with atomic(path) as draft:
                figure.savefig(draft, format="png", dpi=dpi, facecolor="white")
        except OSError as error:
            raise UserError(f"Cannot write {path}: {error.strerror}.") from error
