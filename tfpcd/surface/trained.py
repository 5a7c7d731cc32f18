"""A trained upsampler behind a NumPy interface."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from tfpcd.errors import UserError
from tfpcd.geometry.cloud import Cloud
from tfpcd.geometry.neighbours import distinct, nearest
from tfpcd.ops.noise import check_seeds
from tfpcd.runs.folder import Run
from tfpcd.serving.checking import Sample
from tfpcd.serving.limits import Limits
from tfpcd.surface.counts import output_count
from tfpcd.surface.examples import ScanExamples
from tfpcd.surface.graph import MAX_GRAPH_POINTS
from tfpcd.surface.neighbourhoods import NEIGHBOURS
from tfpcd.surface.network import CellNetwork
from tfpcd.surface.scoring import MESHES_SCORED, score_scans
from tfpcd.surface.search import kd_tree_search
from tfpcd.surface.signatures import upsampler_samples, upsampler_signatures
from tfpcd.surface.steps import densify
from tfpcd.surface.tiles import tiles
from tfpcd.task import Scoring, Trained


class TrainedUpsampler(Trained):
    """Densifies scans of any size."""

    description = "an upsampler"
    command = "tfpcd upsample --model"
    scoring_options = ("picture",)
    max_input_points = MAX_GRAPH_POINTS
    # A SavedModel holds its whole output and each point's neighbours at once.
    max_output_points = 16 * MAX_GRAPH_POINTS

    def __init__(self, run: Run, network: CellNetwork) -> None:
        self.run, self.network = run, network
        scalar = tf.TensorSpec([], tf.int32)
        spec = [tf.TensorSpec([None, 3], tf.float64), tf.TensorSpec([None], tf.bool), scalar, scalar]
        steps = functools.partial(densify, network, search=kd_tree_search)
        self._densify = {
            keep: tf.function(functools.partial(steps, keep_input=keep), spec, autograph=False)
            for keep in (False, True)
        }

    def upsample(
        self,
        cloud: Any,
        num_points: int,
        seed: int = 0,
        keep_input: bool = False,
        advance: Callable[[int], None] = lambda _: None,
    ) -> Cloud:
        """`num_points` points on the surface of a `Cloud` or an `(N, 3)` array.

        Each new point takes the attributes of the nearest measured one, so labels are never mixed.

        Args:
            cloud: The scan.
            num_points: The size of the result.
            seed: Seed of the new points' layout.
            keep_input: Begin the result with the measured points, as they are.
            advance: Called with the number of points made, after each tile.
        """
        cloud = cloud if isinstance(cloud, Cloud) else Cloud(cloud)
        total, seed32 = output_count(len(cloud), None, num_points), check_seeds(seed, 1)[0]
        if not np.isfinite(cloud.points).all():
            raise UserError("It has coordinates that are not finite.")
        rows = distinct(cloud.points)[0]
        if len(rows) < NEIGHBOURS:
            raise UserError(f"It has too few points: {len(rows)} distinct ones, and {NEIGHBOURS} are needed.")
        points = cloud.points if len(rows) == len(cloud) else cloud.points[rows]

        kept = len(cloud) if keep_input else 0
        output, sources = np.empty((total, 3)), np.zeros(total if cloud.attributes else kept, np.int32)
        output[:kept], sources[:kept] = cloud.points[:kept], np.arange(kept)
        advance(kept)
        start, covered = kept, 0
        for tile, core in tiles(points, total / len(points)):
            covered += int(core.sum())
            stop = kept + (total - kept) * covered // len(points)
            if stop > start:
                part = points[tile]
                output[start:stop] = self._densify[keep_input](part, core, np.int32(stop - start), seed32)
                if cloud.attributes:
                    sources[start:stop] = rows[tile[nearest(part, output[start:stop])[1][:, 0]]]
            advance(stop - start)
            start = stop
        attributes = {name: values[sources] for name, values in cloud.attributes.items()}
        if keep_input:
            made = np.arange(total, dtype=np.int32) >= kept
            before = attributes.get("synthetic", cloud.metadata.get("generated", False))
            attributes["synthetic"] = made | np.asarray(before, bool)
        elif "synthetic" in attributes:
            attributes["synthetic"] = np.ones(total, bool)
        return Cloud(output, attributes, {**cloud.metadata, "generated": not keep_input})

    def evaluate(self, examples: ScanExamples, shapes: np.ndarray, options: Scoring) -> dict[str, Any]:
        return score_scans(
            self, [examples.mesh(index)[0] for index in shapes[:MESHES_SCORED]], options.picture
        )

    def signatures(self, limits: Limits) -> dict[str, Any]:
        return upsampler_signatures(self.network, limits)

    def samples(self, limits: Limits) -> dict[str, Sample]:
        return upsampler_samples(self, limits)
