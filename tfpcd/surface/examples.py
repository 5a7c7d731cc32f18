"""Examples for the upsampler: simulated scans of generated surfaces, or of the user's meshes."""

import functools
import hashlib
import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import tensorflow as tf
from scipy.stats import ortho_group

from tfpcd.config import DataConfig
from tfpcd.datasets import Roster, Split
from tfpcd.datasets.entries import Entry
from tfpcd.datasets.sources import list_entries
from tfpcd.datasets.splits import draw_split
from tfpcd.errors import UserError
from tfpcd.generated.simulator import simulate_scan
from tfpcd.generated.solids import random_surface
from tfpcd.geometry.cloud import Mesh
from tfpcd.geometry.frames import unit_frame
from tfpcd.geometry.marks import shape_mark
from tfpcd.geometry.sampling import sample_surface
from tfpcd.progress import notice, track
from tfpcd.surface.lessons import SHAPES, make_lesson, turned
from tfpcd.task import Example

# A lesson takes 0.5 MB, and as long to simulate as to train on four times.
_LESSONS_KEPT = 10_000
_HELD_OUT = 64
_FEWEST_TO_SPLIT = 5


def _number_scans(training: int, validation_fraction: float, test_fraction: float) -> Split:
    """The test scans come first, then those that validate, then the `training` ones."""
    test, validation = (
        min(_HELD_OUT, math.ceil(part * training)) for part in (test_fraction, validation_fraction)
    )
    tests, validations, trains = np.split(np.arange(test + validation + training), [test, test + validation])
    return Split(trains, validations, tests)


class ScanExamples:
    """`generated_shapes` training scans, and a few that validate and test. Each draw turns one anew.

    With meshes, the three sets of scans are of three separate sets of meshes. Of very few, none is held out.
    """

    channels = 3
    spec: Mapping[str, tf.TensorSpec] = {
        name: tf.TensorSpec(shape, tf.int32 if name.endswith("neighbours") else tf.float32)
        for name, shape in SHAPES.items()
    }

    def __init__(self, config: DataConfig, known: Roster | None = None) -> None:
        self.config, self.skipped = config, list[str]()
        self.split = _number_scans(config.generated_shapes, config.validation_fraction, config.test_fraction)
        self.sources: list[Entry] = []
        self.fingerprint = "generated scans"
        if config.path:
            self._use_meshes(config.path, known)
        else:
            count = sum(map(len, vars(self.split).values()))
            names = [f"scan {index} of seed {config.split_seed}" for index in range(count)]
            self.split = known.correct(self.split, names) if known else self.split
            self._roster = Roster.of(self.split, names)
        self._lesson = functools.lru_cache(_LESSONS_KEPT)(self._simulate)

    def roster(self) -> Roster:
        return self._roster

    def _use_meshes(self, path: str, known: Roster | None) -> None:
        config, meshes, marks, digest = self.config, [], [], hashlib.sha256()
        entries = [e for e in list_entries(Path(path)) if not config.classes or e.label in config.classes]
        for entry in track(entries, "Reading meshes", len(entries)):
            try:
                mesh = entry.load()
                if not isinstance(mesh, Mesh):
                    raise UserError("it has no faces, and the upsampler learns from meshes")
                digest.update(sample_surface(mesh, 16, np.random.default_rng(0))[0].tobytes())
                meshes.append(entry)
                marks.append(shape_mark(mesh))
            except UserError as error:
                self.skipped.append(f"{entry.name}: {str(error).removeprefix(f'{entry.name}: ')}")
                notice(f"Left out {self.skipped[-1]}")
        if not meshes:
            raise UserError(f"{path} holds no usable meshes. The upsampler learns from meshes, not clouds.")
        self.fingerprint = digest.hexdigest()
        if len(meshes) < _FEWEST_TO_SPLIT:
            notice(f"{path} has too few meshes to hold any out, so the run gets no test score.")
            split = Split(np.arange(len(meshes)), np.arange(0), np.arange(0))
        else:
            labels = np.unique([entry.label for entry in meshes], return_inverse=True)[1]
            own_test = np.array([entry.split == "test" and config.official_split for entry in meshes])
            fractions = config.validation_fraction, config.test_fraction
            split = draw_split(
                [entry.name for entry in meshes], labels, own_test, *fractions, config.split_seed
            )
        names = [entry.name for entry in meshes]
        split = known.correct(split, names, np.array(marks)) if known else split
        self._roster = Roster.of(split, names, np.array(marks))
        self.split = _number_scans(
            config.generated_shapes,
            config.validation_fraction if len(split.validation) else 0,
            config.test_fraction if len(split.test) else 0,
        )
        if not len(split.train):
            raise UserError(f"{path} has no training meshes. Set data.official_split to false.")
        rng, scans = (
            np.random.default_rng(config.split_seed),
            (self.split.test, self.split.validation, self.split.train),
        )
        for part, rows in zip((split.test, split.validation, split.train), scans, strict=True):
            self.sources += [meshes[row] for row in np.resize(rng.permutation(part), len(rows))]

    def mesh(self, index: int) -> Mesh:
        """The surface of example `index`, about 2 across."""
        rng = np.random.default_rng([self.config.split_seed, index])
        if not self.sources:
            return random_surface(rng)
        mesh = self.sources[index].load()
        assert isinstance(mesh, Mesh)
        center, scale = unit_frame(sample_surface(mesh, 256, rng)[0])
        return Mesh((mesh.vertices - center) / scale, mesh.faces)

    def _simulate(self, index: int) -> Example:
        rng = np.random.default_rng([self.config.split_seed, index])
        return make_lesson(simulate_scan(rng, self.mesh(index) if self.sources else None), rng)

    def draw(self, index: int, rng: np.random.Generator, step: int | None) -> Example:
        return turned(self._lesson(int(index)), ortho_group.rvs(3, random_state=rng).astype(np.float32))
