"""Writing files and folders so that they appear whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tfpcd.errors import UserError

PathLike = str | os.PathLike[str]
PARTIAL_PREFIX = ".partial-"


def check_free(path: PathLike, overwrite: bool) -> None:
    """Refuses an output path that is taken. Call it before long work, so that the refusal is quick."""
    if not overwrite and Path(path).exists():
        raise UserError(f"{path} exists already. Choose another output, or pass --overwrite true.")


def check_output(path: PathLike, suffixes: tuple[str, ...], overwrite: bool) -> None:
    """`check_free`, for a file whose name must end in one of `suffixes`."""
    if Path(path).suffix.lower() not in suffixes or Path(path).is_dir():
        raise UserError(f"Cannot write {path}: it must be a {' or '.join(suffixes)} file.")
    check_free(path, overwrite)


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Yields a free path of the same name for a file or folder, and renames that to `path` on success.

    A file at `path` is replaced. A folder that holds anything never is.
    """
    path = Path(path).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=PARTIAL_PREFIX, dir=path.parent))
    try:
        draft = scratch / path.name
        yield draft
        draft.replace(path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
