"""The surface model on clouds in memory. TensorFlow loads only once a request has passed its checks."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from tfpcd.errors import UserError
from tfpcd.geometry.cloud import Cloud, Mesh, as_cloud
from tfpcd.progress import progress_bar
from tfpcd.surface.options import Hints, Request, check_distance, check_input_count

if TYPE_CHECKING:
    from tfpcd.surface.trained import TrainedUpsampler


def surface_model(model: Any) -> "TrainedUpsampler":
    """The model of a run folder, or the shipped one for None. One that is loaded already passes through."""
    from tfpcd.surface.task import shipped_model
    from tfpcd.surface.trained import TrainedUpsampler
    from tfpcd.tasks import load_as

    return shipped_model() if model is None else load_as(TrainedUpsampler, model)


@contextmanager
def working_on(label: str, scan: Cloud) -> Iterator[Callable[[float], None]]:
    """Shows the progress through a scan. It yields a function that takes the share that was just done."""
    check_input_count(len(scan))
    try:
        with progress_bar(label, len(scan)) as advance:
            yield lambda share: advance(round(share * len(scan)))
    except MemoryError:
        raise UserError("The result does not fit in memory.") from None


def upsample(
    cloud: Any,
    ratio: float | None = None,
    num_points: int | None = None,
    *,
    spacing: float | None = None,
    keep_input: bool = False,
    normals: bool = False,
    expected_error: bool = False,
    classes: Sequence[int] | None = None,
    max_gap: float | None = None,
    sensor: Sequence[float] | None = None,
    margin: Cloud | None = None,
    model: Any = None,
    seed: int = 0,
) -> Any:
    """Densifies a `Cloud` or an `(N, 3)` array, and answers in kind.

    Lengths are in the unit of the scan's x and y, or in metres if those are degrees.

    Args:
        cloud: The scan.
        ratio: Output points for each input point, from 1 up.
        num_points: The exact output count, instead of a ratio.
        spacing: Instead of a count, fill sparse parts until each point has this length squared as its area.
        keep_input: Begin the result with the measured points, as they are.
        normals: Add the attribute `normal`.
        expected_error: Add the attribute `expected_error`, each new point's likely distance from the truth.
        classes: The values of `classification` to densify. Other points pass through.
        max_gap: The widest gap to bridge.
        sensor: Where the scan was taken from, if its file does not say.
        margin: Points around the scan, which shape its surface and give no output.
        model: A run folder, or what `tfpcd.load` made of one. Without it, the shipped model.
        seed: Seed of the new points' layout.

    Raises:
        UserError: The request is impossible, or the scan has too few points or some that are not finite.
    """
    request = Request(ratio, num_points, spacing, keep_input, normals, expected_error, seed)
    hints = Hints(sensor=sensor, classes=classes, max_gap=max_gap, margin=margin)
    if (normals or expected_error) and not isinstance(cloud, Cloud):
        raise UserError("An array has no place for normals or expected_error. Pass tfpcd.Cloud(points).")
    scan = as_cloud(cloud)
    request.output_count(len(scan), int(hints.chosen_rows(scan).sum()))
    with working_on("Upsampling", scan) as advance:
        dense = surface_model(model).densify(scan, request, hints, advance)
    return dense if isinstance(cloud, Cloud) else dense.points


def denoise(
    cloud: Any,
    *,
    noise: float | None = None,
    drop_outliers: bool = False,
    classes: Sequence[int] | None = None,
    sensor: Sequence[float] | None = None,
    margin: Cloud | None = None,
    model: Any = None,
) -> Any:
    """Moves each point of a `Cloud` or an `(N, 3)` array onto its surface, and answers in kind.

    The rows keep their order and their attributes. A `Cloud` gains the attribute `outlier`. Its metadata
    gains `noise`, the median deviation that was found, and the number of `outliers`.

    Args:
        cloud: The scan.
        noise: The deviation of its noise, if you know it. By default it is found, place by place.
        drop_outliers: Leave the outliers out, instead of marking them.
        classes: The values of `classification` to denoise. Other points stay where they are.
        sensor: Where the scan was taken from, if its file does not say.
        margin: Points around the scan, which shape its surface and give no output.
        model: A run folder, or what `tfpcd.load` made of one. Without it, the shipped model.

    Raises:
        UserError: The scan has too few points, or some that are not finite.
    """
    scan = as_cloud(cloud)
    hints = Hints(sensor=sensor, classes=classes, noise=noise, margin=margin)
    with working_on("Denoising", scan) as advance:
        clean = surface_model(model).denoise(scan, drop_outliers, hints, advance)
    return clean if isinstance(cloud, Cloud) else clean.points


def with_normals(
    cloud: Any, *, sensor: Sequence[float] | None = None, margin: Cloud | None = None, model: Any = None
) -> Cloud:
    """The scan with the attributes `normal`, as `normals` gives it, and `normal_error` in degrees.

    The arguments are those of `denoise`.
    """
    scan = as_cloud(cloud)
    hints = Hints(sensor=sensor, margin=margin)
    with working_on("Finding normals", scan) as advance:
        return surface_model(model).with_normals(scan, hints, advance)


def normals(cloud: Any, *, sensor: Sequence[float] | None = None, model: Any = None) -> np.ndarray:
    """The `(N, 3)` unit normals of a `Cloud` or an `(N, 3)` array.

    They point towards the sensor if that is known. Otherwise they point out of closed objects, and up from
    terrain. The arguments are those of `denoise`.
    """
    return with_normals(cloud, sensor=sensor, model=model).attributes["normal"]


def mesh(
    cloud: Any,
    *,
    spacing: float | None = None,
    closed: bool = False,
    classes: Sequence[int] | None = None,
    max_gap: float | None = None,
    sensor: Sequence[float] | None = None,
    margin: Cloud | None = None,
    model: Any = None,
) -> Mesh:
    """The surface of a `Cloud` or an `(N, 3)` array as a manifold mesh, with the cloud's colours.

    A closed object gives a watertight mesh that faces outward. An open scan keeps its borders and windows.
    Lengths are in the unit of the scan's x and y, or in metres if those are degrees.

    Args:
        cloud: The scan.
        spacing: Make even triangles with edges of about this length. By default they follow the surface:
            small where it bends, and large where it is flat.
        closed: Fill every hole, so that the mesh is a solid.
        classes: The values of `classification` to mesh. Other points are left out.
        max_gap: The widest gap to bridge. By default it is about five times the spacing of the points.
        sensor: Where the scan was taken from, if its file does not say. The faces turn towards it.
        margin: Points around the scan, which shape its surface and give no output. `closed` ignores them.
        model: A run folder, or what `tfpcd.load` made of one. Without it, the shipped model.

    Raises:
        UserError: The scan has too few points, some that are not finite, or no surface.
    """
    check_distance("spacing", spacing)
    hints = Hints(sensor=sensor, classes=classes, max_gap=max_gap, margin=None if closed else margin)
    scan = as_cloud(cloud)
    with working_on("Meshing", scan) as advance:
        return surface_model(model).mesh(scan, spacing, closed, hints, advance)
