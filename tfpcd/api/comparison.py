"""The `compare` command."""

from pathlib import Path
from typing import Any, Literal

from tfpcd.errors import UserError
from tfpcd.files import check_output, protect_inputs

_MOST_MESH_POINTS = 100_000_000


def compare(
    a: str,
    b: str,
    *,
    align: bool = False,
    radius: float | None = None,
    emd: bool = False,
    mesh_points: int | None = None,
    seed: int = 0,
    picture: str | None = None,
    up: Literal["x", "y", "z"] | None = None,
    error_cloud: str | None = None,
    columns: str | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Measure a cloud against a cloud or a mesh, in the files' own units.

    Args:
        a: The cloud to judge. Of a mesh, the vertices are judged.
        b: The reference: a cloud, or a mesh. Distances to a mesh are exact.
        align: First find the rigid motion that lays A on B, from any starting pose, and print it.
        radius: The tolerance: the distance within which a point counts for accuracy, coverage and F-score.
            By default, a hundredth of the longest side of the reference's bounding box.
        emd: Add the exact Earth Mover's distance, for clouds of one size, up to 8,192 points.
        mesh_points: Points sampled from a reference mesh, for the distances from B to A. By default, as many
            as A has.
        seed: Seeds that sample, and the search for the motion.
        picture: A PNG to draw both files to, coloured by error, with a histogram of A's errors.
        up: The axis that points up in the picture. By default y, or the thin axis of a flat scan.
        error_cloud: A file to write A to, coloured by error, with an attribute "error". Against a mesh, the
            error is negative behind the surface.
        columns: The names of the columns of text files, such as id,x,y,z.
        overwrite: Replace those files if they exist.

    Returns:
        The point counts, the radius, the scores of `tfpcd.metrics.compare_clouds`, and the `mean`, `rms`,
        `median`, `p95` and `max` of A's distances to B. Against a mesh, also `signed_min` and `signed_max`.
        With `align`, the `motion` as a 4 by 4 matrix. `docs/compare.md` lists them all.
    """
    from tfpcd import io
    from tfpcd.comparing import measure, read_pair
    from tfpcd.figures.colours import ColourScale
    from tfpcd.figures.inspection import Panel, draw_inspection

    _check_numbers(radius, mesh_points, seed)
    protect_inputs([a, b], [picture, error_cloud])
    if picture:
        check_output(picture, (".png",), overwrite)
    if error_cloud:
        io.check_writable(error_cloud, overwrite)

    pair = read_pair(a, b, for_aligning=align, columns=columns)
    radius = radius or pair.reference.default_radius()
    if align:
        pair = pair.aligned(seed)
    measured = measure(pair, radius, mesh_points, seed, emd)

    if pair.reference.is_mesh:
        scale = ColourScale.signed(measured.errors, radius)
    else:
        scale = ColourScale.of(measured.errors)
    if error_cloud:
        io.write_cloud(error_cloud, scale.paint(pair.judged_cloud(), measured.errors), overwrite=overwrite)
    if picture:
        first = Panel(Path(a).name, pair.judged.points, measured.errors, scale)
        second = Panel(Path(b).name, measured.truth, measured.missed, ColourScale.of(measured.missed))
        draw_inspection(picture, first, second, tolerance=radius, unit=pair.reference.frame.unit, up=up)
    return measured.scores


def _check_numbers(radius: float | None, mesh_points: int | None, seed: int) -> None:
    from tfpcd.metrics import check_radius

    if radius is not None:
        check_radius(radius)
    if mesh_points is not None and not 1 <= mesh_points <= _MOST_MESH_POINTS:
        raise UserError(f"mesh_points must be from 1 to {_MOST_MESH_POINTS:,}, not {mesh_points}.")
    if seed < 0:
        raise UserError(f"seed must be 0 or more, not {seed}.")
