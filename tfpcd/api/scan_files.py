"""The loop over files that the surface model's commands share."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tfpcd import scans
from tfpcd.each_file import Row, each_pair
from tfpcd.files import check_output
from tfpcd.geometry.cloud import Cloud
from tfpcd.io import pair_outputs, promised_points, read_cloud, write_cloud
from tfpcd.surface.options import check_input_count

_PREVIEWED = 4


@dataclass(frozen=True)
class ScanFiles:
    """The options that each of these commands has. `tfpcd.api.upsample` describes them."""

    inputs: list[str]
    output: str
    columns: str | None
    model: str | None
    preview: str | None
    overwrite: bool

    def process(
        self,
        verb: str,
        work: Callable[..., Cloud],
        describe: Callable[[Cloud, Cloud], Row],
        check_count: Callable[[int], object] = check_input_count,
    ) -> dict[str, Any]:
        """Reads each scan, and writes what `work(scan, model=...)` makes of it.

        Args:
            verb: What is done, as in "Cannot upsample scan.laz."
            work: A function of `tfpcd.scans`, with its options.
            describe: Gives the result's row from the scan and what was made.
            check_count: Refuses a file, unread, by the number of points that its header promises.
        """
        pairs = pair_outputs(self.inputs, self.output, self.overwrite)
        if self.preview:
            check_output(self.preview, (".png",), self.overwrite)
        model = None if self.model is None else scans.surface_model(self.model)
        shown: dict[str, list[np.ndarray]] = {}

        def process_file(source: Path, target: Path) -> Row:
            if promised := promised_points(source):
                check_count(promised)
            scan = read_cloud(source, self.columns)
            made = work(scan, model=model)
            write_cloud(target, made, overwrite=self.overwrite)
            if self.preview and len(shown) < _PREVIEWED:
                shown[source.name] = [scan.points, made.points]
            return describe(scan, made)

        outcome = each_pair(verb, pairs, process_file)
        if self.preview and shown:
            from tfpcd.figures import draw_clouds

            draw_clouds(
                self.preview, list(shown.values()), titles=["before", "after"], row_labels=list(shown)
            )
        return outcome.result(preview=self.preview if shown else None)
