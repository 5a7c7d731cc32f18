"""Reading a file as the input of an auto-encoder."""

import numpy as np

from tfpcd.config import DataConfig
from tfpcd.datasets.entries import NORMALS
from tfpcd.errors import UserError
from tfpcd.files import PathLike
from tfpcd.geometry.cloud import Cloud, Mesh
from tfpcd.geometry.normals import estimate_normals
from tfpcd.geometry.sampling import face_normals, sample_surface
from tfpcd.io import read_shape
from tfpcd.runs.folder import Run


def up_axis(data: DataConfig) -> str:
    """The axis that points up in the data. Generated shapes stand along y."""
    return data.up if data.path else "y"


def input_size(data: DataConfig) -> int:
    """The points in an input when it is scored."""
    return data.input_points or data.num_points


def read_input(path: PathLike, run: Run) -> tuple[np.ndarray, Cloud]:
    """A file's `(N, channels)` points as the run takes them, and the same points as a cloud.

    A mesh is sampled by area. The channels after the coordinates are the normals if the run was trained with
    them, and otherwise the file's other columns.
    """
    shape = read_shape(path)
    try:
        if isinstance(shape, Mesh):
            points, faces = sample_surface(shape, input_size(run.config.data), np.random.default_rng(0))
            shape = Cloud(points, {NORMALS: face_normals(shape, faces)})
        return _channels(shape, run), shape
    except UserError as error:
        raise UserError(f"Cannot encode {path}: {error}.") from None


def _channels(cloud: Cloud, run: Run) -> np.ndarray:
    points, normals = cloud.points, run.config.data.normals
    if (points == points[:1]).all():
        raise UserError("it has fewer than 2 distinct points")
    if run.channels == 3:
        return points
    if normals == "none":
        extra = list(cloud.attributes.values())
    elif normals == "estimated":
        extra = [estimate_normals(points)]
    elif NORMALS in cloud.attributes:
        given = cloud.attributes[NORMALS].astype(np.float64)
        extra = [given / np.linalg.norm(given, axis=1, keepdims=True).clip(1e-30)]
    else:
        raise UserError("the run takes normals, and the file has none")
    points = np.column_stack([points, *extra])
    if points.shape[1] != run.channels or points.dtype.kind != "f":
        raise UserError(f"the run takes {run.channels} numbers a point, and it has {points.shape[1]} columns")
    if not np.isfinite(points).all():
        raise UserError("it has normals or other columns that are not finite")
    return points
