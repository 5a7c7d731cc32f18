"""Finding input files, and choosing where their outputs go."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from tfpcd.errors import UserError
from tfpcd.files import PathLike, check_file, protect_inputs
from tfpcd.io.formats import MESH_WRITABLE, READABLE, WRITABLE, suffix_of
from tfpcd.io.listing import shape_files, tell_skipped
from tfpcd.io.trees import list_tree

_COPC = ".copc.laz"


def list_files(folder: PathLike) -> list[Path]:
    """The cloud and mesh files in and under a folder, sorted, without hidden files, READMEs and the like."""
    if not Path(folder).is_dir():
        raise UserError(f"{folder} is not a folder.")
    files = list_tree(Path(folder))
    shapes = shape_files(files)
    tell_skipped(folder, files, set(shapes))
    return sorted(Path(folder, file.name) for file in shapes)


def list_inputs(inputs: Iterable[PathLike]) -> list[Path]:
    """The files that `IN...` names: each file itself, and those in and under each folder."""
    files = [file for path in inputs for file, _ in _sources(Path(path))]
    if not files:
        raise UserError("No input was given.")
    return files


def check_writable(path: PathLike, overwrite: bool = False, mesh: bool = False) -> None:
    """Refuses a path that `write_cloud` or `write_mesh` would refuse. Call it before long work."""
    path = Path(path)
    writable = MESH_WRITABLE if mesh else WRITABLE
    if suffix_of(path) not in writable:
        raise UserError(f"Cannot write {path}: its extension is not one of {' '.join(sorted(writable))}.")
    if path.name.lower().endswith(_COPC):
        raise UserError(f"Cannot write {path}: the COPC index is not written. Name it .laz, without .copc.")
    check_file(path, overwrite)


def pair_outputs(
    inputs: PathLike | Iterable[PathLike],
    output: PathLike,
    overwrite: bool = False,
    mesh: bool = False,
    is_own: Callable[[Path], bool] | None = None,
) -> list[tuple[Path, Path]]:
    """Pairs each input file of `IN... --output OUT` with its output.

    One input file and an `output` with a suffix give that file. Otherwise `output` is a folder, where files
    keep their paths below the input folder, and their format if it is writable. The others become PLY.
    With `mesh`, the outputs are meshes. If `output` lies within an input folder, the files in it that
    `is_own` knows as outputs of an earlier run are not inputs.

    Raises:
        UserError: An input is missing, two inputs share an output, or an output is an input or not writable.
    """
    given = [Path(inputs)] if isinstance(inputs, str | os.PathLike) else [Path(path) for path in inputs]
    if not given:
        raise UserError("No input was given.")
    sources = [pair for path in given for pair in _sources(path)]
    place = Path(output).resolve()
    if is_own and any(path.resolve() in place.parents for path in given):
        sources = [
            (file, name) for file, name in sources if not (place in file.resolve().parents and is_own(file))
        ]
    is_folder = Path(output).is_dir() or os.fspath(output).endswith(("/", os.sep))
    output = Path(output)
    if len(given) == 1 and given[0].is_file() and output.suffix and not is_folder:
        pairs = [(given[0], output)]
    elif output.suffix.lower() in READABLE and not is_folder:
        raise UserError(f"{output} names a file, but a folder or several inputs need a folder as output.")
    else:
        pairs = [(source, output / _output_name(name, mesh)) for source, name in sources]

    claimed: dict[str, Path] = {}
    for source, target in pairs:
        key = str(target).casefold()  # Windows and macOS take names that differ in case for one file.
        if key in claimed:
            raise UserError(f"{claimed[key]} and {source} would both be written to {target}.")
        claimed[key] = source
    protect_inputs([source for source, _ in pairs], [target for _, target in pairs])
    for _, target in pairs:
        check_writable(target, overwrite, mesh)
    return pairs


def _output_name(name: Path, mesh: bool) -> Path:
    """The name itself if its format is writable. COPC becomes plain LAZ, and any other format PLY."""
    if name.name.lower().endswith(_COPC):
        name = name.with_name(name.name[: -len(_COPC)] + name.suffix)
    if suffix_of(name) in (MESH_WRITABLE if mesh else WRITABLE):
        return name
    return name.with_name(name.name[: -len(suffix_of(name))] + ".ply")


def _sources(path: Path) -> list[tuple[Path, Path]]:
    """The files of one input, each with its name relative to that input."""
    if path.is_dir():
        found = list_files(path)
        if not found:
            raise UserError(f"{path} holds no cloud or mesh files ({' '.join(sorted(READABLE))}).")
        return [(file, file.relative_to(path)) for file in found]
    if not path.exists():
        raise UserError(f"{path} does not exist.")
    if path.suffix.lower() not in READABLE:
        raise UserError(f"Cannot read {path}: its extension is not one of {' '.join(sorted(READABLE))}.")
    return [(path, Path(path.name))]
