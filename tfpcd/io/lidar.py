"""LiDAR frames as bare rows of float32: KITTI's `.bin` and nuScenes' `.pcd.bin`.

The files have no header, and other programs name their data `.bin` too, so the values are checked.
"""

from pathlib import Path

import numpy as np

from tfpcd.geometry.cloud import Cloud
from tfpcd.io import records
from tfpcd.io.attributes import stretched
from tfpcd.io.formats import Contents, suffix_of
from tfpcd.io.names import AXES
from tfpcd.io.precision import fits_float32

_FIELDS = {".bin": (*AXES, "intensity"), ".pcd.bin": (*AXES, "intensity", "ring")}
_LARGEST_VALUE = 1e5
_SHORTEST_RANGE = 0.1


def read(path: Path) -> Contents:
    names = _FIELDS[suffix_of(path)]
    if path.stat().st_size % (4 * len(names)):
        raise ValueError(f"it is cut off, or is not a LiDAR frame with rows of float32 {', '.join(names)}")
    rows = np.fromfile(path, "<f4").reshape(-1, len(names))
    if not _are_returns(rows):
        raise ValueError(
            f"its values are not those of a LiDAR frame with rows of float32 {', '.join(names)}. "
            "KITTI's four columns go in a .bin file, and nuScenes' five in a .pcd.bin file"
        )
    contents = records.split_points(dict(zip(names, rows.T, strict=True)))
    if "ring" in names:
        contents.columns["ring"] = rows[:, 4].astype(np.int32)
    contents.metadata["sensors"] = np.zeros((1, 3))
    return contents


def starts_like_a_frame(name: str, head: bytes) -> bool:
    """Whether a file's first bytes are a LiDAR's returns, rather than other binary data or text."""
    width = len(_FIELDS[suffix_of(name)])
    rows = np.frombuffer(head, "<f4", len(head) // (4 * width) * width).reshape(-1, width)
    with np.errstate(invalid="ignore"):
        return _are_returns(rows) and bool((np.abs(rows[:, :2]) > _SHORTEST_RANGE).any(axis=0).all())


def _are_returns(rows: np.ndarray) -> bool:
    """Integers read as floats are subnormal, and rows of another width put coordinates in the intensity."""
    sizes, rings = np.abs(rows), rows[:, 4:]
    is_odd = (sizes > 0) & (sizes < np.finfo(np.float32).tiny) | (sizes > _LARGEST_VALUE) & (sizes < np.inf)
    return not (is_odd.any() or (rows[:, 3:] < 0).any() or (rings != np.rint(rings)).any())


def write(path: Path, cloud: Cloud) -> list[str]:
    names, notes = _FIELDS[suffix_of(path)], []
    if np.abs(cloud.points).max() > _LARGEST_VALUE or not fits_float32(cloud):
        raise ValueError("the format's float32 would round these coordinates. Write .ply or .laz instead")
    rows = np.zeros((len(cloud), len(names)), "<f4")
    rows[:, :3] = cloud.points
    kept = [
        name
        for name, values in cloud.attributes.items()
        if name in names[3:] and values.ndim == 1 and values.dtype.kind in "biuf"
    ]
    for name in kept:
        rows[:, names.index(name)] = cloud.attributes[name]
    rows[np.abs(rows) < np.finfo(np.float32).tiny] = 0
    if not _are_returns(rows[:, :4]):
        rows[:, 3] = stretched(rows[:, 3])
        notes.append("intensity was stretched to the format's range of 0 to 1")
    if not _are_returns(rows):
        raise ValueError("its rings are not all whole numbers from 0 up")
    if lost := [name for name in cloud.attributes if name not in kept]:
        notes.append(f"the format holds only {', '.join(names)}, so these were left out: {', '.join(lost)}")
    path.write_bytes(rows.data)
    return notes
