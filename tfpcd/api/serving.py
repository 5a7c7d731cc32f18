"""`export`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from tfpcd.files import check_folder


def export(
    run: str = "pretrained",
    *,
    output: str,
    max_input_points: int | None = None,
    max_output_points: int | None = None,
    input_points: int | None = None,
    num_points: int | None = None,
) -> dict[str, Any]:
    """Writes a SavedModel as the next version in a folder.

    Args:
        run: The run folder. Without it, the shipped upsampler.
        output: The folder that TF Serving watches.
        max_input_points: The most points that a request may bring, over all its rows.
        max_output_points: The most points that a request may ask for, over all its rows.
        input_points: Accept only rows of this many points. Fix both sizes for server-side batching.
        num_points: Accept only requests for this many points.
    """
    check_folder(output)

    from tfpcd.serving.export import export_model, with_defaults
    from tfpcd.serving.limits import Limits
    from tfpcd.task import Trained
    from tfpcd.tasks import load_as

    limits = Limits(max_input_points, max_output_points, input_points, num_points)
    model = load_as(Trained, run)
    limits = with_defaults(limits, model)
    path = export_model(model, Path(output), limits)
    return {"saved_model": str(path), **{name: size for name, size in asdict(limits).items() if size}}
