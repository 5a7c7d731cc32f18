"""Finding how a copy of a part is turned, when it does not stand as the others do."""

import numpy as np

from tfpcd.alignment import align, move
from tfpcd.anomalies.template import Template, unit_sized
from tfpcd.geometry.sampling import thinned

UNTURNED = np.eye(3)
_SEARCH_POINTS = 10_000
# The search is slow, so it is spared where two shapes' proportions differ by more than this, in radii.
_ALIKE = 0.05
# Points more radii than this from the centre are strays, which would sway the proportions.
_FARTHEST = 2.0


def find_turn(points: np.ndarray, template: Template) -> np.ndarray | None:
    """The `(3, 3)` rotation that makes `(N, 3)` points stand as the template, or None for another shape."""
    own, good = (_at_unit_size(thinned(cloud, _SEARCH_POINTS)) for cloud in (points, template.pool))
    if np.abs(_proportions(own) - _proportions(good)).max() > _ALIKE:
        return None
    return align(own, good)[:3, :3]


def _at_unit_size(points: np.ndarray) -> np.ndarray:
    return move(points, unit_sized(points))


def _proportions(points: np.ndarray) -> np.ndarray:
    """Numbers that no turn changes: the spread along each principal axis, and quartiles of the radius."""
    radii = np.linalg.norm(points, axis=1)
    spreads = np.sqrt(np.linalg.eigvalsh(np.cov(points[radii < _FARTHEST].T)).clip(0))
    return np.concatenate([spreads, np.quantile(radii, [0.25, 0.5, 0.75])])
