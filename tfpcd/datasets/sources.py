"""Listing the shapes of raw data."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from tfpcd import io
from tfpcd.datasets.entries import NORMALS, Entry
from tfpcd.datasets.layouts import Layout, pairing_key, split_in_name
from tfpcd.datasets.pairs import pair_entries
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
    is_one_file = Path(source).is_file() and len(layout.shapes) == 1
    return [entry for file in layout.shapes for entry in _entries(file, layout, columns, is_one_file)]


def list_paired(source: PathLike, targets: PathLike | None = None, columns: str | None = None) -> list[Entry]:
    """`list_entries`, but if the source holds pairs or `targets` are given, each target with its inputs."""
    return pair_entries(list_entries(source, columns), list_entries(targets, columns) if targets else None)


def generated_entries(count: int) -> list[Entry]:
    """`count` generated meshes, the classes in turn. A longer list starts with a shorter one's shapes."""
    if count < 1:
        raise UserError(f"generated_shapes must be at least 1, not {count}.")
    kinds = [objects.CLASSES[number % len(objects.CLASSES)] for number in range(count)]
    return [Entry(f"{kind}/{i:05d}", kind, None, partial(_generate, kind, i)) for i, kind in enumerate(kinds)]


def source_stamp(source: Path | None) -> list[tuple[str, tuple[int, ...]]]:
    """A value that changes when a file of the source does. That of the generated shapes is their code."""
    return [(file.name, file.stamp) for file in list_tree(source or Path(objects.__file__))]


def _entries(file: File, layout: Layout, columns: str | None, is_whole_source: bool) -> list[Entry]:
    name, label, split = layout.place(file)
    load = partial(_read, file, name, columns, layout.normal_columns)
    entry = Entry(name, label, split, load, file.size, pairing_key(file), layout.role(file))
    if not is_stack(file):
        return [entry]
    # Two stacks that are given as inputs and targets match row by row, whatever they are called.
    entry = replace(entry, split=split or split_in_name(name), key=("",) if is_whole_source else entry.key)
    try:
        return stack_entries(file, entry, layout.class_names)
    except UserError as error:
        return [replace(entry, key=()).failing(str(error))]


def _generate(kind: str, seed: int) -> Mesh:
    return objects.generate_shape(kind, np.random.default_rng(seed))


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
