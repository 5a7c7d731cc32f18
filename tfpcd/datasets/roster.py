"""Which shapes a run trained, validated and tested on, so that they can be told apart in any later data."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from pathlib import Path, PurePosixPath

import numpy as np

from tfpcd.datasets.splits import Split
from tfpcd.errors import UserError
from tfpcd.files import atomic
from tfpcd.progress import notice

TRAIN, VALIDATION, TEST = range(3)
# How far a shape's mark may move when its file changes format.
_CONVERTED = 1e-3
# How far it may move when the shape is sampled anew.
_RESAMPLED = 0.05


@dataclass(frozen=True, eq=False)
class Roster:
    """The shapes of a split.

    Attributes:
        names: `(S,)` texts.
        marks: `(S, 9)`, from `shape_mark`. For shapes that their names alone identify, `(S, 0)`.
        sides: `(S,)`, each `TRAIN`, `VALIDATION` or `TEST`.
    """

    names: np.ndarray
    marks: np.ndarray
    sides: np.ndarray

    @classmethod
    def of(cls, split: Split, names: Sequence[str], marks: np.ndarray | None = None) -> "Roster":
        """The roster of a split of shapes with these names and marks."""
        rows, sides = _rows_and_sides(split)
        marks = np.zeros((len(names), 0)) if marks is None else marks
        return cls(np.array(names)[rows], marks[rows].astype(np.float32), sides)

    def save(self, path: Path) -> None:
        with atomic(path) as draft:
            np.savez_compressed(draft, names=self.names, marks=self.marks, sides=self.sides)

    @classmethod
    def load(cls, path: Path) -> "Roster":
        try:
            with np.load(path, allow_pickle=False) as file:
                return cls(file["names"], file["marks"], file["sides"])
        except Exception as error:  # Damaged zips and arrays raise errors of a dozen kinds.
            raise UserError(f"{path} is damaged: {error}") from None

    def trained(self) -> "Roster":
        """The training shapes alone."""
        rows = self.sides == TRAIN
        return Roster(self.names[rows], self.marks[rows], self.sides[rows])

    def after(self, earlier: "Roster | None") -> "Roster":
        """This roster, with the shapes of an `earlier` one of the same kind."""
        if earlier is None or earlier.marks.shape[1] != self.marks.shape[1]:
            return self
        return Roster(*(np.concatenate(pair) for pair in zip(astuple(self), astuple(earlier), strict=True)))

    def correct(self, split: Split, names: Sequence[str], marks: np.ndarray | None = None) -> Split:
        """`split`, with each shape that the roster knows moved to the side that it had there."""
        rows, drawn = _rows_and_sides(split)
        known = self._sides_of(Roster.of(split, names, marks))
        sides = np.array([new if old is None else old for old, new in zip(known, drawn, strict=True)])
        if moved := np.count_nonzero(sides != drawn):
            notice(f"{moved:,} shapes keep the side of the split that they had in training.")
        return Split(*(np.sort(rows[sides == side]) for side in (TRAIN, VALIDATION, TEST)))

    def _sides_of(self, other: "Roster") -> list[int | None]:
        """For each shape of `other`, its side here, or None if it is new."""
        from scipy.spatial import KDTree

        if self.marks.shape[1] == 0 or other.marks.shape[1] == 0:
            by_name = dict(zip(self.names, self.sides, strict=True))
            return [by_name.get(name) for name in other.names]
        rows_by_stem: dict[str, list[int]] = {}
        for row, name in enumerate(self.names):
            rows_by_stem.setdefault(_stem(name), []).append(row)
        tree, sides = KDTree(self.marks), []
        for name, mark in zip(other.names, other.marks, strict=True):
            alike = tree.query_ball_point(mark, _CONVERTED, p=np.inf)
            namesakes = np.array(rows_by_stem.get(_stem(name), []), int)
            apart = np.abs(self.marks[namesakes] - mark).max(1)
            # The best evidence first. Of several candidates, one that was trained on decides.
            for rows in (namesakes[apart <= _CONVERTED], alike, namesakes[apart <= _RESAMPLED]):
                if len(rows):
                    sides.append(self.sides[rows].min())
                    break
            else:
                sides.append(None)
        return sides


def _rows_and_sides(split: Split) -> tuple[np.ndarray, np.ndarray]:
    parts = [split.train, split.validation, split.test]
    return np.concatenate(parts), np.repeat([TRAIN, VALIDATION, TEST], list(map(len, parts)))


def _stem(name: str) -> str:
    """A name without its file's suffix. The row of a file that holds many shapes stays."""
    file, bracket, row = name.partition("[")
    return file.removesuffix(PurePosixPath(file).suffix) + bracket + row
