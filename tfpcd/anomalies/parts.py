"""The good parts: those that a run trained on, those of a folder, or arrays."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from tfpcd.datasets import Dataset, load_dataset
from tfpcd.datasets.channels import check_spread
from tfpcd.datasets.configured import open_dataset, split_dataset
from tfpcd.datasets.entries import Entry
from tfpcd.datasets.sources import list_entries
from tfpcd.datasets.splits import name_seed
from tfpcd.datasets.store import is_prepared
from tfpcd.errors import UserError
from tfpcd.files import PathLike
from tfpcd.geometry.cloud import Cloud, Mesh, finite_points
from tfpcd.geometry.sampling import sample_surface
from tfpcd.progress import held_notices
from tfpcd.runs.folder import Run

FEWEST_PARTS = 6
DENSE_POINTS = 100_000


@dataclass(frozen=True)
class GoodParts:
    """Shapes that are read when they are asked for.

    Attributes:
        names: One for each part.
        sparse: Gives a part's `(N, 3)` points quickly. They may be only a few thousand of its points.
        dense: Gives all its points, or `DENSE_POINTS` of a mesh. The two may differ in place and scale.
    """

    names: Sequence[str]
    sparse: Callable[[int], np.ndarray]
    dense: Callable[[int], np.ndarray]

    def __post_init__(self) -> None:
        if len(self.names) < FEWEST_PARTS:
            raise UserError(
                f"Setting a limit needs at least {FEWEST_PARTS} good parts, not {len(self.names)}. "
                "To measure a scan against one design, use `tfpcd compare`."
            )

    def some(self, count: int) -> list[int]:
        """The numbers of at most `count` parts, in an order that is random but always the same."""
        return np.random.default_rng(0).permutation(len(self.names))[:count].tolist()

    @classmethod
    def of_arrays(cls, clouds: Sequence[np.ndarray]) -> "GoodParts":
        """From `(N, 3)` arrays, which may differ in size."""
        names = [f"part {number}" for number in range(len(clouds))]
        checked = [shape_points(cloud, name) for cloud, name in zip(clouds, names, strict=True)]
        return cls(names, checked.__getitem__, checked.__getitem__)

    @classmethod
    def of_path(cls, path: PathLike, columns: str | None = None) -> "GoodParts":
        """Every shape of a folder, a zip or a prepared dataset. `columns` is that of `read_cloud`."""
        dataset = Dataset(path) if is_prepared(path) else load_dataset(path, columns=columns)
        return cls._of_dataset(dataset, np.arange(len(dataset)), path, columns)

    @classmethod
    def of_run(cls, run: Run) -> "GoodParts":
        """The run's training and validation shapes. Its test shapes are left for testing."""
        data = run.config.data
        if run.config.model.kind != "autoencoder" or data.target_path or not run.fingerprint:
            raise UserError(
                f"{run.path} is not an auto-encoder that tfpcd trained on whole shapes. "
                "Give --good a folder of good parts, in place of --model."
            )
        if data.path and not Path(data.path).expanduser().exists():
            raise UserError(
                f"The good parts that {run.path} trained on are no longer at {data.path}. "
                "Give --good their folder, in place of --model."
            )
        dataset = open_dataset(data)
        split = split_dataset(dataset, data)
        return cls._of_dataset(dataset, np.union1d(split.train, split.validation), data.path, data.columns)

    @classmethod
    def _of_dataset(
        cls, dataset: Dataset, rows: np.ndarray, source: PathLike | None, columns: str | None
    ) -> "GoodParts":
        names = [dataset.names[row] for row in rows]

        def sparse(number: int) -> np.ndarray:
            return dataset.cloud(rows[number])[:, :3].astype(np.float64)

        if source is None or is_prepared(folder := Path(source).expanduser()):
            return cls(names, sparse, sparse)

        @cache
        def entries() -> dict[str, Entry]:
            with held_notices():  # Loading the dataset has told them.
                return {entry.name: entry for entry in list_entries(folder, columns)}

        def dense(number: int) -> np.ndarray:
            name = names[number]
            return as_cloud(entries()[name].load(), DENSE_POINTS, name_seed(name)).points.astype(np.float64)

        return cls(names, sparse, dense)


def as_cloud(shape: Cloud | Mesh, mesh_points: int, seed: int = 0) -> Cloud:
    """A cloud as it is, or a mesh sampled by area."""
    if isinstance(shape, Cloud):
        return shape
    return Cloud(sample_surface(shape, mesh_points, np.random.default_rng(seed))[0])


def shape_points(values: np.ndarray, name: str = "points") -> np.ndarray:
    """`(N, 3)` finite float64 points that are not all the same."""
    points = finite_points(values, name)
    check_spread(points)
    return points
