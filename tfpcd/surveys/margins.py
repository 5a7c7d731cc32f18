"""The rim that a tile keeps on disk for its neighbours, and the margin that each gathers from theirs."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tfpcd import files
from tfpcd.geometry.cloud import Cloud
from tfpcd.geometry.crs import Crs
from tfpcd.surveys.outlines import Outline
from tfpcd.surveys.tiles import Tile

# The rim of a rare class is at most this many times as wide as that of the whole tile.
_MOST_WIDENING = 8


def write_rim(path: Path, scan: Cloud, tile: Tile) -> None:
    """Stores a tile's place, and its points near the outline with their classes, except withheld ones."""
    classes = _column(scan, "classification")
    widths = _widths(classes, tile)
    is_lent = (tile.outline.distance_outside(scan.points) > -widths) & (_column(scan, "withheld") != 1)
    crs = {"text": tile.crs.text, "keys": list(tile.crs.geo_keys.items())} if tile.crs else None
    with files.explained_write(path), files.atomic(path) as draft:
        np.savez(
            draft,
            crs=json.dumps(crs),
            corners=tile.outline.corners,
            spacing=tile.spacing,
            points=scan.points[is_lent],
            classes=classes[is_lent],
            widths=widths[is_lent],
        )


def read_tile(path: Path) -> Tile:
    """The place of the tile whose rim is stored at `path`."""
    with np.load(path) as stored:
        stated = json.loads(stored["crs"].item())
        crs = Crs(stated["text"], dict(stated["keys"])) if stated else None
        return Tile(crs, Outline(stored["corners"]), stored["spacing"].item())


def gather_margin(outline: Outline, rims: Sequence[Path]) -> Cloud | None:
    """The points of one or more stored rims that lie near an outline, or None if none does."""
    points, classes = [], []
    for path in rims:
        with np.load(path) as stored:
            rim = stored["points"]
            is_near = outline.distance_outside(rim) < stored["widths"]
            points.append(rim[is_near])
            classes.append(stored["classes"][is_near])
    margin = Cloud(np.concatenate(points), {"classification": np.concatenate(classes)})
    return margin if len(margin) else None


def _column(scan: Cloud, name: str) -> np.ndarray:
    """`(N,)`: a numeric attribute, or zeros if the scan has none of that name."""
    values = scan.attributes.get(name)
    if values is None or values.ndim != 1 or values.dtype.kind not in "biuf":
        return np.zeros(len(scan), np.uint8)
    return values


def _widths(classes: np.ndarray, tile: Tile) -> np.ndarray:
    """`(N,)`: how far each point is lent. Each class is a surface of its own, so sparse ones go further."""
    _, places, counts = np.unique(classes, return_inverse=True, return_counts=True)
    return (tile.reach * np.minimum(np.sqrt(len(classes) / counts), _MOST_WIDENING))[places]
