"""The prepared dataset: a JSON index, and the shapes end to end in raw float32 files."""

import functools
import hashlib
import json
import os
import weakref
import zlib
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tfpcd.datasets.splits import Split, balanced, draw_split
from tfpcd.errors import UserError
from tfpcd.files import PathLike
from tfpcd.geometry.cloud import Cloud
from tfpcd.geometry.marks import shape_mark

# Version 2 adds pairs. A dataset without them is still written as version 1.
VERSION = 2
INDEX = "tfpcd-dataset.json"
POINTS = "points.f32"
CURVATURE = "curvature.f32"
INPUTS = "inputs.f32"
FILES = (INDEX, POINTS, CURVATURE, INPUTS)
_FLOAT = np.dtype("<f4")


@dataclass(frozen=True, eq=False)
class Record:
    """One shape as it is stored.

    Attributes:
        points: `(n, channels)`. For the target of a pair, `(n, 3)`.
        curvature: `(n,)`, if it was asked for.
        mark: Its `shape_mark`.
        inputs: For the target of a pair, the `(m, channels)` clouds that should become it.
    """

    name: str
    label: str
    split: str | None
    points: np.ndarray
    curvature: np.ndarray | None
    mark: np.ndarray
    inputs: Sequence[np.ndarray] = ()


def is_prepared(path: PathLike) -> bool:
    """Whether `path` is a prepared dataset, whole or damaged."""
    return Path(path, INDEX).exists() or Path(path, POINTS).exists()


def write_store(folder: Path, records: Iterable[Record], options: dict[str, Any], skipped: list[str]) -> None:
    """Streams `records` into a new folder. `skipped` is read once they are used up."""
    folder.mkdir()
    rows, marks, input_sizes, channels = [], [], [], 0
    checksums: dict[str, list[int]] = {}
    with ExitStack() as stack:
        file = functools.cache(lambda name: stack.enter_context((folder / name).open("wb")))
        for record in records:
            rows.append((record.name, record.label, record.split, len(record.points)))
            marks.append(record.mark.round(5).tolist())
            input_sizes.append([len(cloud) for cloud in record.inputs])
            for cloud in record.inputs or [record.points]:
                channels = channels or cloud.shape[1]
                if cloud.shape[1] != channels:
                    raise UserError(
                        f"{record.name} has {cloud.shape[1]} channels a point, but {rows[0][0]} has "
                        f"{channels}. All shapes of a dataset need the same channels."
                    )
            blocks = [(POINTS, record.points), *((INPUTS, cloud) for cloud in record.inputs)]
            if options["curvature"]:
                blocks.append((CURVATURE, np.asarray(record.curvature)))
            for name, block in blocks:
                values = np.ascontiguousarray(block, _FLOAT)
                file(name).write(values.data)
                checksums.setdefault(name, []).append(zlib.crc32(values.data))
    names, labels, splits, sizes = zip(*rows, strict=True)
    classes = sorted(set(labels), key=lambda label: label.zfill(20) if label.isdigit() else label)
    numbers = {label: number for number, label in enumerate(classes)}
    content = {
        "options": options,
        "channels": channels,
        "classes": classes,
        "names": names,
        "labels": [numbers[label] for label in labels],
        "splits": splits,
        "sizes": sizes,
        "checksums": checksums,
    }
    version = 1
    if INPUTS in checksums:
        version, content["input_sizes"] = VERSION, input_sizes
    index = {"version": version, "fingerprint": _fingerprint(content), "skipped": skipped, "content": content}
    (folder / INDEX).write_text(json.dumps(index | {"marks": marks}) + "\n", encoding="utf-8")


