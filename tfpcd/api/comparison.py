"""The `compare` command."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from tfpcd.errors import UserError
from tfpcd.files import check_output

_RADIUS_SHARE = 0.01


def compare(
    a: str,
    b: str,
    *,
    radius: float | None = None,
    emd: bool = False,
    mesh_points: int | None = None,
    seed: int = 0,
    picture: str | None = None,
    up: Literal["x", "y", "z"] | None = None,
    error_cloud: str | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Measure a cloud against a cloud or a mesh, in the files' own units.

    Args:
        a: The cloud to judge. A mesh here means its vertices.
        b: The reference: a cloud, or a mesh, whose surface is sampled.
        radius: The distance within which a point counts for accuracy, coverage and F-score. By default, a
            hundredth of the longest side of the reference's bounding box.
        emd: Add the exact Earth Mover's distance, for clouds of one size, up to 8,192 points.
        mesh_points: Points sampled from a reference mesh. By default, as many as the judged cloud has.
        seed: Seeds that sample.
        picture: A PNG to draw both clouds to, coloured by error.
        up: The axis that points up in the picture. By default y, or the thin axis of a flat scan.
        error_cloud: A file to write the judged cloud to, coloured by error, with an attribute "error".
        overwrite: Replace those files if they exist.

    Returns:
        The point counts, the radius and the scores of `tfpcd.metrics.compare_clouds`; `emd` if asked for;
        and for a mesh, the mean and the largest distance to its surface.
    """
    import numpy as np

    from tfpcd import figures, io, metrics
    from tfpcd.geometry.cloud import Mesh
    from tfpcd.geometry.sampling import sample_surface

    if radius is not None:
        metrics.check_radius(radius)
    if mesh_points is not None and not 1 <= mesh_points <= 100_000_000:
        raise UserError(f"mesh_points must be from 1 to 100,000,000, not {mesh_points}.")
    if seed < 0:
        raise UserError(f"seed must be 0 or more, not {seed}.")
    if picture:
        check_output(picture, (".png",), overwrite)
    if error_cloud:
        io.check_writable(error_cloud, overwrite)

    cloud, reference = io.read_cloud(a), io.read_shape(b)
    if isinstance(reference, Mesh):
        try:
            truth, _ = sample_surface(reference, mesh_points or len(cloud), np.random.default_rng(seed))
        except UserError as error:
            raise UserError(f"{b}: {error}.") from error
        bounded = reference.vertices[np.bincount(reference.faces.ravel()).nonzero()]
    else:
        truth = bounded = reference.points
    radius = radius or _RADIUS_SHARE * float(np.ptp(bounded, axis=0).max())
    if not radius:
        raise UserError(f"{b} is a single point, so it gives no default radius. Pass --radius.")

    extras = {"emd": metrics.earth_movers(cloud.points, truth)} if emd else {}
    errors, missed = (
        metrics.cloud_distances(cloud.points, truth),
        metrics.cloud_distances(truth, cloud.points),
    )
    scores = metrics.score_distances(errors, missed, radius)
    if isinstance(reference, Mesh):
        errors = metrics.surface_distances(cloud.points, reference)
        extras |= {"surface_mean": float(errors.mean()), "surface_max": float(errors.max())}

    if error_cloud:
        attributes = cloud.attributes | {"color": figures.error_colours(errors), "error": errors}
        io.write_cloud(error_cloud, replace(cloud, attributes=attributes), overwrite=overwrite)
    if picture:
        figures.draw_clouds(
            picture,
            [[cloud.points, truth]],
            titles=[Path(a).name, Path(b).name],
            values=[[errors, missed]],
            value_label="distance to the other",
            up=up,
        )
    return {"points_a": len(cloud), "points_b": len(truth), "radius": radius, **scores, **extras}
