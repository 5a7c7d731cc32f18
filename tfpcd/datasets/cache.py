"""Opening any source as a dataset, through a cache of prepared ones."""

import hashlib
import os
import shutil
from contextlib import suppress
from pathlib import Path

from tfpcd import __version__
from tfpcd.datasets.preparing import Options, prepare_entries, tell_skipped
from tfpcd.datasets.sources import generated_entries, list_paired, source_stamp
from tfpcd.datasets.store import VERSION, Dataset, is_prepared
from tfpcd.errors import UserError
from tfpcd.files import PathLike
from tfpcd.progress import notice


def load_dataset(
    source: PathLike | None,
    *,
    points_per_shape: int = 4096,
    frame: str = "sphere",
    normals: str = "none",
    curvature: bool = False,
    generated_shapes: int = 1200,
    columns: str | None = None,
    target_path: PathLike | None = None,
) -> Dataset:
    """Opens a prepared dataset, or prepares raw data into the cache and opens that.

    Args:
        source: A prepared folder, raw data, or None for generated shapes.
        points_per_shape: Points sampled from a mesh, and the most that a cloud keeps. A prepared folder
            keeps the points that it has.
        frame: "sphere" or "box", as in `unit_frame`.
        normals: "none", "mesh" (the faces' normals, or a cloud's own) or "estimated".
        curvature: Whether `Dataset.curvature` is needed.
        generated_shapes: How many shapes to generate when `source` is None.
        columns: The names of the columns of text files, such as id,x,y,z.
        target_path: Raw data that holds the targets of the shapes of `source`, under the same names.

    Raises:
        UserError: If the source is unusable, or was prepared with another frame or other normals, or
            without the curvature that is needed.
    """
    options = Options(points_per_shape, frame, normals, curvature)
    path = None if source is None else Path(source).expanduser()
    targets = None if target_path is None else Path(target_path).expanduser()
    check_raw_pair(path, targets)
    if path is not None and is_prepared(path):
        dataset = Dataset(path)
        _check_options(dataset, options)
    else:
        dataset = _cached(path, targets, options, generated_shapes, columns)
    tell_skipped(dataset.skipped)
    return dataset


def check_raw_pair(source: Path | None, targets: Path | None) -> None:
    """Refuses to pair prepared shapes, each of which has been moved into a frame of its own."""
    for path in (source, targets) if targets else ():
        if path is None or is_prepared(path):
            raise UserError(
                f"target_path pairs two sources of raw data, and {path or 'generated data'} is not raw. "
                "To prepare pairs, give `tfpcd prepare` the inputs and --target_path."
            )


def cache_folder() -> Path:
    """Where prepared copies of raw data are kept."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("TFPCD_CACHE") or user_cache_path("tfpcd")).expanduser() / "datasets"


def _check_options(dataset: Dataset, options: Options) -> None:
    for option in ("frame", "normals", "curvature") if options.curvature else ("frame", "normals"):
        has = str(dataset.options[option]).lower()
        wanted = str(getattr(options, option)).lower()
        if has != wanted:
            raise UserError(
                f"{dataset.path} was prepared with --{option} {has}, but {wanted} is asked for. "
                f"Ask for {has}, prepare it again with --{option} {wanted}, or give the raw data."
            )


def _cached(
    source: Path | None, targets: Path | None, options: Options, generated_shapes: int, columns: str | None
) -> Dataset:
    from filelock import FileLock, Timeout

    places = [path.resolve() for path in (source, targets) if path]
    home = cache_folder() / _digest(places or generated_shapes, options, columns)
    folder = home / _digest(__version__, VERSION, source_stamp(source), targets and source_stamp(targets))
    with suppress(UserError):
        return Dataset(folder)
    try:
        home.mkdir(parents=True, exist_ok=True)
        lock = FileLock(home.with_suffix(".lock"))
        try:
            lock.acquire(blocking=False)
        except Timeout:
            notice("Waiting for another process that is preparing the same data.")
            lock.acquire()
    except OSError as error:
        raise UserError(
            f"Cannot write to the cache {home.parent}: {error.strerror}. Set TFPCD_CACHE to another folder."
        ) from error
    try:
        with suppress(UserError):
            return Dataset(folder)
        # Whatever is here is out of date, damaged, or left by a process that was killed.
        shutil.rmtree(home, ignore_errors=True)
        entries = list_paired(source, targets, columns) if source else generated_entries(generated_shapes)
        prepare_entries(entries, folder, options)
        return Dataset(folder)
    finally:
        lock.release()


def _digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:20]
