"""Turning a source's shapes into a prepared dataset."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from tfpcd.datasets.channels import check_spread, join_channels, unit_normals
from tfpcd.datasets.entries import FEATURES, NORMALS, Entry
from tfpcd.datasets.splits import name_seed
from tfpcd.datasets.store import FILES, Record, write_store
from tfpcd.errors import UserError
from tfpcd.files import atomic
from tfpcd.geometry.cloud import Cloud, Mesh
from tfpcd.geometry.curvature import estimate_curvature
from tfpcd.geometry.frames import FRAMES, unit_frame
from tfpcd.geometry.marks import shape_mark
from tfpcd.geometry.normals import estimate_normals
from tfpcd.geometry.sampling import face_normals, sample_surface
from tfpcd.progress import notice, track

_MAX_POINTS = 10_000_000
_BATCH = 32
# Starting worker processes costs about as much as reading this many bytes, or fitting this many clouds.
_PARALLEL_BYTES = 30_000_000
_PARALLEL_FITS = 100


@dataclass(frozen=True)
class Options:
    """How shapes become clouds. `tfpcd.api.prepare` describes each field."""

    points_per_shape: int = 4096
    frame: str = "sphere"
    normals: str = "none"
    curvature: bool = False

    def __post_init__(self) -> None:
        if not 3 <= self.points_per_shape <= _MAX_POINTS:
            raise UserError(
                f"points_per_shape must be from 3 to {_MAX_POINTS:,}, not {self.points_per_shape}."
            )
        for option, choices in (("frame", FRAMES), ("normals", ("none", "mesh", "estimated"))):
            if getattr(self, option) not in choices:
                raise UserError(
                    f"{option} must be one of {', '.join(choices)}, not {getattr(self, option)!r}."
                )


def prepare_entries(entries: Sequence[Entry], folder: Path, options: Options) -> None:
    """Writes a prepared dataset at `folder`, leaving out bad shapes. An earlier one goes once it is whole."""
    skipped: list[str] = []

    def records() -> Iterator[Record]:
        for result in track(_results(entries, options), "Preparing", len(entries)):
            if isinstance(result, Record):
                yield result
            else:
                skipped.append(result)
        if len(skipped) == len(entries):
            raise UserError(f"None of the {len(entries)} shapes could be used. The first was {skipped[0]}")

    with atomic(folder) as draft:
        write_store(draft, records(), asdict(options), skipped)
        for name in FILES:
            (folder / name).unlink(missing_ok=True)


def tell_skipped(skipped: Sequence[str], limit: int = 20) -> None:
    """Names what a dataset left out."""
    for line in skipped[:limit]:
        notice(f"Left out {line}")
    if len(skipped) > limit:
        notice(f"Left out {len(skipped) - limit} more. The dataset's index lists them all.")


def _results(entries: Sequence[Entry], options: Options) -> Iterator[Record | str]:
    """Each entry's record or what is wrong with it, in order."""
    fits = len(entries) if options.curvature or options.normals == "estimated" else 0
    if sum(entry.parse_bytes for entry in entries) < _PARALLEL_BYTES and fits < _PARALLEL_FITS:
        return (_result(entry, options) for entry in entries)
    # joblib starts fresh interpreters that do not import `__main__`. So it is safe once TensorFlow has
    # started its threads, which forking is not, and in unguarded scripts, which spawning is not.
    import joblib

    size = min(_BATCH, 1 + len(entries) // (8 * joblib.cpu_count()))
    batches = (entries[start : start + size] for start in range(0, len(entries), size))
    workers = joblib.Parallel(-1, "loky", return_as="generator", batch_size=1, idle_worker_timeout=5)
    return chain.from_iterable(workers(joblib.delayed(_batch)(batch, options) for batch in batches))


def _batch(entries: Sequence[Entry], options: Options) -> list[Record | str]:
    return [_result(entry, options) for entry in entries]


def _result(entry: Entry, options: Options) -> Record | str:
    try:
        shape = entry.load()
        points, curvature = _sample(shape, options, np.random.default_rng(name_seed(entry.name)))
    except UserError as error:
        return str(error) if str(error).startswith(entry.name) else f"{entry.name}: {error}"
    return Record(entry.name, entry.label, entry.split, points, curvature, shape_mark(shape))


def _sample(
    shape: Mesh | Cloud, options: Options, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray | None]:
    """A shape's `(n, channels)` points in the unit frame, and their curvature if it is wanted."""
    if isinstance(shape, Mesh):
        points, faces = sample_surface(shape, options.points_per_shape, rng)
        wanted = options.normals == "mesh" or options.curvature
        normals, features = face_normals(shape, faces) if wanted else None, None
    else:
        if len(shape) > options.points_per_shape:
            shape = shape.take(rng.choice(len(shape), options.points_per_shape, replace=False))
        points, features = shape.points, shape.attributes.get(FEATURES)
        normals = _given_normals(shape) if options.normals == "mesh" else None
    check_spread(points)
    center, scale = unit_frame(points, options.frame)
    points = (points - center) / scale
    stored = estimate_normals(points) if options.normals == "estimated" else normals
    values = join_channels(points, None if options.normals == "none" else stored, features).astype(np.float32)
    if not options.curvature:
        return values, None
    return values, estimate_curvature(points, stored if normals is None else normals).astype(np.float32)


def _given_normals(cloud: Cloud) -> np.ndarray:
    try:
        if NORMALS not in cloud.attributes:
            raise UserError("it is a cloud without normals")
        return unit_normals(cloud)
    except UserError as error:
        raise UserError(f'{error}. Set normals to "estimated" to compute them') from None
