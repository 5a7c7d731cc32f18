"""Reading a file as the input of an auto-encoder."""

import numpy as np

from tfpcd.autoencoder.features import Features, feature_columns, feature_facts
from tfpcd.datasets.channels import check_spread, join_channels, unit_normals
from tfpcd.datasets.configured import open_dataset
from tfpcd.datasets.entries import NORMALS
from tfpcd.errors import UserError
from tfpcd.files import PathLike
from tfpcd.geometry.cloud import Cloud, Mesh
from tfpcd.geometry.normals import estimate_normals
from tfpcd.geometry.sampling import face_normals, sample_surface
from tfpcd.io import read_shape
from tfpcd.runs.folder import Run


def read_input(path: PathLike, run: Run, columns: str | None = None) -> tuple[np.ndarray, Cloud]:
    """A file's `(N, channels)` points as the run takes them, and the same points as a cloud.

    A mesh is sampled by area. After the coordinates come the normals and features that the run trained on.
    """
    shape = read_shape(path, columns)
    try:
        if isinstance(shape, Mesh):
            points, faces = sample_surface(shape, run.config.data.input_size, np.random.default_rng(0))
            shape = Cloud(points, {NORMALS: face_normals(shape, faces)})
        return _channels(shape, run), shape
    except UserError as error:
        raise UserError(f"Cannot encode {path}: {error}.") from None


def _channels(cloud: Cloud, run: Run) -> np.ndarray:
    check_spread(cloud.points)
    source = run.config.data.normals
    given = estimate_normals(cloud.points) if source == "estimated" else None
    if source == "mesh":
        if NORMALS not in cloud.attributes:
            raise UserError("the run takes normals, and the file has none")
        given = unit_normals(cloud)
    has_features = run.channels > (3 if source == "none" else 6)
    features = feature_columns(cloud, _features_of(run)) if has_features else None
    return join_channels(cloud.points, given, features)


def _features_of(run: Run) -> Features:
    """The features that the run recorded. One of format 2 did not, so they are measured on its data, once."""
    if "features" not in run.facts:
        try:
            dataset = open_dataset(run.config.data)
        except UserError:
            dataset = None
        if dataset is None or dataset.fingerprint != run.fingerprint:
            raise UserError(
                f"{run.path} does not record what its channels are, and its data is no longer at "
                f"{run.config.data.path}. Set data.path in its config.yaml to where the data is"
            )
        run.facts.update(feature_facts(dataset))
    return Features(**run.facts["features"])
