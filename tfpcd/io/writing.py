"""Writing a cloud in the format that its file's suffix names."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from tfpcd import files, progress
from tfpcd.errors import UserError
from tfpcd.geometry.cloud import Cloud
from tfpcd.geometry.crs import LONGITUDE_LATITUDE
from tfpcd.io.attributes import standardize
from tfpcd.io.formats import LAS, TEXT, suffix_of, writer_for
from tfpcd.io.paths import check_writable
from tfpcd.io.records import chunks

NO_CRS = "the format has no place for the coordinate reference system"


def write_cloud(path: files.PathLike, cloud: Cloud | np.ndarray, overwrite: bool = False) -> None:
    """Writes a cloud or an `(N, 3)` array. The file appears whole or not at all.

    What the format cannot hold is told on standard error.

    Raises:
        UserError: The path is taken or not writable, or the points are empty or not finite.
    """
    path = Path(path)
    check_writable(path, overwrite)
    is_las = suffix_of(path) in LAS
    with writing_to(path) as draft:
        cloud = _checked(cloud)
        if cloud.metadata.get("generated") and is_las:
            cloud.attributes["synthetic"] = np.ones(len(cloud), bool)
        notes = writer_for(path).write(draft, cloud)
    crs = cloud.metadata.get("crs")
    if crs and not is_las and not (crs == LONGITUDE_LATITUDE and suffix_of(path) in TEXT - {".pts"}):
        notes.append(NO_CRS)
    for note in notes:
        progress.notice(f"{path}: {note}.")


@contextmanager
def writing_to(path: Path) -> Iterator[Path]:
    """Yields the draft that becomes `path`, and turns a failure into a `UserError` that names the file."""
    with files.explained_write(path), files.atomic(path) as draft, np.errstate(all="ignore"):
        try:
            yield draft
        except ValueError as error:
            raise UserError(f"Cannot write {path}: {str(error).rstrip('.')}.") from error


def check_finite(points: np.ndarray) -> None:
    if not all(np.isfinite(points[rows]).all() for rows in chunks(len(points))):
        raise ValueError("some coordinates are not finite")


def _checked(cloud: Cloud | np.ndarray) -> Cloud:
    # Building it again checks attributes that were assigned after the cloud was made.
    cloud = replace(cloud) if isinstance(cloud, Cloud) else Cloud(cloud)
    if not len(cloud):
        raise ValueError("the cloud has no points")
    check_finite(cloud.points)
    cloud.attributes = standardize(cloud.attributes)
    return cloud