class Dataset:
    """A prepared dataset. Shapes are read from disk when asked for, from any number of threads.

    Attributes:
        path: The folder.
        classes: Class names, sorted.
        labels: Each shape's index into `classes`.
        names: Each shape's name: its path within the source, and its row if the file holds many.
        sizes: Each shape's number of points.
        channels: Values a point: 3 coordinates, then normals, then other features.
        input_counts: For pairs, how many inputs each shape has. `channels` is then theirs. Otherwise None.
        options: What it was prepared with: `points_per_shape`, `frame`, `normals` and `curvature`.
        skipped: What was left out, each with the cause.
        fingerprint: A hash of the content, the same wherever the data lies.
    """

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        try:
            index = json.loads((self.path / INDEX).read_bytes())
            if index["version"] > VERSION:
                raise UserError(
                    f"{path} is a prepared dataset of format version {index['version']}, and this tfpcd "
                    f"reads up to version {VERSION}. Upgrade tfpcd, or prepare the data again."
                )
            self._open(index)
        except UserError:
            raise
        except OSError as error:
            raise _damaged(self.path, f"{Path(error.filename).name}: {error.strerror}") from error
        except (ValueError, LookupError, TypeError) as error:
            raise _damaged(self.path, f"{INDEX} is not a valid index") from error

    def _open(self, index: dict[str, Any]) -> None:
        content = index["content"]
        self.fingerprint: str = index["fingerprint"]
        if _fingerprint(content) != self.fingerprint:
            raise _damaged(self.path, f"{INDEX} does not match its fingerprint")
        self.skipped: list[str] = index["skipped"]
        self._marks = np.array(index["marks"], np.float32) if "marks" in index else None
        self.options: dict[str, Any] = content["options"]
        self.channels: int = content["channels"]
        self.classes: list[str] = content["classes"]
        self.names: list[str] = content["names"]
        self.labels = np.array(content["labels"], dtype=np.int64)
        self.sizes = np.array(content["sizes"], dtype=np.int64)
        self._own_test = np.array([split == "test" for split in content["splits"]])
        checksums = content["checksums"]
        self._own_channels = self.channels
        self.input_counts: np.ndarray | None = None
        if "input_sizes" in content:
            self._own_channels = 3
            self.input_counts = np.array([len(sizes) for sizes in content["input_sizes"]])
            self._first_inputs = self.input_counts.cumsum() - self.input_counts
            lengths = np.concatenate(content["input_sizes"]) * self.channels
            self._inputs = _Blocks(self.path / INPUTS, lengths, checksums[INPUTS])
        self._points = _Blocks(self.path / POINTS, self.sizes * self._own_channels, checksums[POINTS])
        self._curvature = None
        if self.options["curvature"]:
            self._curvature = _Blocks(self.path / CURVATURE, self.sizes, checksums[CURVATURE])

    def __len__(self) -> int:
        return len(self.names)

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        """A copy opens the files for itself."""
        return Dataset, (self.path,)

    def cloud(self, index: int) -> np.ndarray:
        """One shape, as `(n, channels)` float32 in the unit frame. The target of a pair has 3 channels."""
        return self._points.read(index).reshape(-1, self._own_channels)

    def input(self, index: int, number: int = 0) -> np.ndarray:
        """One of the inputs of shape `index`, as `(m, channels)` in its frame. Without pairs, the shape."""
        if self.input_counts is None:
            return self.cloud(index)
        place = self._first_inputs[index] + range(self.input_counts[index])[number]
        return self._inputs.read(place).reshape(-1, self.channels)

    def marks(self) -> np.ndarray:
        """Each shape's `shape_mark`: that of its source if it is stored, and else that of its points."""
        if self._marks is None:
            self._marks = np.array([shape_mark(Cloud(self.cloud(i)[:, :3])) for i in range(len(self))])
        return self._marks

    def curvature(self, index: int) -> np.ndarray:
        """The `(n,)` non-negative float32 curvature at the points of `cloud(index)`."""
        if self._curvature is None:
            raise UserError(f"{self.path} holds no curvature. Prepare it again with --curvature true.")
        return self._curvature.read(index)

    def split(
        self,
        validation: float = 0.1,
        test: float = 0.1,
        seed: int = 0,
        official: bool = True,
        classes: Sequence[str] | None = None,
        balance: bool = False,
    ) -> Split:
        """Divides the shapes, each class in proportion. No shape's side depends on `classes` or `balance`.

        Args:
            validation: The fraction that validates: of the training set if the source's own test set is
                used, and otherwise of the whole.
            test: The fraction of the whole that tests, unless the source's own test set is used.
            seed: Chooses the shapes.
            official: Use the source's own test set, if it has one.
            classes: Keep only these classes.
            balance: Cut every training class down to the size of the smallest.

        Raises:
            UserError: If a class is unknown, or a set that was asked for would be empty.
        """
        unknown = [name for name in classes or () if name not in self.classes]
        if unknown:
            raise UserError(f"The dataset has no class {unknown[0]!r}. It has: {', '.join(self.classes)}.")
        own_test = self._own_test & official
        if own_test.all():
            raise UserError("Every shape of the dataset is in its test set, which leaves none to train on.")
        whole = draw_split(self.names, self.labels, own_test, validation, test, seed)
        wanted = np.isin(self.labels, [self.classes.index(name) for name in classes or self.classes])
        parts = [rows[wanted[rows]] for rows in (whole.train, whole.validation, whole.test)]
        for part, rows, share in zip(
            ("training", "validation", "test"), parts, (1, validation, test), strict=True
        ):
            if share and not len(rows):
                raise UserError(
                    f"Too few shapes to split: of {wanted.sum()}, none is left for the {part} set. "
                    "Add shapes, or change the validation and test fractions."
                )
        if balance:
            parts[0] = balanced(parts[0], self.names, self.labels, seed)
        return Split(*parts)


class _Blocks:
    """A file of float32 blocks. Each is checked against its checksum the first time it is read."""

    def __init__(self, path: Path, lengths: np.ndarray, checksums: list[int]) -> None:
        self._path = path
        self._bytes = (lengths * _FLOAT.itemsize).tolist()
        self._offsets = ((lengths.cumsum() - lengths) * _FLOAT.itemsize).tolist()
        self._unchecked: list[int | None] = list(checksums)
        self._descriptor = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._descriptor)
        size = os.fstat(self._descriptor).st_size
        if size != sum(self._bytes):
            raise _damaged(path.parent, f"{path.name} has {size} bytes, not {sum(self._bytes)}")

    def read(self, index: int) -> np.ndarray:
        data = os.pread(self._descriptor, self._bytes[index], self._offsets[index])
        checksum = self._unchecked[index]
        if len(data) != self._bytes[index] or (checksum is not None and zlib.crc32(data) != checksum):
            raise _damaged(self._path.parent, f"shape {index} in {self._path.name} fails its checksum")
        self._unchecked[index] = None
        return np.frombuffer(data, _FLOAT).astype(np.float32)


def _fingerprint(content: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:32]


def _damaged(folder: Path, cause: str) -> UserError:
    return UserError(f"The prepared dataset {folder} is damaged ({cause}). Delete it and prepare it again.")
