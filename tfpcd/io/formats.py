"""Which module handles which suffix.

A reader has `read(path) -> Contents`, and a writer has `write(path, cloud) -> notes`. Notes
say what the file could not hold. Both raise `ValueError` with the cause, and the caller adds the file's name.
"""

import importlib
import os
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

TEXT = frozenset((".xyz", ".csv", ".tsv", ".txt", ".asc", ".pts"))
LAS = frozenset((".las", ".laz"))
FRAMES = frozenset((".bin", ".pcd.bin"))
# The readers of these also take names for the columns.
TABLES = TEXT | {".npy"}

_READERS = {
    ".ply": "ply",
    ".pcd": "pcd",
    ".npy": "npy",
    ".e57": "e57",
    ".ptx": "ptx",
    ".off": "off",
    ".obj": "obj",
    **dict.fromkeys((".stl", ".glb", ".gltf"), "scenes"),
    **dict.fromkeys(TEXT, "text"),
    **dict.fromkeys(LAS, "las"),
    **dict.fromkeys(FRAMES, "lidar"),
}
_WRITERS = {
    ".ply": "ply_writing",
    ".pcd": "pcd_writing",
    ".npy": "npy",
    **dict.fromkeys(TEXT, "text_writing"),
    **dict.fromkeys(LAS, "las_writing"),
    **dict.fromkeys(FRAMES, "lidar"),
}

READABLE = frozenset(_READERS)
WRITABLE = frozenset(_WRITERS)
MESH_WRITABLE = frozenset((".ply", ".obj", ".stl", ".glb"))


@dataclass
class Contents:
    """What a file holds: `(N, 3)` points, other columns under the file's own names, and any triangles.

    `surplus` counts the rows that follow those that the header declares.
    """

    points: np.ndarray
    columns: dict[str, np.ndarray] = field(default_factory=dict)
    faces: np.ndarray | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    surplus: int = 0


def suffix_of(path: str | Path) -> str:
    """The suffix that names a file's format, in lower case. That of nuScenes has two parts."""
    name = os.fspath(path).lower()
    return ".pcd.bin" if name.endswith(".pcd.bin") else Path(name).suffix


def reader_for(path: Path) -> ModuleType:
    """Imports the module that reads a file, and with it the libraries that the format needs."""
    return importlib.import_module(f"tfpcd.io.{_READERS[suffix_of(path)]}")


def writer_for(path: Path) -> ModuleType:
    return importlib.import_module(f"tfpcd.io.{_WRITERS[suffix_of(path)]}")
