"""The picture of `anomalies`: parts with their extra material in red, and their missing material in blue."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from tfpcd.figures.canvas import new_figure
from tfpcd.figures.colours import ColourScale
from tfpcd.figures.rendering import smooth_image
from tfpcd.figures.views import CORNER, View, choose_view
from tfpcd.files import PathLike
from tfpcd.geometry.sampling import thinned

_SIDE, _COLUMNS, _DOT_SCALE = 520, 3, 2
# Each view is tried on a picture with this many pixels along a side.
_TRIAL_SIDE = 32
_TRIAL_POINTS = 6000
# What a view from below shows counts only this much, so that one from above is preferred.
_FROM_BELOW = 0.6
_SAME_DEPTH = 0.08


class Defects(NamedTuple):
    """A `title`, `points[N, 3]`, their `(N,)` `errors`, and the `missing[M, 3]` surface.

    An error of 1 is plainly extra material, and one of -1 plainly missing.
    """

    title: str
    points: np.ndarray
    errors: np.ndarray
    missing: np.ndarray


def draw_defects(path: PathLike, parts: Sequence[Defects], up: str | None) -> None:
    """Draws each part from the corner that shows the most of its defects."""
    scale = ColourScale(-1, 1)
    columns = min(len(parts), _COLUMNS)
    rows = -(-len(parts) // columns)
    with new_figure(path, 4.8 * columns, 5.2 * rows + 0.7) as figure:
        grid = figure.subplots(rows, columns, squeeze=False).ravel()
        for axes in grid:
            axes.set_axis_off()
        for axes, part in zip(grid, parts, strict=False):
            points = np.concatenate([part.points, part.missing])
            errors = np.concatenate([part.errors, np.full(len(part.missing), -1)])
            view = _telling_view(points, np.abs(errors) > 0.5, up)
            axes.imshow(smooth_image(points, view, _SIDE, scale.colours(errors), _DOT_SCALE))
            axes.set_title(part.title)
        bar = scale.add_bar(figure, "", ax=grid, location="bottom", shrink=0.7, aspect=20 * columns)
        bar.set_ticks([-1, 0, 1], labels=["missing material", "as the good parts", "extra material"])


def _telling_view(points: np.ndarray, is_defect: np.ndarray, up: str | None) -> View:
    azimuth, elevation = CORNER
    others, defects = (thinned(points[side], _TRIAL_POINTS) for side in (~is_defect, is_defect))
    both = np.concatenate([others, defects])

    best, most = choose_view([both], up), 0.0
    for (sign, weight), quarters in product(((1, 1.0), (-1, _FROM_BELOW)), range(4)):
        view = choose_view([both], up, (azimuth + 90 * quarters, sign * elevation))
        if (shown := weight * _pixels_seen(defects, others, view)) > most:
            best, most = view, shown
    return best


def _pixels_seen(points: np.ndarray, others: np.ndarray, view: View) -> int:
    """The pixels of a coarse picture in which `points` are not hidden behind `others`."""
    depths = np.full((2, _TRIAL_SIDE, _TRIAL_SIDE), -np.inf)
    for nearest, cloud in zip(depths, (points, others), strict=True):
        seen = (cloud - view.center) @ view.matrix
        x, y = ((1 + seen[:, :2]) * (_TRIAL_SIDE / 2)).astype(np.int64).clip(0, _TRIAL_SIDE - 1).T
        np.maximum.at(nearest, (x, y), seen[:, 2])
    return int(np.count_nonzero(depths[0] > depths[1] - _SAME_DEPTH))
