"""Files that hold many clouds of one size: PointNet's HDF5, and `(S, N, 3 + C)` arrays in `.npy`."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import IO, Any

import numpy as np

from tfpcd.datasets.entries import FEATURES, NORMALS, Entry
from tfpcd.errors import UserError
from tfpcd.geometry.cloud import Cloud
from tfpcd.io.trees import File

HDF5 = (".h5", ".hdf5")
_BLOCK_POINTS = 262_144


def is_stack(file: File) -> bool:
    """Whether the file holds many clouds."""
    if file.zipped or not file.name.lower().endswith(".npy"):
        return file.name.lower().endswith(HDF5)
    try:
        with _arrays(file) as arrays:
            return arrays["data"].ndim == 3
    except UserError:
        return False


def stack_entries(
    file: File, name: str, label: str, split: str | None, classes: Sequence[str]
) -> list[Entry]:
    """An entry for each cloud. The file's own labels, which index `classes`, take the place of `label`."""
    with _arrays(file) as arrays:
        if "data" not in arrays:
            raise UserError(f"it has no array called 'data', only {', '.join(arrays) or 'nothing'}")
        data = arrays["data"]
        if data.ndim != 3 or 0 in data.shape or data.shape[2] < 3 or data.dtype.kind not in "fiu":
            raise UserError(
                f"it holds {data.dtype} of shape {data.shape}, not numbers of shape (S, N, 3 + C)"
            )
        if "normal" in arrays and arrays["normal"].shape != (*data.shape[:2], 3):
            raise UserError(f"its normals of shape {arrays['normal'].shape} do not fit data of {data.shape}")
        count, block = len(data), max(1, _BLOCK_POINTS // data.shape[1])
        labels = _labels(arrays["label"][()], count, classes) if "label" in arrays else [label] * count
    return [Entry(f"{name}[{i}]", labels[i], split, partial(_load, file, block, i)) for i in range(count)]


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


@lru_cache(maxsize=1)
def _unpacked(file: File) -> IO[bytes]:
    """A copy without a name, which goes when it is closed. HDF5 seeks, and that is slow inside a zip."""
    copy = tempfile.TemporaryFile()  # noqa: SIM115
    file.unpack(copy)
    return copy


@lru_cache(maxsize=1)
def _block(file: File, start: int, stop: int) -> dict[str, np.ndarray]:
    """Several rows at once, since they are asked for in order."""
    with _arrays(file) as arrays:
        return {name: np.array(arrays[name][start:stop]) for name in ("data", "normal") if name in arrays}


def _load(file: File, block: int, row: int) -> Cloud:
    start = row - row % block
    arrays = _block(file, start, start + block)
    data = arrays["data"][row - start].astype(np.float64)
    attributes = {FEATURES: data[:, 3:]} if data.shape[1] > 3 else {}
    if "normal" in arrays:
        attributes[NORMALS] = arrays["normal"][row - start].copy()
    return Cloud(data[:, :3], attributes)
