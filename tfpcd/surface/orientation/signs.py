"""Which way each normal points: to the sensor, out of an object, up from the land, or to the convex side.

Shapes: S cells.
"""

from typing import NamedTuple

import numpy as np

from tfpcd.surface.orientation.patches import Level, build_levels, hand_down, link_cells, sum_by
from tfpcd.surface.orientation.plaques import find_plaques
from tfpcd.surface.orientation.winding import (
    MOST_PATCHES,
    Dipoles,
    blurred_windings,
    dipoles_by_level,
    settle_patches,
)

# A bowl whose sides slope by under 30 degrees is a valley. A steeper one is an object seen from below.
_UP_AGAINST_BULGE = 0.6
# Winding numbers tell nothing of a scan that is less closed than this. Only such a scan may be land.
_CLOSED = 0.7
# The spread of bare land in z is under this share of its width.
_LOW = 0.6
# At most this share of it faces down.
_MOST_UNDERSIDE = 0.1
# Before the sky votes, the mean z of its normals is above this. An object's top and bottom cancel.
_LEAST_UPWARD = 0.35
# A face is a wall, and faces neither up nor down, if its normal's z is smaller than this.
_STEEP = 0.2
# A cell is in a crown if over this share of the points around it is foliage.
_FOLIAGE = 0.3
# A scan with a larger share of its cells in crowns is a wood, which is land whatever its shape.
_WOODED = 0.2
# Cells less smooth than this are rough. An object's fine details are smoother.
_ROUGH = 0.8
# A scan with a larger share of rough cells has plants.
_OVERGROWN = 0.05
# Among plants, every cell less smooth than this is a leaf.
_SMOOTH = 0.93
# The votes for up of a level cell under the open sky. A cell's links have about 8 votes.
_SKY_VOTES = 8.0
# The votes for up of a level cell in foliage.
_FOLIAGE_VOTES = 100.0
# A cell with this much convexity is on a thin part.
_THIN = 0.08
# At most this many such cells vote.
_MOST_THIN_CELLS = 2000
# Each gets up to this many votes for a unit of convexity.
_THIN_VOTES = 25.0
# Each cell that is not thin cancels this many of its patch's votes.
_PLAIN_VOTES = 1.0
# The width of the columns whose highest cell is under the open sky, in spacings.
_COLUMN = 2.0
# Between these noises, in spacings, a step in height ceases to be a sign of a thin wall.
_CLEAN, _NOISY = 0.04, 0.5
# A scan with this many cells has enough of them across its parts to merge those that lie flat.
_MANY_CELLS = 30_000


class _Cells(NamedTuple):
    """Cells whose usual spacing is 1. `orient` describes all but `clean`, and `link_cells` that."""

    feet: np.ndarray
    normals: np.ndarray
    area: np.ndarray
    spacing: np.ndarray
    clean: np.ndarray
    foliage: np.ndarray


def orient(
    feet: np.ndarray,
    normals: np.ndarray,
    area: np.ndarray,
    spacing: np.ndarray,
    sensors: np.ndarray | None = None,
    noise: np.ndarray | float = 0.0,
    foliage: np.ndarray | float = 0.0,
) -> np.ndarray:
    """The normals with their right signs, in time linear in their number.

    They point towards the sensor if it is known. Otherwise they point out of closed objects, to the convex
    side of one view of an object, and up from terrain, roofs and trees, with z as up.

    Args:
        feet: `(S, 3)` points on the surface.
        normals: `(S, 3)` unit normals of either sign.
        area: `(S,)`, the area that each point stands for.
        spacing: `(S,)`, about the distance from each point to the next.
        sensors: `(S, 3)` or `(3,)`, the position that saw each point.
        noise: `(S,)`, the deviation of the measured points around each.
        foliage: `(S,)`, the share of the points around each that lie on no surface.
    """
    if sensors is not None:
        signs = np.einsum("sd,sd->s", normals, sensors - feet)
    elif len(feet) < 2:
        signs = normals[:, 2]
    else:
        unit = float(np.median(spacing))
        area = np.maximum(area.astype(np.float64) / unit**2, 1e-12)
        clean = np.interp(noise / spacing, [_CLEAN, _NOISY], [1, 0]).astype(np.float32)
        cells = _Cells(
            (feet - feet[0]) / unit, normals, area, spacing / unit, clean, np.broadcast_to(foliage, len(feet))
        )
        signs = _signs(cells) if len(feet) < _MANY_CELLS else _signs_by_plaques(cells)
    return np.where(signs[:, None] < 0, -normals, normals)


def _signs_by_plaques(cells: _Cells) -> np.ndarray:
    """`_signs`, several times faster on a smooth scan."""
    standing, owners, signs = find_plaques(cells.feet, cells.normals, cells.spacing)
    plaques = _Cells(*(part[standing] for part in cells))
    plaques = plaques._replace(
        area=sum_by(owners, cells.area), spacing=plaques.spacing * np.sqrt(np.bincount(owners))
    )
    return signs * _signs(plaques)[owners]


