"""A grid of clouds as a PNG."""

from collections.abc import Sequence

import numpy as np

from tfpcd.errors import UserError
from tfpcd.figures.rendering import render
from tfpcd.figures.views import UP_AXES, choose_view
from tfpcd.files import PathLike, atomic

_COLOUR_MAP = "turbo"
_DPI = 100


def error_colours(values: np.ndarray, limit: float | None = None) -> np.ndarray:
    """`(N, 3)` uint8 colours from blue at 0 to red at `limit`, by default the values' 99th percentile."""
    from matplotlib import colormaps

    values = np.asarray(values, dtype=np.float64)
    shares = np.nan_to_num(values / (limit or _limit(values)), nan=1).clip(0, 1)
    return colormaps[_COLOUR_MAP](0.08 + 0.84 * shares, bytes=True)[:, :3]


def draw_clouds(
    path: PathLike,
    rows: Sequence[Sequence[np.ndarray]],
    *,
    titles: Sequence[str] | None = None,
    row_labels: Sequence[str] | None = None,
    values: Sequence[Sequence[np.ndarray | None] | None] | None = None,
    value_label: str = "error",
    up: str | None = None,
) -> None:
    """Draws a grid of clouds to a PNG, replacing any file at `path`.

    Args:
        path: The file to write.
        rows: Lists of `(N, 3)` arrays. The cells of a row share their view and scale.
        titles: One for each column.
        row_labels: One for each row.
        values: Laid out like `rows`: for each cell None, or `(N,)` errors to colour it by. All cells
            share one colour bar.
        value_label: The colour bar's caption.
        up: The axis that points up: "x", "y" or "z". By default y, the thin axis of a flat scan,
            or -y for a depth camera's view.
    """
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import ListedColormap, Normalize
    from matplotlib.figure import Figure

    if up not in (None, *UP_AXES):
        raise UserError(f"up must be one of {', '.join(UP_AXES)}, not {up!r}.")
    if not rows or not all(len(row) for row in rows):
        raise UserError(f"Cannot draw {path}: a row has no clouds.")
    cells = [
        [_finite(*cell) for cell in zip(row, row_values or [None] * len(row), strict=True)]
        for row, row_values in zip(rows, values or [None] * len(rows), strict=True)
    ]
    errors = [cell_errors for row in cells for _, cell_errors in row if cell_errors is not None]
    limit = _limit(np.concatenate(errors)) if errors else None

    columns = max(len(row) for row in rows)
    side = int(np.clip(1600 / max(columns, len(rows)), 240, 720))
    left, top, right = 36 if row_labels else 0, 36 if titles else 0, 120 if errors else 0
    width, height = left + columns * side + right, top + len(rows) * side
    figure = Figure(figsize=(width / _DPI, height / _DPI), dpi=_DPI)
    for i, row in enumerate(cells):
        view = choose_view([points for points, _ in row], up)
        for j, (points, cell_errors) in enumerate(row):
            colours = None if cell_errors is None else error_colours(cell_errors, limit)
            fine = render(points, view, 2 * side, colours)
            image = (fine[::2, ::2] + fine[1::2, ::2] + fine[::2, 1::2] + fine[1::2, 1::2]) * (255 / 4)
            figure.figimage(
                image.astype(np.uint8), left + j * side, height - top - (i + 1) * side, origin="upper"
            )

    def write(x: float, y: float, text: str, rotation: int = 0) -> None:
        size = float(np.clip(1.1 * side / max(len(text), 1), 6, 13))
        place = {"ha": "center", "va": "center", "rotation": rotation}
        figure.text(x / width, 1 - y / height, text, place, size=size, parse_math=False, usetex=False)

    for j, title in enumerate(titles or ()):
        write(left + (j + 0.5) * side, top / 2, title)
    for i, label in enumerate(row_labels or ()):
        write(left / 2, top + (i + 0.5) * side, label, rotation=90)
    if errors:
        length = 0.75 * min(height, 600) / height
        axes = figure.add_axes(((width - right + 10) / width, (1 - length) / 2, 14 / width, length))
        ramp = ListedColormap(error_colours(np.linspace(0, 1, 256), 1) / 255)
        bar = figure.colorbar(
            ScalarMappable(Normalize(0, limit), ramp), cax=axes, extend="max", format="%.3g"
        )
        bar.set_label(value_label, parse_math=False, usetex=False)
    try:
        with atomic(path) as draft:
            figure.savefig(draft, format="png", dpi=_DPI, facecolor="white")
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from error


def _limit(values: np.ndarray) -> float:
    values = values[np.isfinite(values)]
    return float(np.quantile(values, 0.99) or values.max() or 1) if len(values) else 1.0


def _finite(points: np.ndarray, values: np.ndarray | None) -> tuple[np.ndarray, np.ndarray | None]:
    """A cell without the points that cannot be placed."""
    points = np.asarray(points, dtype=np.float64)
    if points.ndim != 2 or points.shape[1] != 3:
        raise UserError(f"A cloud to draw must have shape (N, 3), not {points.shape}.")
    if values is not None and np.shape(values) != (len(points),):
        raise UserError(f"values of shape {np.shape(values)} cannot colour {len(points)} points.")
    keep = slice(None) if np.isfinite(points).all() else np.isfinite(points).all(1)
    return points[keep], None if values is None else np.asarray(values)[keep]
