"""How badly an auto-encoder reconstructs a shape."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tfpcd import figures
from tfpcd.autoencoder.inputs import read_input
from tfpcd.autoencoder.trained import TrainedAutoEncoder
from tfpcd.each_file import Outcome, each_file
from tfpcd.figures.views import thinned
from tfpcd.files import PathLike
from tfpcd.geometry.frames import unit_frame
from tfpcd.io import write_cloud
from tfpcd.metrics import cloud_distances, resampling_floor

# So dense that a point's error is its distance to the decoded surface, and not to the next sample.
_DENSE = 8192
_PICTURED_FILES, _PICTURED_POINTS = 6, 100_000


def reconstruction_error(model: TrainedAutoEncoder, points: np.ndarray) -> tuple[float, np.ndarray]:
    """The score of `(N, C)` points, and each one's distance to their reconstruction in their own units.

    The score is their Chamfer distance to the reconstruction in the unit frame, less the part that the gaps
    between the points explain. That part grows with a shape's area, and says nothing about the model's fit.
    """
    # Max-pooled features grow with the number of points, so every shape is encoded from equally many.
    latent, center, scale = model.encode(thinned(points, model.run.config.data.input_size))
    surface = model.decode(latent, None if model.network.decoder.fixed_count else _DENSE)
    unit = (points[:, :3] - center) / scale
    errors = cloud_distances(unit, surface)
    invented = np.square(cloud_distances(surface, unit)).mean() - resampling_floor(unit) / 2
    return float(np.square(errors).mean() + max(invented, 0)), errors * scale


class _Pictured(NamedTuple):
    score: float
    name: str
    points: np.ndarray
    errors: np.ndarray


def rank_files(
    model: TrainedAutoEncoder,
    files: Sequence[Path],
    targets: Mapping[Path, Path],
    picture: PathLike | None,
    columns: str | None,
    overwrite: bool,
) -> Outcome:
    """Scores the files, the worst first. Writes each to its target, if it has one, coloured by error."""
    worst: list[_Pictured] = []

    def score_file(file: Path) -> dict[str, Any]:
        points, cloud = read_input(file, model.run, columns)
        score, errors = reconstruction_error(model, points)
        if picture:
            center, scale = unit_frame(cloud.points)
            shown = thinned(np.column_stack([cloud.points - center, errors]) / scale, _PICTURED_POINTS)
            worst.append(_Pictured(score, file.name, shown[:, :3], shown[:, 3]))
            worst.sort(key=lambda one: -one.score)
            del worst[_PICTURED_FILES:]
        if file not in targets:
            return {"score": score}
        attributes = cloud.attributes | {"color": figures.error_colours(errors), "error": errors}
        write_cloud(targets[file], replace(cloud, attributes=attributes), overwrite=overwrite)
        return {"score": score, "output": str(targets[file])}

    outcome = each_file("score", files, score_file)
    ranking = sorted(outcome.files, key=lambda row: -row["score"])
    outcome.files = [{"rank": rank, **row} for rank, row in enumerate(ranking, 1)]
    if picture and worst:
        figures.draw_clouds(
            picture,
            [[one.points for one in worst]],
            titles=[one.name for one in worst],
            values=[[one.errors for one in worst]],
            up=model.run.config.data.up_axis,
        )
    return outcome
