"""A user's shapes for the surface model to learn from: meshes, dense clouds, or scans paired with either."""

import functools
import hashlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tfpcd.config import DataConfig
from tfpcd.datasets import Roster, Split
from tfpcd.datasets.entries import Entry
from tfpcd.datasets.sources import list_paired
from tfpcd.datasets.splits import draw_split
from tfpcd.errors import UserError
from tfpcd.geometry.cloud import Cloud, Mesh, coordinates_of
from tfpcd.geometry.frames import unit_frame
from tfpcd.geometry.marks import shape_mark
from tfpcd.geometry.neighbours import distinct
from tfpcd.geometry.sampling import sample_surface
from tfpcd.progress import notice, track
from tfpcd.surface.options import NEIGHBOURS

# Gives the surface of a dense cloud.
Mesher = Callable[[Cloud], Mesh]

_FEWEST_TO_SPLIT = 5
# A cloud with fewer points tells the true surface no better than the scans that are simulated from it.
FEWEST_DENSE_POINTS = 4096
_SURFACES_KEPT = 512


class Subject(NamedTuple):
    """A true surface that is about 2 across, and a real `(N, 3)` scan of it if there is one."""

    mesh: Mesh
    scan: np.ndarray | None = None


class OwnShapes:
    """The usable shapes of `data.path`.

    Attributes:
        split: Of the shapes. Of very few, none is held out.
        roster: Their names and marks.
        skipped: Why each of the others was left out.
        fingerprint: Identifies them.
    """

    def __init__(self, config: DataConfig, known: Roster | None, mesher: Mesher) -> None:
        assert config.path
        self._entries = list[Entry]()
        self._mesher = mesher
        self._surface = functools.lru_cache(_SURFACES_KEPT)(self._load_surface)
        self.skipped = list[str]()
        marks = []
        digest = hashlib.sha256()
        entries = list_paired(config.path, config.target_path, config.columns)
        entries = [entry for entry in entries if not config.classes or entry.label in config.classes]
        for entry in track(entries, "Reading shapes", len(entries)):
            try:
                shape = entry.load()
                digest.update(_checked_sample(shape, FEWEST_DENSE_POINTS).tobytes())
                for scan in entry.inputs:
                    digest.update(_checked_sample(Cloud(coordinates_of(scan.load())), NEIGHBOURS).tobytes())
                marks.append(shape_mark(shape))
                self._entries.append(entry)
            except UserError as error:
                self.skipped.append(f"{entry.name}: {str(error).removeprefix(f'{entry.name}: ')}")
                notice(f"Left out {self.skipped[-1]}")
        if not self._entries:
            raise UserError(f"{config.path} holds no usable meshes, and no clouds that are dense enough.")

        self.fingerprint = digest.hexdigest()
        names = [entry.name for entry in self._entries]
        split = self._draw_split(config)
        self.split = known.correct(split, names, np.array(marks)) if known else split
        self.roster = Roster.of(self.split, names, np.array(marks))
        if not len(self.split.train):
            raise UserError(f"{config.path} has no training shapes. Set data.official_split to false.")

    def _draw_split(self, config: DataConfig) -> Split:
        entries = self._entries
        if len(entries) < _FEWEST_TO_SPLIT:
            notice(f"{config.path} has too few shapes to hold any out, so the run gets no test score.")
            return Split(np.arange(len(entries)), np.arange(0), np.arange(0))
        names = [entry.name for entry in entries]
        labels = np.unique([entry.label for entry in entries], return_inverse=True)[1]
        own_test = np.array([entry.split == "test" and config.official_split for entry in entries])
        return draw_split(
            names, labels, own_test, config.validation_fraction, config.test_fraction, config.split_seed
        )

    def _load_surface(self, row: int) -> Mesh:
        shape = self._entries[row].load()
        return shape if isinstance(shape, Mesh) else self._mesher(shape)

    def subject(self, row: int, rng: np.random.Generator) -> Subject:
        """The shape of that row, with one of its scans."""
        mesh = self._surface(row)
        scans = self._entries[row].inputs
        center, scale = unit_frame(sample_surface(mesh, 256, rng)[0])
        mesh = Mesh((mesh.vertices - center) / scale, mesh.faces)
        if not scans:
            return Subject(mesh)
        return Subject(mesh, (coordinates_of(scans[rng.integers(len(scans))].load()) - center) / scale)


def _checked_sample(shape: Mesh | Cloud, fewest: int) -> np.ndarray:
    """A few points that stand for the shape."""
    if isinstance(shape, Mesh):
        return sample_surface(shape, 16, np.random.default_rng(0))[0]
    if (count := len(distinct(shape.points)[0])) < fewest:
        raise UserError(f"it has no faces and {count:,} distinct points, where {fewest:,} are needed")
    return shape.points[:: count // 16]
