"""The picture of `compare`: both shapes coloured by error, and a histogram."""

from typing import Any, NamedTuple

import numpy as np

from tfpcd.figures.canvas import new_figure
from tfpcd.figures.colours import ColourScale
from tfpcd.figures.rendering import smooth_image
from tfpcd.figures.views import choose_view
from tfpcd.files import PathLike

_SIDE, _BINS = 600, 101
# Dots this much wider than usual close up, so that the far side does not show through.
_DOT_SCALE = 2


class Panel(NamedTuple):
    """A `name`, `points[N, 3]`, their `(N,)` `errors`, and the `scale` that colours those."""

    name: str
    points: np.ndarray
    errors: np.ndarray
    scale: ColourScale


def draw_inspection(
    path: PathLike, judged: Panel, reference: Panel, *, tolerance: float, unit: str | None, up: str | None
) -> None:
    """Draws both panels from one view, beside a histogram of the first one's errors."""
    view = choose_view([judged.points, reference.points], up)
    in_unit = f" ({unit})" if unit else ""
    with new_figure(path, 16.5, 6.6) as figure:
        *pictures, chart = figure.subplots(1, 3, width_ratios=(1, 1, 0.85))
        captions = []
        for axes, panel, other in zip(pictures, (judged, reference), (reference, judged), strict=True):
            scale = panel.scale
            captions.append(f"{'signed ' if scale.is_signed else ''}distance to {other.name}{in_unit}")
            axes.imshow(smooth_image(panel.points, view, _SIDE, scale.colours(panel.errors), _DOT_SCALE))
            axes.set_title(panel.name)
            axes.set_axis_off()
            scale.add_bar(figure, captions[-1], ax=axes, location="bottom", shrink=0.8, aspect=30)
        _draw_histogram(chart, judged, tolerance)
        chart.set_xlabel(captions[0])


def _draw_histogram(axes: Any, panel: Panel, tolerance: float) -> None:
    """The counts are on a logarithmic axis, so that a small defect shows beside the noise."""
    errors, scale = panel.errors, panel.scale
    # Strays far away must not squeeze the rest into one bar. The outermost bars count them.
    reach = max(min(float(np.abs(errors).max()), 4 * max(scale.high, tolerance)), scale.high)
    low = -reach if scale.is_signed else 0
    counts, edges = np.histogram(errors.clip(low, reach), _BINS, (low, reach))
    middles = (edges[:-1] + edges[1:]) / 2
    axes.bar(middles, counts, np.diff(edges), color=scale.colours(middles) / 255, log=True)
    for limit in (-tolerance, tolerance):
        if low <= limit <= reach:
            axes.axvline(limit, color="black", linestyle="--", linewidth=1)
    share = np.floor(1000 * np.mean(np.abs(errors) <= tolerance)) / 10
    axes.set(title=f"{share:.1f}% within {tolerance:.3g}", ylabel="points", ylim=(0.5, 2 * counts.max()))
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.yaxis.set_minor_formatter("")
    axes.locator_params(axis="x", nbins=5)
    axes.spines[["top", "right"]].set_visible(False)
