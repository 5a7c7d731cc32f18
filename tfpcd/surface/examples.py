"""Examples for the upsampler: simulated scans of generated surfaces, or of the user's shapes."""

import functools
import math
from collections.abc import Mapping

import numpy as np
import tensorflow as tf
from scipy.stats import ortho_group

from tfpcd.config import DataConfig
from tfpcd.datasets import Roster, Split
from tfpcd.generated.samplers import measured_scan
from tfpcd.generated.simulator import simulate_scan
from tfpcd.generated.solids import random_surface
from tfpcd.surface.lessons import SHAPES, make_lesson, turned
from tfpcd.surface.own_shapes import Mesher, OwnShapes, Subject
from tfpcd.task import Example

# A lesson takes 0.5 MB, and as long to simulate as to train on four times.
_LESSONS_KEPT = 10_000
_HELD_OUT = 64
# With pairs, the other lessons are simulated, so that the model does not forget other sensors.
_SHARE_OF_REAL_SCANS = 0.7


def _number_scans(training: int, validation_fraction: float, test_fraction: float) -> Split:
    """The test scans come first, then those that validate, then the `training` ones."""
    test, validation = (
        min(_HELD_OUT, math.ceil(part * training)) for part in (test_fraction, validation_fraction)
    )
    tests, validations, trains = np.split(np.arange(test + validation + training), [test, test + validation])
    return Split(trains, validations, tests)


class ScanExamples:
    """`generated_shapes` training scans, and a few that validate and test. Each draw turns one anew.

    With the user's shapes, the three sets of scans are of three separate sets of shapes.
    """

    channels = 3
    spec: Mapping[str, tf.TensorSpec] = {
        name: tf.TensorSpec(shape, tf.int32 if name.endswith("neighbours") else tf.float32)
        for name, shape in SHAPES.items()
    }

    def __init__(self, config: DataConfig, known: Roster | None, mesher: Mesher) -> None:
        self.config = config
        self._shapes = OwnShapes(config, known, mesher) if config.path else None
        self._lesson = functools.lru_cache(_LESSONS_KEPT)(self._simulate)
        if self._shapes:
            self._number_scans_of(self._shapes)
            return
        self.skipped = list[str]()
        self.fingerprint = "generated scans"
        split = _number_scans(config.generated_shapes, config.validation_fraction, config.test_fraction)
        count = len(split.train) + len(split.validation) + len(split.test)
        names = [f"scan {index} of seed {config.split_seed}" for index in range(count)]
        self.split = known.correct(split, names) if known else split
        self._roster = Roster.of(self.split, names)

    def _number_scans_of(self, shapes: OwnShapes) -> None:
        """Gives each scan the row of a shape in its own part of the split."""
        config = self.config
        rng = np.random.default_rng(self.config.split_seed)
        self.skipped, self.fingerprint, self._roster = shapes.skipped, shapes.fingerprint, shapes.roster
        self.split = _number_scans(
            config.generated_shapes,
            config.validation_fraction if len(shapes.split.validation) else 0,
            config.test_fraction if len(shapes.split.test) else 0,
        )
        self._rows = np.concatenate(
            [
                np.resize(rng.permutation(getattr(shapes.split, part)), len(getattr(self.split, part)))
                for part in ("test", "validation", "train")
            ]
        ).astype(int)

    def roster(self) -> Roster:
        return self._roster

    def subject(self, index: int) -> Subject:
        """What example `index` is a scan of."""
        rng = np.random.default_rng([self.config.split_seed, index])
        return self._shapes.subject(self._rows[index], rng) if self._shapes else Subject(random_surface(rng))

    def _simulate(self, index: int) -> Example:
        rng = np.random.default_rng([self.config.split_seed, index])
        if not self._shapes:
            return make_lesson(simulate_scan(rng), rng)
        mesh, scan = self.subject(index)
        if scan is not None and rng.random() < _SHARE_OF_REAL_SCANS:
            return make_lesson(measured_scan(mesh, scan, rng), rng)
        return make_lesson(simulate_scan(rng, mesh), rng)

    def draw(self, index: int, rng: np.random.Generator, step: int | None) -> Example:
        return turned(self._lesson(int(index)), ortho_group.rvs(3, random_state=rng).astype(np.float32))
