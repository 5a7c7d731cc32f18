"""Files that hold many clouds of one size: HDF5 in several layouts, and `(S, N, 3 + C)` arrays in `.npy`."""

import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache, partial
from typing import IO, Any, NamedTuple

import numpy as np

from tfpcd.datasets.entries import FEATURES, NORMALS, Entry, Role
from tfpcd.errors import UserError
from tfpcd.geometry.cloud import Cloud
from tfpcd.io.trees import File

HDF5 = (".h5", ".hdf5")
_BLOCK_POINTS = 262_144
_MVP_VIEWS = 26


class _Clouds(NamedTuple):
    """An array of a file that holds clouds.

    Attributes:
        array: Its name.
        labels: The name of the array that may hold their classes.
        role: Their side of a pair.
        group: Rows of arrays of one group belong together.
        views: How many rows in a row belong to one target.
    """

    array: str
    labels: str = "label"
    role: Role = None
    group: str = ""
    views: int = 1


def is_stack(file: File) -> bool:
    """Whether the file holds many clouds."""
    if file.zipped or not file.name.lower().endswith(".npy"):
        return file.name.lower().endswith(HDF5)
    try:
        with _arrays(file) as arrays:
            return arrays["data"].ndim == 3
    except UserError:
        return False


def stack_entries(file: File, whole: Entry, classes: Sequence[str]) -> list[Entry]:
    """An entry for each cloud, like that of the `whole` file. The file's own labels index `classes`."""
    with _arrays(file) as arrays:
        found = _find_clouds(arrays)
        if not found:
            raise UserError(f"it has no array called 'data', only {', '.join(arrays) or 'nothing'}")
        return [entry for clouds in found for entry in _rows(file, whole, arrays, clouds, classes)]


def _find_clouds(arrays: Mapping[str, Any]) -> list[_Clouds]:
    """The arrays of PointNet's layout, of PU-GAN's and PU1K's, or of MVP's."""
    if "data" in arrays:
        return [_Clouds("data")]
    densities = [name for name in arrays if re.fullmatch(r"poisson_\d+", name)]
    if len(densities) > 1:
        sparse, *_, dense = sorted(densities, key=lambda name: int(name.removeprefix("poisson_")))
        return [_Clouds(sparse, role="input"), _Clouds(dense, role="target")]
    found = [_Clouds(name) for name in densities]
    for group in ("", "novel_"):
        views, wholes, labels = (f"{group}{name}" for name in ("incomplete_pcds", "complete_pcds", "labels"))
        if views in arrays:
            count = _views_of_each(arrays[views], arrays[wholes]) if wholes in arrays else _MVP_VIEWS
            found.append(_Clouds(views, labels, "input", group, count))
        if wholes in arrays:
            found.append(_Clouds(wholes, labels, "target", group))
    return found


def _views_of_each(views: Any, wholes: Any) -> int:
    if not len(views) or len(views) % len(wholes):
        raise UserError(f"its {len(views)} inputs cannot be shared evenly among its {len(wholes)} targets")
    return len(views) // len(wholes)


def _rows(
    file: File, whole: Entry, arrays: Mapping[str, Any], clouds: _Clouds, classes: Sequence[str]
) -> list[Entry]:
    data = arrays[clouds.array]
    if data.ndim != 3 or 0 in data.shape or data.shape[2] < 3 or data.dtype.kind not in "fiu":
        raise UserError(f"it holds {data.dtype} of shape {data.shape}, not numbers of shape (S, N, 3 + C)")
    if clouds.array == "data" and "normal" in arrays and arrays["normal"].shape != (*data.shape[:2], 3):
        raise UserError(f"its normals of shape {arrays['normal'].shape} do not fit data of {data.shape}")
    labels = [whole.label] * len(data)
    if clouds.labels in arrays:
        numbers = arrays[clouds.labels][()]
        if clouds.role == "target":  # Beside the inputs, the labels are one an input.
            numbers = numbers[:: max(1, len(numbers) // len(data))]
        labels = _labels(numbers, len(data), classes)
    block = max(1, _BLOCK_POINTS // data.shape[1])
    name = whole.name if clouds.array == "data" else f"{whole.name}:{clouds.array}"
    *folders, stem = whole.key
    return [
        replace(
            whole,
            name=f"{name}[{row}]",
            label=labels[row],
            load=partial(_load, file, clouds.array, block, row),
            parse_bytes=0,
            key=(*folders, f"{stem}[{clouds.group}{row // clouds.views}]"),
            role=clouds.role or whole.role,
        )
        for row in range(len(data))
    ]


def _labels(numbers: np.ndarray, count: int, classes: Sequence[str]) -> list[str]:
    if numbers.size != count or numbers.dtype.kind not in "fiu" or (numbers % 1 != 0).any():
        raise UserError(f"its labels, {numbers.dtype} of shape {numbers.shape}, are not one integer a cloud")
    if classes and not 0 <= numbers.min() <= numbers.max() < len(classes):
        raise UserError(
            f"its labels run from {numbers.min()} to {numbers.max()}, for {len(classes)} class names"
        )
    return [classes[int(number)] if classes else str(int(number)) for number in numbers.ravel()]


@contextmanager
def _arrays(file: File) -> Iterator[Mapping[str, Any]]:
    """The file's arrays by name, unread."""
    try:
        if file.name.lower().endswith(HDF5):
            import h5py

            with h5py.File(_unpacked(file) if file.zipped else file.path, "r", locking=False) as items:
                yield {name: item for name, item in items.items() if isinstance(item, h5py.Dataset)}
        else:
            yield {"data": np.lib.format.open_memmap(file.path, mode="r")}
    except UserError:
        raise
    except Exception as error:  # What a damaged file raises depends on where the damage is.
        raise UserError(f"it cannot be read: {error}") from error


@lru_cache(maxsize=2)
def _unpacked(file: File) -> IO[bytes]:
    """A copy without a name, which goes when it is closed. HDF5 seeks, and that is slow inside a zip."""
    copy = tempfile.TemporaryFile()  # noqa: SIM115
    file.unpack(copy)
    return copy


@lru_cache(maxsize=2)  # Inputs and targets are read in turn.
def _block(file: File, array: str, start: int, stop: int) -> tuple[np.ndarray, np.ndarray | None]:
    """Several rows at once, since they are asked for in order, and their normals if the file has them."""
    with _arrays(file) as arrays:
        has_normals = array == "data" and "normal" in arrays
        return np.array(arrays[array][start:stop]), arrays["normal"][start:stop] if has_normals else None


def _load(file: File, array: str, block: int, row: int) -> Cloud:
    start = row - row % block
    rows, normals = _block(file, array, start, start + block)
    data = rows[row - start].astype(np.float64)
    attributes = {FEATURES: data[:, 3:]} if data.shape[1] > 3 else {}
    if normals is not None:
        attributes[NORMALS] = normals[row - start].copy()
    return Cloud(data[:, :3], attributes)
