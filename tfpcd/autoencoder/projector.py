"""Latents as a log folder for TensorBoard's projector."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tfpcd.figures.rendering import render
from tfpcd.figures.views import choose_view
from tfpcd.files import atomic
from tfpcd.geometry.sampling import thinned

# TensorBoard looks for the last, so it is written last.
FILES = ("latents.tsv", "metadata.tsv", "sprite.png", "projector_config.pbtxt")
_LARGEST_SPRITE, _THUMBNAIL = 8192, 64


def thumbnail(points: np.ndarray, up: str, count: int) -> np.ndarray:
    """A uint8 picture of one of `count` clouds, small enough for all to fit in one sprite."""
    side = min(_THUMBNAIL, _LARGEST_SPRITE // _grid(count))
    points = thinned(points, 1024)
    return (255 * render(points, choose_view([points], up), side)).astype(np.uint8)


def write_projector(
    folder: Path, latents: np.ndarray, files: Sequence[Path], thumbnails: Sequence[np.ndarray]
) -> None:
    """Each latent is labelled by its file, can be coloured by its folder, and shows as its thumbnail."""
    from matplotlib.image import imsave
    from tensorboard.plugins.projector import ProjectorConfig

    tensor, metadata, sprite, index = FILES
    with atomic(folder / tensor) as draft:
        np.savetxt(draft, latents, "%.9g", "\t")
    rows = [("file", "folder"), *((file.name, str(file.parent)) for file in files)]
    with atomic(folder / metadata) as draft:
        lines = ("\t".join(" ".join(cell.split()) for cell in row) + "\n" for row in rows)
        draft.write_text("".join(lines), encoding="utf-8", errors="replace")
    grid = _grid(len(files))
    side = len(thumbnails[0])
    cells = np.full((grid * grid, side, side, 3), 255, np.uint8)
    cells[: len(files)] = thumbnails
    with atomic(folder / sprite) as draft:
        imsave(draft, cells.reshape(grid, grid, side, side, 3).swapaxes(1, 2).reshape(grid * side, -1, 3))
    embedding = {"tensor_name": "latents", "tensor_path": tensor, "metadata_path": metadata}
    pictures = {"image_path": sprite, "single_image_dim": [side, side]}
    with atomic(folder / index) as draft:
        draft.write_text(
            str(ProjectorConfig(embeddings=[{**embedding, "sprite": pictures}])), encoding="utf-8"
        )


def _grid(count: int) -> int:
    return math.ceil(math.sqrt(count))
