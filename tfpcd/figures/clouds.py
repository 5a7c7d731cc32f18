"""A grid of clouds as a PNG."""

from collections.abc import Sequence

import numpy as np

from tfpcd.errors import UserError
from tfpcd.figures.canvas import new_figure
from tfpcd.figures.colours import ColourScale
from tfpcd.figures.meshes import shaded_image
from tfpcd.figures.rendering import smooth_image
from tfpcd.figures.views import UP_AXES, choose_view
from tfpcd.files import PathLike
from tfpcd.geometry.cloud import Mesh

_DPI = 100


def draw_clouds(
    path: PathLike,
    rows: Sequence[Sequence[np.ndarray | Mesh]],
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
        rows: Lists of `(N, 3)` arrays, or of meshes. The cells of a row share their view and scale.
        titles: One for each column.
        row_labels: One for each row.
        values: Laid out like `rows`: for each cell None, or `(N,)` errors to colour it by. All cells
            share one colour bar.
        value_label: The colour bar's caption.
        up: The axis that points up: "x", "y" or "z". By default y, the thin axis of a flat scan,
            or -y for a depth camera's view.
    """
    if up not in (None, *UP_AXES):
        raise UserError(f"up must be one of {', '.join(UP_AXES)}, not {up!r}.")
    if not rows or not all(len(row) for row in rows):
        raise UserError(f"Cannot draw {path}: a row has no clouds.")
    cells = [
        [_finite(*cell) for cell in zip(row, row_values or [None] * len(row), strict=True)]
        for row, row_values in zip(rows, values or [None] * len(rows), strict=True)
    ]
    errors = [cell_errors for row in cells for _, cell_errors in row if cell_errors is not None]
    scale = ColourScale.of(np.concatenate(errors or [np.empty(0)]))

    columns = max(len(row) for row in rows)
    side = int(np.clip(1600 / max(columns, len(rows)), 240, 720))
    left, top, right = 36 if row_labels else 0, 36 if titles else 0, 120 if errors else 0
    width = left + columns * side + right
    height = top + len(rows) * side
    with new_figure(path, width / _DPI, height / _DPI, _DPI, layout=None) as figure:
        for i, row in enumerate(cells):
            view = choose_view([points for points, _ in row], up)
            for j, (points, cell_errors) in enumerate(row):
                colours = None if cell_errors is None else scale.colours(cell_errors)
                if isinstance(shape := rows[i][j], Mesh):
                    image = shaded_image(shape, view, side)
                else:
                    image = smooth_image(points, view, side, colours)
                figure.figimage(image, left + j * side, height - top - (i + 1) * side, origin="upper")

        def write(x: float, y: float, text: str, rotation: int = 0) -> None:
            size = float(np.clip(1.1 * side / max(len(text), 1), 6, 13))
            figure.text(
                x / width, 1 - y / height, text, ha="center", va="center", rotation=rotation, size=size
            )

        for j, title in enumerate(titles or ()):
            write(left + (j + 0.5) * side, top / 2, title)
        for i, label in enumerate(row_labels or ()):
            write(left / 2, top + (i + 0.5) * side, label, rotation=90)
        if errors:
            length = 0.75 * min(height, 600) / height
            axes = figure.add_axes(((width - right + 10) / width, (1 - length) / 2, 14 / width, length))
            scale.add_bar(figure, value_label, cax=axes)


def _finite(shape: np.ndarray | Mesh, values: np.ndarray | None) -> tuple[np.ndarray, np.ndarray | None]:
    """A cell without the points that cannot be placed."""
    points = np.asarray(shape.vertices if isinstance(shape, Mesh) else shape, dtype=np.float64)
    if points.ndim != 2 or points.shape[1] != 3:
        raise UserError(f"A cloud to draw must have shape (N, 3), not {points.shape}.")
    if values is not None and np.shape(values) != (len(points),):
        raise UserError(f"values of shape {np.shape(values)} cannot colour {len(points)} points.")
    keep = slice(None) if np.isfinite(points).all() else np.isfinite(points).all(1)
    return points[keep], None if values is None else np.asarray(values)[keep]
