"""Reading a file of any format into a cloud or a mesh."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tfpcd import progress
from tfpcd.errors import UserError
from tfpcd.files import PathLike
from tfpcd.geometry.cloud import Cloud, Mesh
from tfpcd.io.attributes import has_color, standardize
from tfpcd.io.formats import LAS, READABLE, TABLES, Contents, reader_for, suffix_of
from tfpcd.io.names import parse_names
from tfpcd.io.records import chunks


def read_cloud(path: PathLike, columns: str | Sequence[str] | None = None) -> Cloud:
    """Reads a file's points and attributes. A mesh file gives its vertices.

    Points that are not finite are dropped, and counted in `metadata["dropped"]`.

    Args:
        path: The file. Its extension says the format.
        columns: The names of the first columns of a text file or a plain NPY array, such as `id,x,y,z`. They
            replace those of a header. Other formats name their own fields, and take no notice of this.

    Raises:
        UserError: The file is missing, of an unknown format, empty, cut off, malformed or ambiguous.
    """
    return _cloud(Path(path), _read(Path(path), columns))


def promised_points(path: PathLike) -> int:
    """The count in a LAS or LAZ header, since those files can be slow to read. Otherwise 0."""
    if suffix_of(Path(path)) not in LAS:
        return 0
    from tfpcd.io.las_checks import point_count

    with contextlib.suppress(OSError):  # Reading the file names the cause.
        return point_count(Path(path))
    return 0


def read_shape(path: PathLike, columns: str | Sequence[str] | None = None) -> Mesh | Cloud:
    """Reads a mesh if the file has faces, and otherwise what `read_cloud` reads.

    Scenes are flattened with their transforms, and polygons become triangles.
    """
    path = Path(path)
    contents = _read(path, columns)
    if contents.faces is None or not len(contents.faces):
        return _cloud(path, contents)
    vertices = contents.points
    faces = contents.faces.astype(np.int64, copy=False)
    attributes = standardize(contents.columns)
    if (finite := _finite_rows(path, vertices)) is not None:
        attributes = {name: values[finite] for name, values in attributes.items()}
        vertices = vertices[finite]
        faces = (np.cumsum(finite) - 1)[faces[finite[faces].all(axis=1)]]
        if not len(faces):
            raise UserError(f"Cannot read {path}: every face has a corner that is not finite.")
    colors = attributes["color"] if has_color(attributes) else None
    return Mesh(vertices, faces, colors, contents.metadata)


def _read(path: Path, columns: str | Sequence[str] | None) -> Contents:
    try:
        if path.is_dir():
            raise ValueError("it is a folder, not a file")
        size = path.stat().st_size
        if suffix_of(path) not in READABLE:
            raise ValueError(f"its extension is not one of {' '.join(sorted(READABLE))}")
        if not size:
            raise ValueError("the file is empty")
        with np.errstate(all="ignore"):
            if columns is not None and suffix_of(path) in TABLES:
                contents = reader_for(path).read(path, parse_names(columns))
            else:
                contents = reader_for(path).read(path)
        if not len(contents.points):
            raise ValueError("it holds no points")
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror or error}.") from error
    except MemoryError as error:
        raise UserError(
            f"Cannot read {path}: it, or what its header promises, does not fit in memory."
        ) from error
    except ValueError as error:
        raise UserError(f"Cannot read {path}: {str(error).rstrip('.')}.") from error
    if contents.surplus:
        progress.notice(f"{path}: left out {contents.surplus:,} row(s) beyond the count in its header.")
    return contents


def _finite_rows(path: Path, points: np.ndarray) -> np.ndarray | None:
    """The mask of the points to keep, or None to keep them all."""
    if all(np.isfinite(points[rows]).all() for rows in chunks(len(points))):
        return None
    finite = np.isfinite(points)
    rows = finite[:, 0] & finite[:, 1] & finite[:, 2]
    if not rows.any():
        raise UserError(f"Cannot read {path}: none of its {len(rows):,} points has finite coordinates.")
    progress.notice(f"{path}: dropped {np.count_nonzero(~rows):,} of {len(rows):,} points as not finite.")
    return rows


def _cloud(path: Path, contents: Contents) -> Cloud:
    cloud = Cloud(contents.points, contents.columns, contents.metadata)
    if (finite := _finite_rows(path, cloud.points)) is not None:
        cloud = cloud.take(finite)
    cloud.attributes = standardize(cloud.attributes)
    cloud.metadata |= {"format": suffix_of(path), "dropped": len(contents.points) - len(cloud)}
    return cloud
