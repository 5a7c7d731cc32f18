"""The surface model on clouds in memory. TensorFlow loads only once a request has passed its checks."""

import functools
from typing import TYPE_CHECKING, Any

from tfpcd.config import PRETRAINED
from tfpcd.errors import UserError
from tfpcd.geometry.cloud import Cloud
from tfpcd.progress import progress_bar
from tfpcd.surface.counts import check_request, output_count

if TYPE_CHECKING:
    from tfpcd.surface.trained import TrainedUpsampler


def surface_model(model: Any) -> "TrainedUpsampler":
    """The model of a run folder, or the shipped one for None. One that is loaded already passes through."""
    from tfpcd.surface.trained import TrainedUpsampler
    from tfpcd.tasks import load_as

    return _shipped() if model is None else load_as(TrainedUpsampler, model)


@functools.cache
def _shipped() -> "TrainedUpsampler":
    return surface_model(PRETRAINED)


def upsample(
    cloud: Any,
    ratio: float | None = None,
    num_points: int | None = None,
    *,
    keep_input: bool = False,
    model: Any = None,
    seed: int = 0,
) -> Any:
    """Densifies a `Cloud` or an `(N, 3)` array, and answers in kind.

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
    count = output_count(len(scan), ratio, num_points)
    upsampler = surface_model(model)
    try:
        with progress_bar("Upsampling", count) as advance:
            dense = upsampler.upsample(scan, count, seed=seed, keep_input=keep_input, advance=advance)
    except MemoryError:
        raise UserError("The result does not fit in memory.") from None
    return dense if isinstance(cloud, Cloud) else dense.points
