"""Progress bars and notices, all on standard error."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

T = TypeVar("T")

_console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
_LOG_SECONDS = 15
_held: ContextVar[list[str] | None] = ContextVar("held notices", default=None)


def notice(message: str) -> None:
    """Tells the user something that is not a result."""
    if (held := _held.get()) is None:
        _console.print(message)
    else:
        held.append(message)


@contextmanager
def held_notices() -> Iterator[list[str]]:
    """Gathers this thread's notices in a list, instead of telling them. Progress is still shown."""
    held: list[str] = []
    token = _held.set(held)
    try:
        yield held
    finally:
        _held.reset(token)


@contextmanager
def progress_bar(label: str, total: int, done: int = 0) -> Iterator[Callable[..., None]]:
    """Yields `advance(amount=1, note="")`. Without a terminal, it prints a line every few seconds."""
    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        TextColumn("{task.fields[note]}", markup=False),
        console=_console,
        transient=True,
        refresh_per_second=2,
        disable=not _console.is_terminal,
    )
    task = bar.add_task(label, total=total, completed=done, note="")
    logged = time.monotonic()

    def advance(amount: int = 1, note: str = "") -> None:
        nonlocal logged
        bar.update(task, advance=amount, note=note)
        if bar.disable and time.monotonic() - logged > _LOG_SECONDS:
            logged, state = time.monotonic(), bar.tasks[0]
            line = f"{label} {state.completed:.0f}/{total}"
            if state.time_remaining is not None:
                line += f", {timedelta(seconds=round(state.time_remaining))} left"
            _console.print(f"{line}, {note}" if note else line)

    with bar:
        yield advance


def track(items: Iterable[T], label: str, total: int) -> Iterator[T]:
    """Yields `items` under a progress bar."""
    with progress_bar(label, total) as advance:
        for item in items:
            yield item
            advance()
