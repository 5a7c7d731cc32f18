"""What each output was made from, kept in a hidden folder beside it, so that a later run can go on.

    .tfpcd/NAME.json    the record of the output NAME
    .tfpcd/NAME.work/   its tile's rim and its drafts, until a run has been through all the files

Files are known by a digest of their bytes. Their dates say nothing, since copying may keep or change those.
"""

import hashlib
import json
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tfpcd import files
from tfpcd.each_file import Row

FOLDER = ".tfpcd"
_FORMAT_VERSION = 1


@dataclass(frozen=True)
class Record:
    """How an output came about.

    Attributes:
        settings: Those of the job.
        input: The digest of its input.
        lenders: The digests of the tiles that lent it a margin.
        output: Its own digest.
        row: What the command's result said of it.
    """

    settings: dict[str, Any]
    input: str
    lenders: list[str]
    output: str
    row: Row
    format_version: int = _FORMAT_VERSION


def read_record(target: Path) -> Record | None:
    """The record of an output, or None if it has none that this version understands."""
    try:
        record = Record(**json.loads(_record_path(target).read_bytes()))
    except (OSError, ValueError, TypeError):
        return None
    return record if record.format_version == _FORMAT_VERSION else None


def write_record(target: Path, record: Record) -> None:
    files.write_json(_record_path(target), asdict(record))


def digest_of_files(paths: Iterable[Path]) -> str:
    """A value that changes with any byte of the files."""
    digests = []
    for path in paths:
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return digest_of_values(digests)


def digest_of_values(values: Any) -> str:
    """A value that changes with any of `values`, which JSON must be able to hold."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


def work_folder(target: Path) -> Path:
    return target.parent / FOLDER / f"{target.name}.work"


@contextmanager
def work_folders(targets: Sequence[Path]) -> Iterator[None]:
    """Makes each output's work folder, and deletes it afterwards.

    After an interruption the rims stay, for the next run. No folder that was made here stays empty.
    """
    folders = [work_folder(target).absolute() for target in targets]
    new_parents = {place for folder in folders for place in folder.parents if not place.exists()}
    try:
        for target, folder in zip(targets, folders, strict=True):
            with files.explained_write(target):
                folder.mkdir(parents=True, exist_ok=True)
        yield
        for folder in folders:
            shutil.rmtree(folder, ignore_errors=True)
    finally:
        for folder in (*folders, *sorted(new_parents, reverse=True)):
            with suppress(OSError):  # One that holds anything stays.
                folder.rmdir()


def _record_path(target: Path) -> Path:
    return target.parent / FOLDER / f"{target.name}.json"