def _signs(cells: _Cells) -> np.ndarray:
    """The `(S,)` signs of the cells."""
    links, smoothness, convexity = link_cells(cells.feet, cells.normals, cells.spacing, cells.clean)
    levels = build_levels(links)
    poles = Dipoles(cells.feet, cells.area[:, None] * cells.normals, cells.area, cells.area / (2 * np.pi))

    # Each connected part faces its convex side.
    parts, signs = _ancestors(levels)
    part_signs = np.where(_outwardness(poles, signs, parts) < 0, -1, 1)
    cut = next(depth for depth, level in enumerate(levels) if _linked_nodes(level) <= MOST_PATCHES)
    below, above = levels[:cut], levels[cut:]
    parts, signs = _ancestors(above)
    patches = Level(above[0].links, np.arange(len(parts)), signs * part_signs[parts])

    # Winding numbers mend whatever is inside out. In an open scan they would flip what is right.
    dipoles = dipoles_by_level(poles, below)
    settled, closedness = settle_patches(dipoles, below, above, patches.signs)
    if closedness >= _CLOSED:
        patches = patches._replace(signs=settled)
    else:
        signs_of_land = _as_land(cells, poles, smoothness, [*below, patches], parts)
        if signs_of_land is not None:
            return signs_of_land

    # A thin part is a rod or a plate if it stands in the open, and a bore or a slit if it lies in a solid.
    thin = _thinnest(convexity)
    openness = np.clip(1 - 2 * blurred_windings(cells.feet[thin], dipoles, below, patches.signs), -1, 1)
    votes = np.zeros(len(convexity))
    votes[thin] = _THIN_VOTES * closedness * openness * convexity[thin]
    # Stray cells look thin too, and their votes must not add up to flip a patch that is mostly plain.
    return hand_down([*below, patches], votes, _PLAIN_VOTES * (np.abs(convexity) <= _THIN))


def _as_land(
    cells: _Cells, poles: Dipoles, smoothness: np.ndarray, levels: list[Level], parts: np.ndarray
) -> np.ndarray | None:
    """The signs of a scan that is land, and None for any other.

    Nothing links a roof or a crown to the ground, so the sky has a vote. `levels` lead from the cells to the
    patches, and `parts` gives each patch's connected part.
    """
    spread = np.var(cells.feet, axis=0)
    is_low = spread[2] < _LOW**2 * spread[:2].sum()
    is_wood = np.mean(cells.foliage > _FOLIAGE) > _WOODED
    if not is_low and not is_wood:
        return None

    has_plants = is_wood or np.mean(smoothness < _ROUGH) > _OVERGROWN
    is_leaf = has_plants & (smoothness < _SMOOTH)
    upward = cells.normals[:, 2]
    votes = upward * (_SKY_VOTES * _under_open_sky(cells.feet, cells.spacing) + _FOLIAGE_VOTES * is_leaf)

    # A part that faces down is turned over at once. Patch by patch, their links would hold some back.
    *below, patches = levels
    patch_of, signs = _ancestors(levels)
    faces_down = sum_by(parts[patch_of], votes * signs)[parts] < 0
    upright = patches._replace(signs=np.where(faces_down, -patches.signs, patches.signs))
    signs = hand_down([*below, upright], votes)
    if is_wood:
        return signs

    by_links = hand_down([*below, upright], np.zeros_like(votes))
    has_one_side = np.average(by_links * upward, weights=cells.area) > _LEAST_UPWARD
    underside = np.average(signs * upward < -_STEEP, weights=cells.area)
    faces_up = _outwardness(poles, signs, np.zeros(len(signs), np.int64))[0] > 0
    return signs if has_one_side and faces_up and underside < _MOST_UNDERSIDE else None


def _thinnest(convexity: np.ndarray) -> np.ndarray:
    """The cells whose neighbours lie most to one side of them."""
    thin = np.flatnonzero(np.abs(convexity) > _THIN)
    return thin[np.argsort(-np.abs(convexity[thin]))[:_MOST_THIN_CELLS]]


def _linked_nodes(level: Level) -> int:
    return int(np.count_nonzero(np.diff(level.links.indptr)))


def _ancestors(levels: list[Level]) -> tuple[np.ndarray, np.ndarray]:
    """For each node of the first level, its connected part and its sign within that."""
    parts, signs = levels[-1].parents, levels[-1].signs
    for level in levels[-2::-1]:
        parts = parts[level.parents]
        signs = signs[level.parents] * level.signs
    return parts, signs


def _outwardness(cells: Dipoles, signs: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """For each part, positive if on balance its normals point away from its centre, and up."""
    flux = signs[:, None] * cells.flux
    area = sum_by(parts, cells.area)
    offsets = cells.centres - (sum_by(parts, cells.area[:, None] * cells.centres) / area[:, None])[parts]
    squares = np.einsum("sd,sd->s", offsets, offsets) + cells.squared_radius
    radius = np.sqrt(sum_by(parts, cells.area * squares) / area)
    bulge = sum_by(parts, np.einsum("sd,sd->s", flux, offsets)) / (area * radius)
    return bulge + _UP_AGAINST_BULGE * sum_by(parts, flux[:, 2]) / area


def _under_open_sky(feet: np.ndarray, spacing: np.ndarray) -> np.ndarray:
    """`(S,)`: true for the highest cell of each upright column."""
    x, y = np.floor(feet[:, :2] / (_COLUMN * np.quantile(spacing, 0.75))).T
    columns = np.unique(x * (np.ptp(y) + 1) + y, return_inverse=True)[1]
    highest = np.full(columns.max() + 1, -np.inf)
    np.maximum.at(highest, columns, feet[:, 2])
    return feet[:, 2] == highest[columns]
