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

# The rim of a rare class is at most so many times as wide as that of the whole tile.
_MOST_WIDENING = 8


def write_rim(path: Path, scan: Cloud, tile: Tile) -> None:
    """Stores a tile's place, and its points near the outline with their numeric attributes."""
    widths = _widths(scan, tile)
    rows = np.flatnonzero(tile.outline.distance_outside(scan.points) > -widths)
    names = [name for name, values in scan.attributes.items() if values.dtype.kind in "biuf"]
    crs = {"text": tile.crs.text, "keys": list(tile.crs.geo_keys.items())} if tile.crs else None
    arrays = {
        "facts": np.array(json.dumps({"crs": crs, "spacing": tile.spacing, "attributes": names})),
        "corners": tile.outline.corners,
        "points": scan.points[rows],
        "widths": widths[rows],
        **{f"attribute_{number}": scan.attributes[name][rows] for number, name in enumerate(names)},
    }
    with files.explained_write(path), files.atomic(path) as draft:
        np.savez(draft, **arrays)  # type: ignore[arg-type]


def read_tile(path: Path) -> Tile:
    """The place of the tile whose rim is stored at `path`."""
    with np.load(path) as stored:
        facts, corners = json.loads(stored["facts"].item()), stored["corners"]
    crs = Crs(facts["crs"]["text"], dict(facts["crs"]["keys"])) if facts["crs"] else None
    return Tile(crs, Outline(corners), facts["spacing"])


def gather_margin(scan: Cloud, outline: Outline, rims: Sequence[Path]) -> Cloud | None:
    """The points of the stored rims that lie near a scan, or None if none does.

    The margin has those of the scan's attributes that all the rims have too.
    """
    parts = [part for path in rims if len(part := _near(outline, path))]
    if not parts:
        return None
    attributes = {
        name: np.concatenate([part.attributes[name] for part in parts]).astype(values.dtype)
        for name, values in scan.attributes.items()
        if all(_is_alike(values, part.attributes.get(name)) for part in parts)
    }
    return Cloud(np.concatenate([part.points for part in parts]), attributes)


def _widths(scan: Cloud, tile: Tile) -> np.ndarray:
    """`(N,)`: how far each point is lent. Each class is a surface of its own, so sparse ones go further."""
    classes = scan.attributes.get("classification")
    if classes is None or classes.ndim != 1:
        return np.full(len(scan), tile.reach)
    _, places, counts = np.unique(classes, return_inverse=True, return_counts=True)
    return (tile.reach * np.minimum(np.sqrt(len(scan) / counts), _MOST_WIDENING))[places]


def _near(outline: Outline, path: Path) -> Cloud:
    with np.load(path) as stored:
        names = json.loads(stored["facts"].item())["attributes"]
        rim = Cloud(
            stored["points"], {name: stored[f"attribute_{number}"] for number, name in enumerate(names)}
        )
        return rim.take(outline.distance_outside(rim.points) < stored["widths"])


def _is_alike(own: np.ndarray, lent: np.ndarray | None) -> bool:
    """Whether lent values mean what a scan's own do. 8-bit and 16-bit colours do not, for example."""
    if lent is None or lent.shape[1:] != own.shape[1:] or own.dtype.kind not in "biuf":
        return False
    if lent.dtype == own.dtype or lent.dtype.kind == own.dtype.kind == "f":
        return True
    with np.errstate(invalid="ignore"):
        return own.ndim == 1 and np.array_equal(lent.astype(own.dtype), lent)
