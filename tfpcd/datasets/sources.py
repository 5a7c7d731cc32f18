"""Listing the shapes of raw data."""

from functools import partial
from pathlib import Path
from typing import NoReturn

import numpy as np

from tfpcd import io
from tfpcd.datasets.entries import NORMALS, Entry
from tfpcd.datasets.layouts import Layout, split_in_name
from tfpcd.datasets.stacks import HDF5, is_stack, stack_entries
from tfpcd.errors import UserError
from tfpcd.files import PathLike
from tfpcd.generated import objects
from tfpcd.geometry.cloud import Cloud, Mesh
from tfpcd.io.listing import tell_skipped
from tfpcd.io.trees import File, list_tree

_NORMAL_COLUMNS = ["column_4", "column_5", "column_6"]


def list_entries(source: PathLike, columns: str | None = None) -> list[Entry]:
    """The shapes of a folder, a zip or one file, in a fixed order.

    A bad file is listed too, and raises `UserError` when it is loaded. `columns` is that of `read_cloud`.
    """
    suffixes = sorted({*io.READABLE, *HDF5})
    files = list_tree(Path(source))
    layout = Layout(files, suffixes)
    tell_skipped(source, files, {*layout.shapes, *layout.lists})
    if not layout.shapes:
        raise UserError(f"{source} holds no shapes. Give a folder or a zip of {' '.join(suffixes)} files.")
    return [entry for file in layout.shapes for entry in _entries(file, layout, columns)]


def generated_entries(count: int) -> list[Entry]:
    """`count` generated meshes, the classes in turn. A longer list starts with a shorter one's shapes."""
    if count < 1:
        raise UserError(f"generated_shapes must be at least 1, not {count}.")
    kinds = [objects.CLASSES[number % len(objects.CLASSES)] for number in range(count)]
    return [Entry(f"{kind}/{i:05d}", kind, None, partial(_generate, kind, i)) for i, kind in enumerate(kinds)]


def source_stamp(source: Path | None) -> list[tuple[str, tuple[int, ...]]]:
    """A value that changes when a file of the source does. That of the generated shapes is their code."""
    return [(file.name, file.stamp) for file in list_tree(source or Path(objects.__file__))]


def _entries(file: File, layout: Layout, columns: str | None) -> list[Entry]:
    name, label, split = layout.place(file)
    if not is_stack(file):
        return [
            Entry(name, label, split, partial(_read, file, name, columns, layout.normal_columns), file.size)
        ]
    try:
        return stack_entries(file, name, label, split or split_in_name(name), layout.class_names)
    except UserError as error:
        return [Entry(name, label, split, partial(_fail, f"{name}: {error}"))]


def _generate(kind: str, seed: int) -> Mesh:
    return objects.generate_shape(kind, np.random.default_rng(seed))


def _fail(message: str) -> NoReturn:
    raise UserError(message)


def _read(file: File, name: str, columns: str | None, normal_columns: bool) -> Mesh | Cloud:
    with file.on_disk() as path:
        try:
            shape = io.read_shape(path, columns)
        except UserError as error:
            raise UserError(f"{name}: {str(error).removeprefix(f'Cannot read {path}: ')}") from error
    # The reader leaves normals unnamed when they all lie along the axes, since they could be colours.
    if normal_columns and isinstance(shape, Cloud) and list(shape.attributes) == _NORMAL_COLUMNS:
        return Cloud(shape.points, {NORMALS: np.stack(list(shape.attributes.values()), 1)})
    return shape
