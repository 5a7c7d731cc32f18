"""What a file's place in a source says about its class, its split and its side of a pair."""

import json
import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from tfpcd.datasets.entries import Role
from tfpcd.errors import UserError
from tfpcd.io.listing import shape_files
from tfpcd.io.trees import File

NO_CLASS = "shapes"
_SPLITS = dict.fromkeys(("train", "training", "val", "valid", "validation"), "train")
_SPLITS |= dict.fromkeys(("test", "testing", "test_novel"), "test")
_ROLES: dict[str, Role] = {"partial": "input", "complete": "target", "gt": "target"}
_MVP_ROLE = re.compile(r"^(mvp_\w+)_(input|gt_\d+pts)$")
_SPLIT_LIST = re.compile(r"(.*_)?(train|val|test)\.txt", re.IGNORECASE)


class Layout:
    """Sorts a source's files into shapes and the lists that describe them.

    Attributes:
        shapes: The files that hold shapes.
        lists: The files that give their classes or splits.
        class_names: The lines of `shape_names.txt`, if there is one.
        normal_columns: Whether columns 4 to 6 of its text files are known to be normals.
        paired: Whether it has folders of both inputs and targets, as PCN's `partial` and `complete`.
    """

    def __init__(self, files: Sequence[File], suffixes: Sequence[str]) -> None:
        named = {file.base: file for file in files}
        shapes = shape_files(files, suffixes)
        # A text file is a split list if it is named like one and its lines name shapes.
        known = {key for file in shapes for key in _spellings(file.name)}
        lists = {file: _lines(file) for file in files if _SPLIT_LIST.fullmatch(file.base)}
        lists = {file: lines for file, lines in lists.items() if not known.isdisjoint(lines)}
        self.shapes = [file for file in shapes if file not in lists]
        self.class_names = _lines(named["shape_names.txt"]) if "shape_names.txt" in named else []
        self.normal_columns = bool(
            named.keys() & {"modelnet40_shape_names.txt", "modelnet10_shape_names.txt"}
        )
        self.lists = [
            *lists,
            *(named[name] for name in ("shape_names.txt", "taxonomy.json") if name in named),
        ]
        self._listed = {line: split_in_name(file.name) for file, lines in lists.items() for line in lines}
        self._synsets = _synsets(named["taxonomy.json"]) if "taxonomy.json" in named else {}

        self.paired = {"input", "target"} <= {_role(file) for file in self.shapes}

        # A folder with other shapes in or under it is not the folder of a single ShapeNet model.
        others = (
            PurePosixPath(file.name)
            for file in self.shapes
            if not file.base.startswith(("model.", "model_normalized."))
        )
        self._shared = {folder.parts for path in others for folder in path.parents}

        # Folders that wrap the whole dataset, as a zip's top folder does, are neither class nor split.
        folders = {self._folders(file) for file in self.shapes if self.role(file) != "input"}
        self._wrappers = 0
        while len({parts[: self._wrappers + 1] for parts in folders}) == 1 and any(
            _class_folders(parts[self._wrappers + 1 :]) for parts in folders
        ):
            self._wrappers += 1

    def place(self, file: File) -> tuple[str, str, str | None]:
        """A shape file's name, class and split."""
        name = file.name if self.paired else "/".join(PurePosixPath(file.name).parts[self._wrappers :])
        folders = self._folders(file)[self._wrappers :]
        label = next(iter(_class_folders(folders)), NO_CLASS)
        splits = [_SPLITS.get(folder.lower()) for folder in folders]
        splits += [self._listed.get(key) for key in _spellings(file.name)]
        return name, self._synsets.get(label, label), next(filter(None, splits), None)

    def role(self, file: File) -> Role:
        """A shape file's side of a pair."""
        return _role(file) if self.paired else None

    def _folders(self, file: File) -> tuple[str, ...]:
        """The folders above a file, less those of ShapeNetCore that hold only that shape."""
        folders = pairing_key(file)[:-1] if self.paired else PurePosixPath(file.name).parts[:-1]
        if file.base.startswith("model_normalized.") and folders[-1:] == ("models",):
            return folders[:-2]
        return folders[:-1] if file.base.startswith("model.") and folders not in self._shared else folders


def pairing_key(file: File) -> tuple[str, ...]:
    """The file's folders and its stem, without the words that only tell an input from its target."""
    path = PurePosixPath(file.name)
    folders = [folder for folder in path.parts[:-1] if folder.lower() not in _ROLES]
    return (*folders, _MVP_ROLE.sub(r"\1", path.stem))


def _role(file: File) -> Role:
    folders = (folder.lower() for folder in PurePosixPath(file.name).parts[:-1])
    return next((_ROLES[folder] for folder in folders if folder in _ROLES), None)


def split_in_name(name: str) -> str | None:
    """The split that a word of the file's name gives, as in `ply_data_test0.h5`."""
    words = re.findall("[a-z]+", PurePosixPath(name).stem.lower())
    return next((_SPLITS[word] for word in reversed(words) if word in _SPLITS), None)


def _spellings(name: str) -> list[str]:
    """The ways that a list may name a file: any tail of its path, with or without the suffix."""
    parts = name.split("/")
    tails = ["/".join(parts[start:]) for start in range(len(parts))]
    return [spelling for tail in tails for spelling in (tail, tail.rpartition(".")[0])]


def _class_folders(folders: Sequence[str]) -> list[str]:
    return [folder for folder in folders if folder.lower() not in _SPLITS]


def _text(file: File) -> str:
    try:
        with file.on_disk() as path:
            return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise UserError(f"{file.name} is not UTF-8 text. Save it again as UTF-8.") from error
    except OSError as error:
        raise UserError(f"{file.name} cannot be read: {error.strerror}.") from error


def _lines(file: File) -> list[str]:
    return [line.strip() for line in _text(file).splitlines() if line.strip()]


def _synsets(file: File) -> dict[str, str]:
    """The first name of each of ShapeNet's numbered classes."""
    text = _text(file)
    try:
        return {item["synsetId"]: item["name"].split(",")[0] for item in json.loads(text)}
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise UserError(
            f"{file.name} is not ShapeNet's list of classes with `synsetId` and `name`."
        ) from error
