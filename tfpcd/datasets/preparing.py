"""Turning a source's shapes into a prepared dataset."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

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
# An input that reaches this many of its target's sizes from that one's centre is in another frame.
_FARTHEST_INPUT = 10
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


class _Result(NamedTuple):
    """An entry's record, unless it is unusable, and what is wrong with it or with some of its inputs."""

    record: Record | None
    problems: list[str]


class _Sample(NamedTuple):
    """Points of a shape in its own coordinates, with the normals and features that the options need."""

    points: np.ndarray
    normals: np.ndarray | None
    features: np.ndarray | None


def prepare_entries(entries: Sequence[Entry], folder: Path, options: Options) -> None:
    """Writes a prepared dataset at `folder`, leaving out bad shapes. An earlier one goes once it is whole."""
    if options.curvature and any(entry.inputs for entry in entries):
        raise UserError("Curvature chooses the input among a shape's points, so it is not for pairs.")
    skipped: list[str] = []

    def records() -> Iterator[Record]:
        used = 0
        for record, problems in track(_results(entries, options), "Preparing", len(entries)):
            skipped.extend(problems)
            if record:
                used += 1
                yield record
        if not used:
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


def _results(entries: Sequence[Entry], options: Options) -> Iterator[_Result]:
    """Each entry's result, in order."""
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


def _batch(entries: Sequence[Entry], options: Options) -> list[_Result]:
    return [_result(entry, options) for entry in entries]


def _result(entry: Entry, options: Options) -> _Result:
    rng = np.random.default_rng(name_seed(entry.name))
    try:
        shape = entry.load()
        if entry.inputs:
            return _pair(entry, shape, options, rng)
        sample = _sample(shape, options, rng)
        points, curvature = _stored(sample, unit_frame(sample.points, options.frame), options)
    except UserError as error:
        return _Result(None, [_problem(entry, error)])
    return _Result(Record(entry.name, entry.label, entry.split, points, curvature, shape_mark(shape)), [])


def _pair(entry: Entry, shape: Mesh | Cloud, options: Options, rng: np.random.Generator) -> _Result:
    """A target's coordinates and its inputs' channels, all in the target's unit frame."""
    target = _sample(shape, replace(options, normals="none"), rng).points
    center, scale = unit_frame(target, options.frame)
    inputs, problems = [], []
    for one in entry.inputs:
        try:
            sample = _sample(one.load(), options, rng)
            if np.median(np.abs(sample.points - center).max(1)) > _FARTHEST_INPUT * scale:
                raise UserError(f"it lies far from its target {entry.name}. A pair must share one frame")
            inputs.append(_stored(sample, (center, scale), options)[0])
        except UserError as error:
            problems.append(_problem(one, error))
    points = (target - center) / scale
    record = Record(entry.name, entry.label, entry.split, points, None, shape_mark(shape), inputs)
    return _Result(record if inputs else None, problems)


def _problem(entry: Entry, error: UserError) -> str:
    return str(error) if str(error).startswith(entry.name) else f"{entry.name}: {error}"


def _sample(shape: Mesh | Cloud, options: Options, rng: np.random.Generator) -> _Sample:
    if isinstance(shape, Mesh):
        points, faces = sample_surface(shape, options.points_per_shape, rng)
        wanted = options.normals == "mesh" or options.curvature
        normals = face_normals(shape, faces) if wanted else None
        features = None
    else:
        if len(shape) > options.points_per_shape:
            shape = shape.take(rng.choice(len(shape), options.points_per_shape, replace=False))
        points = shape.points
        features = shape.attributes.get(FEATURES)
        normals = _given_normals(shape) if options.normals == "mesh" else None
    check_spread(points)
    return _Sample(points, normals, features)


def _stored(
    sample: _Sample, frame: tuple[np.ndarray, np.ndarray], options: Options
) -> tuple[np.ndarray, np.ndarray | None]:
    """The `(n, channels)` points in the frame of this centre and scale, and any curvature."""
    center, scale = frame
    points = (sample.points - center) / scale
    normals = estimate_normals(points) if options.normals == "estimated" else sample.normals
    values = join_channels(points, None if options.normals == "none" else normals, sample.features)
    if not options.curvature:
        return values.astype(np.float32), None
    curvature = estimate_curvature(points, normals if sample.normals is None else sample.normals)
    return values.astype(np.float32), curvature.astype(np.float32)


def _given_normals(cloud: Cloud) -> np.ndarray:
    try:
        if NORMALS not in cloud.attributes:
            raise UserError("it is a cloud without normals")
        return unit_normals(cloud)
    except UserError as error:
        raise UserError(f'{error}. Set normals to "estimated" to compute them') from None
