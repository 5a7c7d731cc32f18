"""Line charts, and clouds drawn over a faint one."""

from collections.abc import Mapping, Sequence

import numpy as np

from tfpcd.figures.canvas import new_figure
from tfpcd.figures.views import choose_view
from tfpcd.files import PathLike

# x, the mean, and the half-width of its interval or NaN.
Line = Sequence[tuple[float, float, float]]


def draw_lines(
    path: PathLike, panels: Mapping[str, Mapping[str, Line]], x_label: str, y_label: str, bands: bool = False
) -> None:
    """Draws titled panels of named lines, with their intervals as error bars or as `bands`.

    An axis whose values span a wide ratio is logarithmic, except for x under `bands`.
    """
    from matplotlib import ticker

    columns = min(len(panels), 3)
    rows = -(-len(panels) // columns)
    names = list({name: None for lines in panels.values() for name in lines})
    with new_figure(path, 5.5 * columns + 2.5 * (len(names) > 1), max(4 * rows, 0.22 * len(names))) as figure:
        handles = {}
        for number, (title, lines) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(rows, columns, number, title=title, xlabel=x_label, ylabel=y_label)
            for name, line in lines.items():
                x, y, half = np.array(sorted(line), float).T
                place = names.index(name)
                look = {"color": f"C{place % 10}", "linestyle": ("-", "--", ":", "-.")[place // 10 % 4]}
                [handles[name]] = axes.plot(x, y, marker="o" if len(x) < 20 else "", markersize=4, **look)
                if bands:
                    axes.fill_between(x, y - half, y + half, color=look["color"], alpha=0.15, linewidth=0)
                else:
                    axes.errorbar(x, y, half, fmt="none", color=look["color"], capsize=3)
            values = np.concatenate([np.array(line, float) for line in lines.values()])
            if not bands and 0 < 20 * values[:, 0].min() < values[:, 0].max():
                axes.set_xscale("log")
            elif (values[:, 0] % 1 == 0).all():
                axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
            if 0 < 5 * values[:, 1].min() < values[:, 1].max():
                axes.set_yscale("log")
                axes.set_ylim(0.85 * values[:, 1].min(), 1.2 * values[:, 1].max())
                axes.yaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 3, 5)))
            for axis in (axes.xaxis, axes.yaxis):
                axis.set_major_formatter("{x:,.10g}")
                axis.set_minor_formatter(ticker.NullFormatter())
            axes.grid(alpha=0.25)
        if len(names) > 1:
            figure.legend(handles.values(), handles, loc="outside right upper", frameon=False, fontsize=9)


def draw_overlays(
    path: PathLike, rows: Sequence[Mapping[str, np.ndarray]], faint: np.ndarray, up: str
) -> None:
    """Draws rows of titled `(N, 3)` clouds, each over the `faint` cloud and from the same view."""
    view = choose_view([faint], up)
    columns = max(map(len, rows))
    with new_figure(path, 2.6 * columns, 2.8 * len(rows)) as figure:
        for i, row in enumerate(rows):
            for j, (title, points) in enumerate(row.items()):
                axes = figure.add_subplot(len(rows), columns, i * columns + j + 1, title=title, aspect=1)
                for cloud, colour, alpha in ((faint, "tab:red", 0.2), (points, "tab:blue", 0.8)):
                    x, y, _ = ((cloud - view.center) @ view.matrix).T
                    axes.scatter(x, y, 4, colour, alpha=alpha, linewidths=0)
                axes.set(xlim=(-1.15, 1.15), ylim=(-1.15, 1.15))
                axes.set_axis_off()
