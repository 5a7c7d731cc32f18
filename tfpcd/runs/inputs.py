"""Reading a file as the input of an auto-encoder."""

from typing import Any

import numpy as np

from tfpcd.datasets.entries import NORMALS
from tfpcd.errors import UserError
from tfpcd.files import PathLike
from tfpcd.geometry.cloud import Mesh
from tfpcd.geometry.normals import estimate_normals
from tfpcd.geometry.sampling import face_normals, sample_surface
from tfpcd.io import read_shape
from tfpcd.runs.folder import Run


def read_input(path: PathLike, run: Run) -> tuple[np.ndarray, dict[str, Any]]:
    """A file's `(N, channels)` points as the run takes them, and its metadata.

    A mesh is sampled by area. The channels after the coordinates are the normals if the run was trained with
    them, and otherwise the file's other columns.
    """
    data, shape = run.config.data, read_shape(path)
    try:
        if isinstance(shape, Mesh):
            points, faces = sample_surface(
                shape, data.input_points or data.num_points, np.random.default_rng(0)
            )
            attributes, metadata = {NORMALS: face_normals(shape, faces)}, {}
        else:
            points, attributes, metadata = shape.points, dict(shape.attributes), shape.metadata
        if (points == points[:1]).all():
            raise UserError("it has fewer than 2 distinct points")
        if run.channels == 3:
            return points, metadata
        if data.normals == "estimated":
            attributes[NORMALS] = estimate_normals(points)
        extra = (
            list(attributes.values()) if data.normals == "none" else [attributes.get(NORMALS, points[:, :0])]
        )
        points = np.column_stack([points, *extra])
        if points.shape[1] != run.channels or points.dtype == object:
            wanted = "numbers" if data.normals == "none" else "coordinates and normals"
            raise UserError(f"the run takes {run.channels} {wanted} a point, and it has {points.shape[1]}")
    except UserError as error:
        raise UserError(f"Cannot encode {path}: {error}.") from None
    return points, metadata
