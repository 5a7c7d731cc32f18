"""Checking outputs before the work, and writing them so that they appear whole or not at all."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tfpcd.errors import UserError

PathLike = str | os.PathLike[str]
PARTIAL_PREFIX = ".partial-"
# With less room than this, a disk counts as full.
_FEWEST_FREE_BYTES = 16_384


def protect_inputs(inputs: Iterable[PathLike], outputs: Iterable[PathLike | None]) -> None:
    """Refuses an output that is an input, under any name or link, or that another output would replace.

    Every command passes all that it reads and all that it writes through this, whatever `--overwrite` says.
    """
    originals = {_identity(path) for path in inputs} - {None}
    claimed = set()
    for output in filter(None, outputs):
        if _identity(output) in originals:
            raise UserError(f"{output} is an input, and would be written over. Choose another output.")
        place = os.path.realpath(output)
        if place in claimed:
            raise UserError(f"Two outputs would both be written to {output}.")
        claimed.add(place)


def check_output(path: PathLike, suffixes: tuple[str, ...], overwrite: bool) -> None:
    """`check_file`, for a file whose name must end in one of `suffixes`."""
    if Path(path).suffix.lower() not in suffixes:
        raise UserError(f"Cannot write {path}: it must be a {' or '.join(suffixes)} file.")
    check_file(path, overwrite)


def check_file(path: PathLike, overwrite: bool) -> None:
    """Refuses a file that is taken or cannot be written. Call it before long work, so that this is quick."""
    with explained_write(path):
        if Path(path).is_dir():
            raise UserError(f"Cannot write {path}: it is a folder.")
        check_free(path, overwrite)
        _check_place(path, Path(path).absolute().parent)


def check_folder(path: PathLike) -> None:
    """Refuses a folder in which nothing could be written. It need not exist yet."""
    with explained_write(path):
        _check_place(path, Path(path).absolute())


def check_free(path: PathLike, overwrite: bool) -> None:
    """Refuses an output path that is taken."""
    if not overwrite and Path(path).exists():
        raise UserError(f"{path} exists already. Choose another output, or pass --overwrite true.")


@contextmanager
def explained_write(path: PathLike) -> Iterator[None]:
    """Turns a failure of the disk into a `UserError` that names `path`."""
    try:
        yield
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror or error}.") from error


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Yields a free path of the same name for a file or folder, and renames that to `path` on success.

    A file at `path` is replaced. A folder that holds anything never is. A failure leaves nothing behind, not
    even the folders that were made for `path`.
    """
    path = Path(path).resolve()
    new_folders = [folder for folder in path.parents if not folder.exists()]
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=PARTIAL_PREFIX, dir=path.parent) as scratch:
            draft = Path(scratch, path.name)
            yield draft
            draft.replace(path)
    except BaseException:
        with suppress(OSError):  # One that has been filled meanwhile stays.
            for folder in new_folders:
                folder.rmdir()
        raise


def write_text(path: PathLike, text: str) -> None:
    """Writes UTF-8 through `atomic`."""
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="replace")


def write_json(path: PathLike, content: Any) -> None:
    write_text(path, json.dumps(content, indent=1) + "\n")


def _identity(path: PathLike) -> tuple[int, int] | None:
    """What all names of one file have in common, or None if there is no such file."""
    try:
        status = Path(path).stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _check_place(path: PathLike, folder: Path) -> None:
    """Refuses `path` unless `folder` can be made and written in."""
    if Path(path).parts[:1] == ("-",):
        raise UserError(
            "Cannot write to -: standard output carries only the result. Name a file or a folder."
        )
    nearest = next(place for place in (folder, *folder.parents) if place.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise UserError(f"Cannot write {path}: {nearest} is not a folder that you can write to.")
    disk = shutil.disk_usage(nearest)
    if disk.total and disk.free < _FEWEST_FREE_BYTES:  # A mounted bucket may report no size at all.
        raise UserError(f"Cannot write {path}: No space left on device.")
