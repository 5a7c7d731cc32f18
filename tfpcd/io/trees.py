"""The files of a folder or a zip, seen alike."""

import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import IO

from tfpcd.errors import UserError


@dataclass(frozen=True)
class File:
    """A file on disk at `path`, or the member `name` of the zip at `path`.

    `name` is relative to the source, with forward slashes. `stamp` changes when the content does.
    """

    name: str
    size: int
    stamp: tuple[int, ...]
    path: str
    zipped: bool = False

    @property
    def base(self) -> str:
        return self.name.rpartition("/")[2]

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        """Yields a path to read. A zip's member is unpacked to a temporary folder meanwhile."""
        if not self.zipped:
            yield Path(self.path)
            return
        with tempfile.TemporaryDirectory(prefix="tfpcd-") as folder:
            path = Path(folder, self.base)
            with path.open("wb") as copy:
                self.unpack(copy)
            yield path

    def head(self, size: int) -> bytes:
        """The first `size` bytes, or none if the file cannot be read."""
        try:
            if self.zipped:
                with _archive(self.path, self.stamp).open(self.name) as member:
                    return member.read(size)
            with Path(self.path).open("rb") as file:
                return file.read(size)
        except Exception:  # Each compression method has errors of its own.
            return b""

    def unpack(self, target: IO[bytes]) -> None:
        """Writes a zip's member to an open file."""
        try:
            with _archive(self.path, self.stamp).open(self.name) as member:
                shutil.copyfileobj(member, target)
        except Exception as error:  # Each compression method has errors of its own.
            raise UserError(f"{self.name} cannot be unpacked: {error}") from error


def list_tree(source: Path) -> list[File]:
    """The files of a folder or a zip, or one file, sorted by name. Hidden files are left out."""
    if not source.exists():
        raise UserError(f"{source} does not exist.")
    path = str(source.resolve())
    try:
        if source.is_dir():
            files = list(_walk(path, "", frozenset()))
        elif source.suffix.lower() == ".zip":
            stamp = _file(source.name, path).stamp
            members = [member for member in _archive(path, stamp).infolist() if not member.is_dir()]
            files = [File(member.filename, member.file_size, stamp, path, zipped=True) for member in members]
            files = [file for file in files if not any(_is_hidden(part) for part in Path(file.name).parts)]
        else:
            files = [_file(source.name, path)]
    except (OSError, zipfile.BadZipFile) as error:
        raise UserError(f"{source} cannot be read: {error}") from error
    return sorted(files, key=lambda file: file.name)


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name == "__MACOSX"


def _walk(folder: str, prefix: str, ancestors: frozenset[str]) -> Iterator[File]:
    """Follows links, which is how people assemble datasets, but not round a loop."""
    real = os.path.realpath(folder)
    if real in ancestors:
        return
    for item in list(os.scandir(folder)):
        if _is_hidden(item.name):
            continue
        if item.is_dir():
            yield from _walk(item.path, f"{prefix}{item.name}/", ancestors | {real})
        elif item.is_file():
            yield _file(prefix + item.name, item.path)
        elif item.is_symlink():  # A broken link is a bad file, to be named when it is read.
            yield File(prefix + item.name, 0, (), item.path)


def _file(name: str, path: str) -> File:
    status = Path(path).stat()
    return File(name, status.st_size, (status.st_size, status.st_mtime_ns, status.st_ctime_ns), path)


@lru_cache(maxsize=1)
def _archive(path: str, stamp: object) -> zipfile.ZipFile:
    """Stays open, because opening reads the whole table of contents."""
    return zipfile.ZipFile(path)
