"""Opening any source as a dataset, through a cache of prepared ones."""

import hashlib
import os
import shutil
from contextlib import suppress
from pathlib import Path

from tfpcd import __version__
from tfpcd.datasets.preparing import Options, prepare_entries, tell_skipped
from tfpcd.datasets.sources import generated_entries, list_entries, source_stamp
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

    Raises:
        UserError: If the source is unusable, or was prepared with another frame or other normals, or
            without the curvature that is needed.
    """
    options = Options(points_per_shape, frame, normals, curvature)
    path = None if source is None else Path(source).expanduser()
    if path is not None and is_prepared(path):
        dataset = Dataset(path)
        _check_options(dataset, options)
    else:
        dataset = _cached(path, options, generated_shapes, columns)
    tell_skipped(dataset.skipped)
    return dataset


def cache_folder() -> Path:
    """Where prepared copies of raw data are kept."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("TFPCD_CACHE") or user_cache_path("tfpcd")).expanduser() / "datasets"


def _check_options(dataset: Dataset, options: Options) -> None:
    for option in ("frame", "normals", "curvature") if options.curvature else ("frame", "normals"):
        has, wanted = str(dataset.options[option]).lower(), str(getattr(options, option)).lower()
        if has != wanted:
            raise UserError(
                f"{dataset.path} was prepared with --{option} {has}, but {wanted} is asked for. "
                f"Ask for {has}, prepare it again with --{option} {wanted}, or give the raw data."
            )


def _cached(source: Path | None, options: Options, generated_shapes: int, columns: str | None) -> Dataset:
    from filelock import FileLock, Timeout

    home = cache_folder() / _digest(source.resolve() if source else generated_shapes, options, columns)
    folder = home / _digest(__version__, VERSION, source_stamp(source))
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
        prepare_entries(
            list_entries(source, columns) if source else generated_entries(generated_shapes), folder, options
        )
        return Dataset(folder)
    finally:
        lock.release()


def _digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:20]
