"""Telling which of a folder's files hold shapes."""

import json
import posixpath
from collections.abc import Collection, Sequence
from urllib.parse import unquote

from tfpcd.io.formats import FRAMES, READABLE, suffix_of
from tfpcd.io.trees import File

_HEAD_BYTES = 1 << 16


def shape_files(files: Sequence[File], suffixes: Collection[str] = READABLE) -> list[File]:
    """The files with one of `suffixes`, without notes, and without `.bin` files that are not LiDAR frames."""
    files = [file for file in files if suffix_of(file.name) in suffixes]
    has_binaries = any(suffix_of(file.name) in FRAMES for file in files)
    scenes = [file for file in files if has_binaries and suffix_of(file.name) == ".gltf"]
    buffers = {name for scene in scenes for name in _buffers(scene)}
    return [file for file in files if file.name not in buffers and _holds_a_shape(file)]


def _holds_a_shape(file: File) -> bool:
    if suffix_of(file.name) in FRAMES:
        from tfpcd.io.lidar import starts_like_a_frame

        return starts_like_a_frame(file.name, file.head(_HEAD_BYTES))
    return not file.is_note


def _buffers(scene: File) -> list[str]:
    """The names of the files in which a glTF file keeps its numbers."""
    try:
        addresses = [buffer.get("uri", "") for buffer in json.loads(scene.head(scene.size))["buffers"]]
    except (ValueError, LookupError, TypeError, AttributeError):
        return []  # Reading the scene names the cause.
    folder = posixpath.dirname(scene.name)
    return [posixpath.normpath(posixpath.join(folder, unquote(address))) for address in addresses]
