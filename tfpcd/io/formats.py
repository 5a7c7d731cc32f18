"""Which module handles which suffix.

A format's module has `read(path) -> Contents` and, if it is writable, `write(path, cloud) -> notes`. Notes
say what the file could not hold. Both raise `ValueError` with the cause, and the caller adds the file's name.
"""

import importlib
import os
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

_SUFFIXES = {
    "ply": ".ply",
    "pcd": ".pcd",
    "las": ".las .laz",
    "text": ".xyz .csv .tsv .txt .asc .pts",
    "npy": ".npy",
    "lidar": ".bin .pcd.bin",
    "e57": ".e57",
    "off": ".off",
    "obj": ".obj",
    "scenes": ".stl .glb .gltf",
}
_MODULES = {suffix: module for module, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}

READABLE = frozenset(_MODULES)
WRITABLE = frozenset(suffix for suffix in READABLE if _MODULES[suffix] not in ("e57", "off", "obj", "scenes"))
MESH_WRITABLE = frozenset((".ply", ".obj", ".stl", ".glb"))
FRAMES = frozenset(_SUFFIXES["lidar"].split())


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


def module_for(path: Path) -> ModuleType:
    """Imports the module for a file's suffix, and with it the libraries that the format needs."""
    return importlib.import_module(f"tfpcd.io.{_MODULES[suffix_of(path)]}")
