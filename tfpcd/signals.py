"""SIGTERM and SIGINT, the requests to stop."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tfpcd.errors import Stopped


@contextmanager
def handling_stops(handler: Any) -> Iterator[None]:
    """Gives both signals to `handler` for a while. Only the main thread can, so elsewhere it does nothing."""
    main = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, handler) for number in (signal.SIGTERM, signal.SIGINT) if main}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous or signal.SIG_DFL)


@contextmanager
def collecting_stops() -> Iterator[list[int]]:
    """Collects the signals in a list, so that a step is never cut in half. A second one is not held back."""
    received: list[int] = []

    def collect(number: int, _: object) -> None:
        received.append(number)
        signal.signal(number, signal.SIG_DFL)

    with handling_stops(collect):
        yield received


@contextmanager
def raising_stops() -> Iterator[None]:
    """Turns either signal into `Stopped`, on whose way out drafts are deleted and child processes ended."""

    def stop(number: int, _: object) -> None:
        raise Stopped(number)

    with handling_stops(stop):
        yield
