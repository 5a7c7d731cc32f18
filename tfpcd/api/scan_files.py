"""What the surface model's commands share: their files, their model and their preview."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from tfpcd import io, progress, surveys
from tfpcd.api.scan_job import ScanJob, find_model, load_model
from tfpcd.each_file import Row
from tfpcd.files import check_output
from tfpcd.geometry.cloud import Cloud, Mesh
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
    scheduler: str | None
    overwrite: bool

    def process(
        self,
        verb: str,
        work: partial[Any],
        describe: Callable[[Cloud, Any], Row],
        check_count: Callable[[int], object] = check_input_count,
        mesh: bool = False,
    ) -> dict[str, Any]:
        """Reads each scan, and writes what `work(scan, margin=..., model=...)` makes of it.

        `ScanJob` describes the first four arguments. With `mesh`, the outputs are meshes.
        """
        model = find_model(self.model)
        job = ScanJob(verb, work, describe, check_count, self.columns, model, self.overwrite)
        pairs = surveys.pair_files(job, self.inputs, self.output, self.overwrite, mesh)
        if self.preview:
            check_output(self.preview, (".png",), self.overwrite)
        if model.folder:  # A run that cannot serve is refused once, and not for each file.
            load_model(model)

        outcome = surveys.run_job(job, pairs, self.overwrite, self.scheduler)
        if not (self.preview and outcome.files):
            return outcome.result()
        self._draw(self.preview, outcome.files[:_PREVIEWED], mesh)
        return outcome.result(preview=self.preview)

    def _draw(self, preview: str, rows: list[Row], mesh: bool) -> None:
        """It reads the files, since a worker or an earlier run may have made them."""
        from tfpcd.figures import draw_clouds

        cells, errors = [], []
        with progress.held_notices():  # They have been told.
            for row in rows:
                made = io.read_shape(row["output"]) if mesh else io.read_cloud(row["output"])
                scan = io.read_cloud(row["input"], self.columns)
                cells.append([scan.points, made if isinstance(made, Mesh) else made.points])
                errors.append([None, None if isinstance(made, Mesh) else made.attributes.get("normal_error")])
        draw_clouds(
            preview,
            cells,
            titles=["before", "after"],
            row_labels=[Path(row["input"]).name for row in rows],
            values=errors,
            value_label="expected error of the normal, in degrees",
        )
