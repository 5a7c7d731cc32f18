"""Settling the signs of whole patches by winding numbers.

On a closed surface whose normals all point out, the winding number is 1/2 everywhere (Gauss). A part that is
inside out misses that value, however well it agrees with itself. So patches are flipped until the most
probes on the surface have it. Far patches count as one dipole each (Barill et al. 2018).

Shapes: S cells, P patches, Q probes, M moves.
"""

from typing import NamedTuple

import numpy as np

from tfpcd.geometry.ranges import join_ranges
from tfpcd.surface.orientation.patches import Level

MOST_PATCHES = 96
_PROBES_A_PATCH = 5
# A patch counts as one dipole from this many times its radius.
_FAR = 2.0
# How far from 1/2 a winding number may be and still count. An open sheet, near 0, then gains nothing.
_TOLERANCE = 0.3
# Over this many spacings, a blurred winding number does not see a thin part.
_BLUR = 1.5
# The worth of a unit length of links that agree, against a unit area with the right winding number.
_LINK_WORTH = 0.05


class Dipoles(NamedTuple):
    """The nodes of a level, as seen from afar: their `flux` is the sum of area times normal."""

    centres: np.ndarray
    flux: np.ndarray
    area: np.ndarray
    squared_radius: np.ndarray

    def joined(self, level: Level) -> "Dipoles":
        """Those of the next level."""
        area = level.total(self.area)
        centres = level.total(self.area[:, None] * self.centres) / area[:, None]
        spread = self.squared_radius + _squared(self.centres - centres[level.parents])
        flux = level.total(level.signs[:, None] * self.flux)
        return Dipoles(centres, flux, area, level.total(self.area * spread) / area)


def dipoles_by_level(cells: Dipoles, below: list[Level]) -> list[Dipoles]:
    """From the cells up to the patches that the last of the levels makes."""
    dipoles = [cells]
    for level in below:
        dipoles.append(dipoles[-1].joined(level))
    return dipoles


def blurred_windings(
    probes: np.ndarray, dipoles: list[Dipoles], below: list[Level], signs: np.ndarray
) -> np.ndarray:
    """The `(Q,)` winding numbers under the patches' `signs`, blurred so that thin parts do not show."""
    patches = _largest(dipoles[-1])
    return signs[patches] @ _windings(probes, patches, dipoles, below, _BLUR)


def settle_patches(
    dipoles: list[Dipoles], below: list[Level], above: list[Level], signs: np.ndarray
) -> tuple[np.ndarray, float]:
    """Improves the signs of the patches between two runs of levels.

    Args:
        dipoles: Those of each level, from the cells up to the patches.
        below: The levels from the cells up to the patches.
        above: The levels from the patches up, whose nodes are the groups that may flip together.
        signs: The patches' signs so far.

    Returns:
        Their new signs, and how closed the scan is: near 1 for a closed surface, near 0 for a flat sheet.
    """
    patch_of = np.arange(len(dipoles[0].area))
    for level in below:
        patch_of = level.parents[patch_of]
    patches = _largest(dipoles[-1])
    probes = dipoles[0].centres[_some_members(patch_of, patches)]
    windings = _windings(probes, patches, dipoles, below, blur=0)
    weights = np.repeat(dipoles[-1].area[patches], _PROBES_A_PATCH)
    weights = (weights / weights.sum()).astype(np.float32)
    # The links along a unit length grow in number with the root of the cells' count.
    links = above[0].links[patches][:, patches].toarray() * (_LINK_WORTH / np.sqrt(len(patch_of)))
    moves = _moves(patches, above)

    best = signs[patches].astype(np.float32)
    for _ in range(MOST_PATCHES):
        tries = moves * best
        closedness = np.exp(-np.square((tries @ windings - 0.5) / _TOLERANCE)) @ weights
        chosen = np.argmax(closedness + ((tries @ links) * tries).sum(1) / 4)
        best = tries[chosen]
        if chosen == 0:
            break
    settled = signs.copy()
    settled[patches] = best
    return settled, float(closedness[chosen])


def _largest(patches: Dipoles) -> np.ndarray:
    return np.argsort(-patches.area)[:MOST_PATCHES]


def _squared(vectors: np.ndarray) -> np.ndarray:
    return np.einsum("nd,nd->n", vectors, vectors)


def _members(parents: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The nodes in order of their parent, and each parent's first place and count among them."""
    counts = np.bincount(parents)
    return np.argsort(parents, kind="stable"), np.cumsum(counts) - counts, counts


def _some_members(patch_of: np.ndarray, patches: np.ndarray) -> np.ndarray:
    """The `(Q,)` cells at which the patches are probed."""
    order, starts, counts = _members(patch_of)
    shares = (np.arange(_PROBES_A_PATCH) + 0.5) / _PROBES_A_PATCH
    return order[starts[patches, None] + (counts[patches, None] * shares).astype(np.int64)].ravel()


def _windings(
    probes: np.ndarray, patches: np.ndarray, dipoles: list[Dipoles], below: list[Level], blur: float
) -> np.ndarray:
    """`(P, Q)`: what each patch adds to the winding number at each probe. Near nodes are opened up."""
    pair = np.arange(len(patches) * len(probes))
    nodes = patches[pair // len(probes)]
    signs = np.ones(len(pair))
    windings = np.zeros(len(pair))
    for depth in reversed(range(len(dipoles))):
        seen = dipoles[depth]
        offsets = seen.centres.take(nodes, 0) - probes.take(pair % len(probes), 0)
        squares = _squared(offsets) + blur**2
        squared_radius = seen.squared_radius[nodes]
        near = (squares < _FAR**2 * squared_radius) & (depth > 0)
        softened = np.maximum(squares, squared_radius)
        angles = (
            signs * np.einsum("nd,nd->n", offsets, seen.flux.take(nodes, 0)) / (softened * np.sqrt(softened))
        )
        windings += np.bincount(pair, np.where(near, 0, angles), len(windings))
        if depth:
            level, opened = below[depth - 1], nodes[near]
            order, starts, counts = _members(level.parents)
            places, parents = join_ranges(starts[opened], starts[opened] + counts[opened])
            nodes = order[places]
            pair = pair[near][parents]
            signs = signs[near][parents] * level.signs[nodes]
    return (windings / (4 * np.pi)).reshape(len(patches), len(probes)).astype(np.float32)


def _moves(patches: np.ndarray, above: list[Level]) -> np.ndarray:
    """`(M, P)` factors that flip one node of any level, or all but that node. The first flips nothing."""
    groups, nodes = [], patches
    for level in above:
        groups.append(np.unique(nodes)[:, None] == nodes)
        nodes = level.parents[nodes]
    flipped = np.concatenate(groups)
    same_part = nodes[flipped.argmax(1), None] == nodes
    flipped = np.concatenate([np.zeros_like(flipped[:1]), flipped, same_part & ~flipped])
    return np.where(flipped, -1, 1).astype(np.float32)
