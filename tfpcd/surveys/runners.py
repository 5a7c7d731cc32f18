"""Running a step on many files: in this process, or on a Dask cluster."""

import functools
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tfpcd import __version__, process, progress
from tfpcd.errors import UserError

if TYPE_CHECKING:
    import distributed

# Takes a call for each file. Yields each file, once it is through, with what its call returned or raised.
Runner = Callable[[Mapping[Path, Callable[[], Any]]], Iterator[tuple[Path, Any]]]

_CONNECT_SECONDS = 10


@contextmanager
def open_runner(scheduler: str | None) -> Iterator[Runner]:
    """The runner of the Dask scheduler at that address, or without one that of this process."""
    if scheduler is None:
        yield _run_here
        return
    if not scheduler:  # As from a shell variable that is not set.
        raise UserError("scheduler is empty. Give an address, such as tcp://HOST:8786.")
    with _connect(scheduler) as client:
        if not client.nthreads():
            progress.notice(f"The scheduler at {scheduler} has no workers yet. Waiting for one.")
        yield functools.partial(_run_on_cluster, client)


def _run_here(calls: Mapping[Path, Callable[[], Any]]) -> Iterator[tuple[Path, Any]]:
    for source, call in calls.items():
        try:
            result = call()
        except Exception as error:  # Even a bug that one file brings out must not cost the user the others.
            result = error.with_traceback(None)
        yield source, result


def _connect(scheduler: str) -> "distributed.Client":
    try:
        import distributed
    except ImportError as error:
        raise UserError("--scheduler needs an extra: pip install 'tfpcd[dask]'") from error
    try:
        return distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot reach a Dask scheduler at {scheduler}: {error}") from error


def _run_on_cluster(
    client: "distributed.Client", calls: Mapping[Path, Callable[[], Any]]
) -> Iterator[tuple[Path, Any]]:
    """Dask itself hands the calls of a worker that dies to another."""
    import distributed

    pending = {
        client.submit(_on_a_worker, call, __version__, pure=False): source for source, call in calls.items()
    }
    for future in distributed.as_completed(pending, loop=client.loop):
        try:
            result = future.result()
        except distributed.KilledWorker:
            result = UserError("Every worker that took it died, perhaps for want of memory.")
        except distributed.CancelledError as error:
            raise UserError(
                "The Dask scheduler has gone, or has dropped the work. Run the command again to go on."
            ) from error
        except Exception as error:
            result = error
        yield pending.pop(future), result


def _on_a_worker(call: Callable[[], Any], version: str) -> Any:
    if version != __version__:
        raise UserError(f"A worker has tfpcd {__version__}, and the command has {version}.")
    _set_worker_up()
    try:
        return call()
    finally:
        process.give_memory_back()  # Dask gives no more work to a worker that holds too much.


@functools.cache
def _set_worker_up() -> None:
    """The commands' settings. TensorFlow's messages are left alone, since they belong in a worker's log."""
    process.tune(for_scans=True, quiet=False)
