"""What the surface model's commands do to one file, in a form that can be sent to a cluster's worker."""

import functools
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tfpcd import __version__, io, scans
from tfpcd.config import PRETRAINED
from tfpcd.each_file import Row
from tfpcd.errors import UserError
from tfpcd.files import PathLike
from tfpcd.geometry.cloud import Cloud, Mesh
from tfpcd.runs.folder import open_run
from tfpcd.surveys.records import digest_of_files

if TYPE_CHECKING:
    from tfpcd.surface.trained import TrainedUpsampler

# Enough of a digest to tell models apart, and short enough for a message.
_DIGITS = 16


class StoredModel(NamedTuple):
    """A run's `folder`, or None for the shipped model, and the `digest` of its settings and weights."""

    folder: Path | None
    digest: str


def find_model(model: PathLike | None) -> StoredModel:
    """The run that `--model` names. It is not loaded yet."""
    run = open_run(PRETRAINED if model is None else model)
    folder = None if model in (None, PRETRAINED) else run.path.absolute()
    return StoredModel(folder, digest_of_files(filter(Path.exists, run.files))[:_DIGITS])


@functools.lru_cache(maxsize=1)
def load_model(model: StoredModel) -> "TrainedUpsampler":
    """A process loads a model once, however many files it is given."""
    loaded = scans.surface_model(model.folder)
    if find_model(model.folder) != model:
        raise UserError(f"The model in {loaded.run.path} is not the one with which the command began.")
    return loaded


@dataclass(frozen=True)
class ScanJob:
    """A `tfpcd.surveys.Job`. Its functions must be ones that can be pickled.

    Attributes:
        verb: What is done, as in "Cannot upsample scan.laz."
        work: A function of `tfpcd.scans`, with its options by name.
        describe: Gives the result's row from the scan and what was made.
        check_count: Refuses a file by its number of points.
        columns: The names of the columns of text files.
        model: The surface model.
        overwrite: Replace an output that exists.
    """

    verb: str
    work: functools.partial[Cloud | Mesh]
    describe: Callable[[Cloud, Any], Row]
    check_count: Callable[[int], object]
    columns: str | None
    model: StoredModel
    overwrite: bool

    @property
    def settings(self) -> dict[str, Any]:
        settings = {
            "the function": self.work.func.__name__,
            **self.work.keywords,
            "columns": self.columns,
            "the model": self.model.digest,
            "tfpcd": __version__,
        }
        # As they will read back from a record: tuples and arrays as lists.
        return json.loads(json.dumps(settings, default=lambda value: np.asarray(value).tolist()))

    def read(self, source: Path) -> Cloud:
        if promised := io.promised_points(source):  # So a file past the limits is refused unread.
            self.check_count(promised)
        return io.read_cloud(source, self.columns)

    def write(self, scan: Cloud, margin: Cloud | None, target: Path) -> Row:
        self.check_count(len(scan))  # Before the model, which takes seconds to load.
        io.check_mesh_precision(target, scan)
        made = self.work(scan, margin=margin, model=load_model(self.model))
        if isinstance(made, Mesh):
            io.write_mesh(target, made, overwrite=self.overwrite)
        else:
            io.write_cloud(target, made, overwrite=self.overwrite)
        return self.describe(scan, made)
