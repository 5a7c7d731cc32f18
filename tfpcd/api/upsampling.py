"""`upsample`."""

from pathlib import Path
from typing import Any

import numpy as np

from tfpcd import scans
from tfpcd.each_file import each_pair
from tfpcd.files import check_output
from tfpcd.io import pair_outputs, promised_points, read_cloud, write_cloud
from tfpcd.surface.counts import check_request, output_count

_PREVIEWED = 4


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
    upsampler = None if model is None else scans.surface_model(model)
    shown: dict[Path, list[np.ndarray]] = {}

    def upsample_file(source: Path, target: Path) -> dict[str, Any]:
        if promised := promised_points(source):  # Refuses a file past the limit unread.
            output_count(promised, ratio, num_points)
        scan = read_cloud(source)
        dense = scans.upsample(scan, ratio, num_points, keep_input=keep_input, model=upsampler, seed=seed)
        write_cloud(target, dense, overwrite=overwrite)
        if preview and len(shown) < _PREVIEWED:
            shown[source] = [scan.points, dense.points]
        return {"before": len(scan), "after": len(dense)}

    outcome = each_pair("upsample", pairs, upsample_file)
    if preview and shown:
        from tfpcd.figures import draw_clouds

        labels = [source.name for source in shown]
        draw_clouds(preview, list(shown.values()), titles=["before", "after"], row_labels=labels)
    return outcome.result(preview=preview if shown else None)
