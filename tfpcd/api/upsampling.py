"""`upsample`."""

from dataclasses import asdict
from functools import partial
from typing import Any

from tfpcd import scans
from tfpcd.api.scan_files import ScanFiles
from tfpcd.each_file import Row
from tfpcd.geometry.cloud import Cloud
from tfpcd.surface.options import Hints, Request


def upsample(
    inputs: list[str],
    *,
    output: str,
    ratio: float | None = None,
    num_points: int | None = None,
    spacing: float | None = None,
    keep_input: bool = False,
    normals: bool = False,
    expected_error: bool = False,
    classes: list[int] | None = None,
    max_gap: float | None = None,
    sensor: list[float] | None = None,
    columns: str | None = None,
    model: str | None = None,
    preview: str | None = None,
    seed: int = 0,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Densifies scans.

    Args:
        inputs: Cloud files, or folders of them. A mesh stands for its vertices.
        output: A file for one input, or a folder.
        ratio: Output points for each input point, from 1 up. 1 evens and denoises.
        num_points: The exact output count, instead of a ratio.
        spacing: Instead of a count, fill sparse parts until their points are this far apart.
        keep_input: Keep every measured point as it is, and mark the new ones as synthetic.
        normals: Write the surface's normals.
        expected_error: Write each new point's likely distance from the true surface.
        classes: Densify these classes, such as [2, 6], and pass the other points through.
        max_gap: The widest gap to bridge.
        sensor: Where the scan was taken from, as [x, y, z], if its file does not say.
        columns: The names of the columns of text files, such as id,x,y,z.
        model: The run folder of a surface model of your own.
        preview: Draw the first few scans before and after to this PNG.
        seed: Seed of the new points' layout.
        scheduler: The address of a Dask scheduler, whose workers then do the files.
        overwrite: Replace outputs that exist.
    """
    request = Request(ratio, num_points, spacing, keep_input, normals, expected_error, seed)
    Hints(sensor=sensor, classes=classes, max_gap=max_gap)  # Refuses bad values before any file is read.
    work = partial(scans.upsample, **asdict(request), classes=classes, max_gap=max_gap, sensor=sensor)
    files = ScanFiles(inputs, output, columns, model, preview, scheduler, overwrite)
    return files.process("upsample", work, _counts, partial(_check_count, request, classes))


def _check_count(request: Request, classes: list[int] | None, count: int) -> None:
    request.output_count(count, chosen=0 if classes else count)


def _counts(scan: Cloud, dense: Cloud) -> Row:
    return {"before": len(scan), "after": len(dense)}
