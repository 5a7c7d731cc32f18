"""`denoise` and `normals`."""

from functools import partial
from typing import Any

import numpy as np

from tfpcd import scans
from tfpcd.api.scan_files import ScanFiles
from tfpcd.each_file import Row
from tfpcd.geometry.cloud import Cloud
from tfpcd.surface.options import Hints


def denoise(
    inputs: list[str],
    *,
    output: str,
    noise: float | None = None,
    drop_outliers: bool = False,
    classes: list[int] | None = None,
    sensor: list[float] | None = None,
    columns: str | None = None,
    model: str | None = None,
    preview: str | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Moves the points of scans onto their surfaces. They keep their order and their attributes.

    Args:
        inputs: Cloud files, or folders of them. A mesh stands for its vertices.
        output: A file for one input, or a folder.
        noise: The deviation of the noise, if you know it. By default it is found, place by place.
        drop_outliers: Leave outliers out, instead of marking them in the attribute outlier.
        classes: Denoise these classes, such as [2, 6], and leave the other points where they are.
        sensor: Where the scan was taken from, as [x, y, z], if its file does not say.
        columns: The names of the columns of text files, such as id,x,y,z.
        model: The run folder of a surface model of your own.
        preview: Draw the first few scans before and after to this PNG.
        scheduler: The address of a Dask scheduler, whose workers then do the files.
        overwrite: Replace outputs that exist.
    """
    Hints(sensor=sensor, classes=classes, noise=noise)  # Refuses bad values before any file is read.
    work = partial(scans.denoise, noise=noise, drop_outliers=drop_outliers, classes=classes, sensor=sensor)
    files = ScanFiles(inputs, output, columns, model, preview, scheduler, overwrite)
    return files.process("denoise", work, _noise_found)


def normals(
    inputs: list[str],
    *,
    output: str,
    sensor: list[float] | None = None,
    columns: str | None = None,
    model: str | None = None,
    preview: str | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Adds oriented normals to scans, with their expected error in degrees.

    Args:
        inputs: Cloud files, or folders of them. A mesh stands for its vertices.
        output: A file for one input, or a folder.
        sensor: Where the scan was taken from, as [x, y, z], if its file does not say. Normals point to it.
        columns: The names of the columns of text files, such as id,x,y,z.
        model: The run folder of a surface model of your own.
        preview: Draw the first few scans to this PNG, coloured by their normals' expected error.
        scheduler: The address of a Dask scheduler, whose workers then do the files.
        overwrite: Replace outputs that exist.
    """
    Hints(sensor=sensor)  # Refuses bad values before any file is read.
    files = ScanFiles(inputs, output, columns, model, preview, scheduler, overwrite)
    return files.process("find the normals of", partial(scans.with_normals, sensor=sensor), _typical_error)


def _noise_found(scan: Cloud, clean: Cloud) -> Row:
    return {"points": len(clean), "noise": clean.metadata["noise"], "outliers": clean.metadata["outliers"]}


def _typical_error(scan: Cloud, oriented: Cloud) -> Row:
    return {
        "points": len(oriented),
        "error_in_degrees": float(np.median(oriented.attributes["normal_error"])),
    }
