"""A trained surface model behind a NumPy interface."""

from typing import Any

import numpy as np

from tfpcd.geometry.cloud import Cloud, Mesh, as_cloud
from tfpcd.runs.folder import Run
from tfpcd.serving.checking import Sample
from tfpcd.serving.limits import Limits
from tfpcd.surface.cleaning import Advance, denoised, with_normals
from tfpcd.surface.densifying import Densifier
from tfpcd.surface.examples import ScanExamples
from tfpcd.surface.graph import MAX_GRAPH_POINTS
from tfpcd.surface.intake import take_in
from tfpcd.surface.meshing.building import mesh_scan
from tfpcd.surface.network import CellNetwork
from tfpcd.surface.options import Hints, Request
from tfpcd.surface.scoring import MESHES_SCORED, score_scans
from tfpcd.surface.signatures import upsampler_samples, upsampler_signatures
from tfpcd.task import Scoring, Trained

_NO_HINTS = Hints()


def _quietly(share: float) -> None:
    """Shows no progress."""


class TrainedUpsampler(Trained):
    """Reads the surface of scans of any size. Each method takes a `Cloud` or an `(N, 3)` array."""

    description = "an upsampler"
    command = "tfpcd upsample --model"
    scoring_options = ("picture",)
    max_input_points = MAX_GRAPH_POINTS
    # A SavedModel holds its whole output and each point's neighbours at once.
    max_output_points = 16 * MAX_GRAPH_POINTS

    def __init__(self, run: Run, network: CellNetwork) -> None:
        self.run, self.network = run, network

    def upsample(self, cloud: Any, num_points: int, seed: int = 0, keep_input: bool = False) -> Cloud:
        """`num_points` points on the surface."""
        return self.densify(cloud, Request(num_points=num_points, keep_input=keep_input, seed=seed))

    def densify(
        self, cloud: Any, request: Request, hints: Hints = _NO_HINTS, advance: Advance = _quietly
    ) -> Cloud:
        """`upsample`, with all the options of `tfpcd.upsample`."""
        cloud = as_cloud(cloud)
        count = request.output_count(len(cloud), int(hints.chosen_rows(cloud).sum()))
        return Densifier(self.network, take_in(cloud, hints), request, count).run(advance)

    def denoise(
        self, cloud: Any, drop_outliers: bool = False, hints: Hints = _NO_HINTS, advance: Advance = _quietly
    ) -> Cloud:
        """The same rows, moved onto the surface. `tfpcd.denoise` tells the rest."""
        return denoised(self.network, take_in(as_cloud(cloud), hints), drop_outliers, advance)

    def with_normals(self, cloud: Any, hints: Hints = _NO_HINTS, advance: Advance = _quietly) -> Cloud:
        """The same points with the attributes `normal` and `normal_error`."""
        return with_normals(self.network, take_in(as_cloud(cloud), hints), advance)

    def mesh(
        self,
        cloud: Any,
        spacing: float | None = None,
        closed: bool = False,
        hints: Hints = _NO_HINTS,
        advance: Advance = _quietly,
    ) -> Mesh:
        """The surface as triangles. `tfpcd.mesh` tells the rest."""
        intake = take_in(as_cloud(cloud), hints, by_class=False)
        return mesh_scan(self.network, intake, spacing, closed, advance)

    def evaluate(self, examples: ScanExamples, shapes: np.ndarray, options: Scoring) -> dict[str, Any]:
        return score_scans(
            self, [examples.subject(index) for index in shapes[:MESHES_SCORED]], options.picture
        )

    def signatures(self, limits: Limits) -> dict[str, Any]:
        return upsampler_signatures(self.network, limits)

    def samples(self, limits: Limits) -> dict[str, Sample]:
        return upsampler_samples(self, limits)
