"""Telling which of a folder's files hold shapes."""

import json
import os
import posixpath
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from urllib.parse import unquote

from tfpcd import progress
from tfpcd.files import PathLike
from tfpcd.io.formats import FRAMES, READABLE, suffix_of
from tfpcd.io.trees import File, list_tree

_HEAD_BYTES = 1 << 16
_NAMED_IN_NOTICE = 3
# Text that lies beside the data in a dataset or a repository.
_NOTE = re.compile(
    r"(notes?|metadata.*|classes|cmakelists|modelnet\d+_(train|test))\.(txt|csv)", re.IGNORECASE
)
_PERHAPS_A_NOTE = re.compile(
    r"(.*[-_. ])?(read_?me|licen[cs]es?|copying|copyright|notice|authors|changelog|citation|requirements"
    r"|file_?list|(train|val|test)_files|shape_names|class_names|synsetoffset2category)"
    r"([-_. ].*)?\.(txt|csv)",
    re.IGNORECASE,
)


def shape_files(files: Sequence[File], suffixes: Collection[str] = READABLE) -> list[File]:
    """The files with one of `suffixes`, without notes, and without `.bin` files that are not LiDAR frames."""
    files = [file for file in files if suffix_of(file.name) in suffixes]
    has_binaries = any(suffix_of(file.name) in FRAMES for file in files)
    scenes = [file for file in files if has_binaries and suffix_of(file.name) == ".gltf"]
    buffers = {name for scene in scenes for name in _buffers(scene)}
    return [file for file in files if file.name not in buffers and _holds_a_shape(file)]


def tell_skipped(source: PathLike, files: Sequence[File], used: Collection[File]) -> None:
    """Counts on standard error the files that are not among `used`, and names the first few."""
    names = [file.name for file in files if file not in used]
    names.sort(key=lambda name: suffix_of(name) not in READABLE)  # These are the ones that could surprise.
    if names and used:
        listed = ", ".join(names[:_NAMED_IN_NOTICE]) + (" ..." if len(names) > _NAMED_IN_NOTICE else "")
        progress.notice(f"{source}: skipped {len(names):,} file(s) that hold no cloud or mesh: {listed}")


def files_behind(path: Path) -> list[Path]:
    """All that is read for one input: the file itself, and the buffers of a glTF file."""
    names = _buffers(list_tree(path)[0]) if suffix_of(path) == ".gltf" else []
    # A buffer that lies in the file itself has its data for a name, which is too long for `Path.is_file`.
    return [path, *(path.parent / name for name in names if os.path.isfile(path.parent / name))]  # noqa: PTH113


def _holds_a_shape(file: File) -> bool:
    if suffix_of(file.name) in FRAMES:
        from tfpcd.io.lidar import starts_like_a_frame

        return starts_like_a_frame(file.name, file.head(_HEAD_BYTES))
    if _NOTE.fullmatch(file.base):
        return False
    return not _PERHAPS_A_NOTE.fullmatch(file.base) or _is_a_table(file.head(_HEAD_BYTES))


def _is_a_table(head: bytes) -> bool:
    """Whether text starts with rows of points, as `license_plate.txt` may and `LICENSE-MIT.txt` does not."""
    from tfpcd.io.table import read_table
    from tfpcd.io.text_layout import find_layout

    lines = head[: head.rfind(b"\n") + 1] if len(head) == _HEAD_BYTES else head
    try:
        layout = find_layout(lines)
        return len(read_table(lines[layout.offset :], layout.form)[0]) > len(layout.above)
    except ValueError:
        return False


def _buffers(scene: File) -> list[str]:
    """The names of the files in which a glTF file keeps its numbers."""
    try:
        addresses = [buffer.get("uri", "") for buffer in json.loads(scene.head(scene.size))["buffers"]]
    except (ValueError, LookupError, TypeError, AttributeError):
        return []  # Reading the scene names the cause.
    folder = posixpath.dirname(scene.name)
    return [posixpath.normpath(posixpath.join(folder, unquote(address))) for address in addresses]
