"""Where a scan lies on the map, and which scans adjoin."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from tfpcd.geometry.cloud import Cloud
from tfpcd.geometry.crs import Crs, crs_of
from tfpcd.io.precision import MAP_COORDINATES
from tfpcd.surveys.outlines import Outline, outline_of

# The width of a margin, in spacings of its points.
MARGIN_SPACINGS = 20
# Tiles still adjoin if they overlap by less than this share of their width, and less than a margin.
# A change of CRS bends their sides, and points that were upsampled or denoised stray a little over them.
_SLACK = 0.1
# An overview has at least this many times the area of a tile in it.
_OVERVIEW_AREA = 1.5


@dataclass(frozen=True, eq=False)
class Tile:
    """A scan's place on the map. Lengths are in the unit of its x and y, even if that is degrees.

    Attributes:
        crs: Its CRS, if it states one.
        outline: Its outline from above.
        spacing: The mean distance between its points, seen from above.
    """

    crs: Crs | None
    outline: Outline
    spacing: float

    @property
    def reach(self) -> float:
        """The widest gap across which it adjoins another."""
        return MARGIN_SPACINGS * self.spacing

    @property
    def slack(self) -> float:
        """How deeply it may overlap another that it adjoins."""
        width = self.outline.area / (2 * self.outline.radius)
        return min(_SLACK * width, self.reach)

    def is_overview_of(self, other: "Tile") -> bool:
        """Whether it covers the other and much more, as a file that merges several tiles does."""
        covers = self.outline.distance_outside(other.outline.corners).max() < self.slack
        return bool(covers) and self.outline.area > _OVERVIEW_AREA * other.outline.area


@dataclass(frozen=True)
class Layout:
    """How the files lie.

    Attributes:
        neighbours: For each tile that has any, the tiles that adjoin it.
        overlapping: The files that overlap another of their folder, and so stay independent.
    """

    neighbours: dict[Path, set[Path]]
    overlapping: set[Path]


def tile_of(scan: Cloud) -> Tile | None:
    """A scan's place, or None if it has coordinates of its own, as an object or a sensor's frame has."""
    crs = crs_of(scan)
    is_on_a_map = crs is not None or np.abs(scan.points[0, :2]).max() >= MAP_COORDINATES
    outline = outline_of(scan.points) if is_on_a_map else None
    return Tile(crs, outline, math.sqrt(outline.area / len(scan))) if outline else None


def find_layout(tiles: Mapping[Path, Tile]) -> Layout:
    """Pairs the tiles that share a CRS and adjoin, where neither of them overlaps another file.

    Each folder is also looked at alone. So two flights over one area, each in a folder of its own, both get
    margins, and never each other's.
    """
    neighbours: dict[Path, set[Path]] = defaultdict(set)
    overlapping: set[Path] = set()
    for system in _by_crs(tiles):
        folders = _by_folder(system)
        pairs = _adjoining(system)[0] if len(folders) > 1 else []
        for folder in folders:
            pairs_within, overlapping_within = _adjoining(folder)
            pairs += pairs_within
            overlapping |= overlapping_within
        for first, second in pairs:
            neighbours[first].add(second)
            neighbours[second].add(first)
    return Layout(dict(neighbours), overlapping)


def _by_crs(tiles: Mapping[Path, Tile]) -> list[dict[Path, Tile]]:
    systems: list[tuple[Crs | None, dict[Path, Tile]]] = []
    for path, tile in tiles.items():
        for crs, members in systems:
            if crs == tile.crs or (crs and tile.crs and crs.agrees_with(tile.crs)):
                members[path] = tile
                break
        else:
            systems.append((tile.crs, {path: tile}))
    return [members for _, members in systems]


def _by_folder(tiles: Mapping[Path, Tile]) -> list[dict[Path, Tile]]:
    folders: dict[Path, dict[Path, Tile]] = defaultdict(dict)
    for path, tile in tiles.items():
        folders[path.parent][path] = tile
    return list(folders.values())


def _adjoining(tiles: Mapping[Path, Tile]) -> tuple[list[tuple[Path, Path]], set[Path]]:
    """The pairs that adjoin among the tiles that overlap no other, and the tiles that do overlap."""
    pairs: list[tuple[Path, Path]] = []
    overlapping: set[Path] = set()
    for first, second in _near_pairs(tiles, passed_over=overlapping):
        a, b = tiles[first], tiles[second]
        gap = a.outline.gap_to(b.outline)
        if gap < -min(a.slack, b.slack):
            overlapping.add(first)
            if not a.is_overview_of(b):
                overlapping.add(second)
        elif gap < max(a.reach, b.reach):
            pairs.append((first, second))
    return [pair for pair in pairs if overlapping.isdisjoint(pair)], overlapping


def _near_pairs(tiles: Mapping[Path, Tile], passed_over: set[Path]) -> Iterator[tuple[Path, Path]]:
    """The pairs whose circles meet, each once, the larger circle first.

    A tile that is in `passed_over` by its turn looks for no others. That keeps a stack of thousands of
    frames from costing a test for each pair.
    """
    paths = sorted(tiles, key=lambda path: (-tiles[path].outline.radius - tiles[path].reach, path))
    centres = np.array([tiles[path].outline.centre for path in paths])
    radii = np.array([tiles[path].outline.radius + tiles[path].reach for path in paths])
    tree = KDTree(centres)
    has_looked = np.zeros(len(paths), bool)
    for index, path in enumerate(paths):
        if path in passed_over:
            continue
        has_looked[index] = True
        near = np.array(tree.query_ball_point(centres[index], 2 * radii[index]))
        meet = np.linalg.norm(centres[near] - centres[index], axis=1) <= radii[near] + radii[index]
        yield from ((path, paths[other]) for other in near[meet & ~has_looked[near]])
