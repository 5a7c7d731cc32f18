"""`mesh`."""

from functools import partial
from typing import Any

from tfpcd import scans
from tfpcd.api.scan_files import ScanFiles
from tfpcd.each_file import Row
from tfpcd.geometry.cloud import Cloud, Mesh
from tfpcd.surface.meshing.triangles import find_edges
from tfpcd.surface.options import Hints, check_distance


def mesh(
    inputs: list[str],
    *,
    output: str,
    spacing: float | None = None,
    closed: bool = False,
    classes: list[int] | None = None,
    max_gap: float | None = None,
    sensor: list[float] | None = None,
    columns: str | None = None,
    model: str | None = None,
    preview: str | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Turns scans into triangle meshes. It needs no normals.

    Args:
        inputs: Cloud files, or folders of them. A mesh stands for its vertices.
        output: A PLY, OBJ, STL or GLB file for one input, or a folder.
        spacing: Make even triangles with edges of about this length. By default they follow the surface.
        closed: Fill every hole, so that the mesh is a solid that can be printed.
        classes: Mesh these classes, such as [2], and leave the other points out.
        max_gap: The widest gap to bridge. By default it is about five times the spacing of the points.
        sensor: Where the scan was taken from, as [x, y, z], if its file does not say. The faces turn to it.
        columns: The names of the columns of text files, such as id,x,y,z.
        model: The run folder of a surface model of your own.
        preview: Draw the first few scans and their shaded meshes to this PNG.
        scheduler: The address of a Dask scheduler, whose workers then do the files.
        overwrite: Replace outputs that exist.
    """
    check_distance("spacing", spacing)
    Hints(sensor=sensor, classes=classes, max_gap=max_gap)  # Refuses bad values before any file is read.
    work = partial(
        scans.mesh, spacing=spacing, closed=closed, classes=classes, max_gap=max_gap, sensor=sensor
    )
    files = ScanFiles(inputs, output, columns, model, preview, scheduler, overwrite)
    return files.process("mesh", work, _size, mesh=True)


def _size(scan: Cloud, made: Mesh) -> Row:
    return {"points": len(scan), "faces": len(made.faces), "watertight": not find_edges(made).on_border.any()}
