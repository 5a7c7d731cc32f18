"""`upsample`, for files and for arrays."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from tfpcd.errors import UserError
from tfpcd.files import check_output
from tfpcd.geometry.cloud import Cloud
from tfpcd.io import pair_outputs, promised_points, read_cloud, write_cloud
from tfpcd.progress import progress_bar
from tfpcd.surface.counts import check_request, output_count

_PREVIEWED = 4


@functools.cache
def _pretrained() -> Any:
    return _upsampler("pretrained")


def _upsampler(model: Any) -> Any:
    from tfpcd.surface.trained import TrainedUpsampler
    from tfpcd.tasks import load_as

    return _pretrained() if model is None else load_as(TrainedUpsampler, model)


def upsample_cloud(
    cloud: Any,
    ratio: float | None = None,
    num_points: int | None = None,
    *,
    keep_input: bool = False,
    model: Any = None,
    seed: int = 0,
) -> Any:
    """Densifies a `Cloud` or an `(N, 3)` array, and answers in kind. This is `tfpcd.upsample`.

    Args:
        cloud: The scan.
        ratio: Output points for each input point, from 1 up.
        num_points: The exact output count, instead of a ratio.
        keep_input: Begin the result with the measured points, as they are.
        model: A run folder, or what `tfpcd.load` made of one. Without it, the shipped upsampler.
        seed: Seed of the new points' layout.

    Raises:
        UserError: The request is impossible, or the scan has too few points or some that are not finite.
    """
    check_request(ratio, num_points)
    scan = cloud if isinstance(cloud, Cloud) else Cloud(cloud)
    dense = _densify("the cloud", scan, ratio, num_points, model, seed, keep_input)
    return dense if isinstance(cloud, Cloud) else dense.points


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(f"Cannot upsample {name}. {error}") from None
    except MemoryError:
        raise UserError(f"Cannot upsample {name}. The result does not fit in memory.") from None


def _densify(
    name: str,
    scan: Cloud,
    ratio: float | None,
    num_points: int | None,
    model: Any,
    *options: Any,
) -> Cloud:
    with _naming(name):
        count = output_count(len(scan), ratio, num_points)
    upsampler = _upsampler(model)
    with _naming(name), progress_bar(f"Upsampling {name}", count) as advance:
        return upsampler.upsample(scan, count, *options, advance)


def upsample(
    inputs: list[str],
    *,
    output: str,
    ratio: float | None = None,
    num_points: int | None = None,
    keep_input: bool = False,
    model: str | None = None,
    preview: str | None = None,
    seed: int = 0,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Densifies scans.

    Args:
        inputs: Cloud files, or folders of them. A mesh stands for its vertices.
        output: A file for one input, or a folder.
        ratio: Output points for each input point, from 1 up. 1 evens and denoises.
        num_points: The exact output count, instead of a ratio.
        keep_input: Keep every measured point as it is, and mark the new ones as synthetic.
        model: The run folder of an upsampler of your own.
        preview: Draw the first few scans before and after to this PNG.
        seed: Seed of the new points' layout.
        overwrite: Replace outputs that exist.
    """
    check_request(ratio, num_points)
    pairs = pair_outputs(inputs, output, overwrite)
    if preview:
        check_output(preview, (".png",), overwrite)
    upsampler = None if model is None else _upsampler(model)
    files, failures, shown = [], [], dict[str, list[np.ndarray]]()
    for number, (source, target) in enumerate(pairs, 1):
        try:
            if promised := promised_points(source):
                with _naming(str(source)):
                    output_count(promised, ratio, num_points)
            scan = read_cloud(source)
            name = f"{source} ({number} of {len(pairs)})" if len(pairs) > 1 else str(source)
            dense = _densify(name, scan, ratio, num_points, upsampler, seed, keep_input)
            write_cloud(target, dense, overwrite=overwrite)
        except UserError as error:  # One bad file does not keep the others from being done.
            failures.append(str(error))
            continue
        files.append({"input": str(source), "output": str(target), "before": len(scan), "after": len(dense)})
        if preview and len(shown) < _PREVIEWED:
            shown[str(source)] = [scan.points, dense.points]
        del scan, dense
    if preview and shown:
        from tfpcd.figures import draw_clouds

        labels = [Path(source).name for source in shown]
        draw_clouds(preview, list(shown.values()), titles=["before", "after"], row_labels=labels)
    if failures:
        done = [f"The other {len(files)} of {len(pairs)} were written."] if files else []
        raise UserError("\n".join(failures + done))
    return {"files": files, **({"preview": preview} if preview else {})}
