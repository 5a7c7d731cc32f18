"""Improving rough motions by iterated closest points.

Each step moves the points towards the planes that touch the target (Chen and Medioni 1992), under Tukey's
weights, so that points beyond a cutoff have no pull. The cutoff shrinks step by step to what the noise
needs. Defects, clutter and parts that the target lacks end up outside it.
"""

from typing import NamedTuple

import numpy as np

from tfpcd.alignment.motions import move, rigid
from tfpcd.alignment.targets import Contacts, Target

# The cutoff shrinks by this factor a step, which leaves the fit time to follow.
_SHRINK = 0.7
# Tukey's usual cutoff of 4.685 standard deviations, in medians of the absolute error.
_MEDIANS_IN_CUTOFF = 4.685 / 0.6745
# In the unit frame. Points with no noise would otherwise shrink the cutoff to nothing.
_LEAST_CUTOFF = 3e-4
# The share of the cutoff under which a gap is as good as none.
_TIGHT = 0.02
# Holds still the directions in which a shape slides along itself.
_DAMPING = 1e-6
# Points that do not match would fit best if they shrank to one spot, so a step scales by no more than this.
_MOST_GROWTH = 0.03


class Fits(NamedTuple):
    """`motions[H, 4, 4]`, the best first, with each point's `misfits[H, N]` under the final `cutoff`."""

    motions: np.ndarray
    misfits: np.ndarray
    cutoff: float


def refine(
    points: np.ndarray, target: Target, motions: np.ndarray, cutoff: float, steps: int, scaling: bool = False
) -> Fits:
    """Improves all of `motions[H, 4, 4]` together. They share one cutoff, so their misfits compare.

    With `scaling`, the motions may also change the points' size.
    """
    for _ in range(steps):
        moved = move(points, motions)
        contacts = _contacts(moved, target, cutoff)
        motions = _step(moved, contacts, cutoff, scaling) @ motions
        best_gaps = contacts.gaps[_costs(contacts.gaps, cutoff).argmin()]
        if (best_gaps < cutoff).any():
            needed = _MEDIANS_IN_CUTOFF * float(np.median(best_gaps[best_gaps < cutoff]))
            cutoff = max(min(needed, cutoff), _SHRINK * cutoff, _LEAST_CUTOFF)
    contacts = _contacts(move(points, motions), target, cutoff)
    order = np.argsort(_costs(contacts.gaps, cutoff), kind="stable")
    return Fits(motions[order], _misfits(contacts.gaps[order], cutoff), cutoff)


def misfits(points: np.ndarray, target: Target, motions: np.ndarray, cutoff: float) -> np.ndarray:
    """`(H, N)`: Tukey's loss of each point after each motion, from 0 on the target to 1 past the cutoff."""
    return _misfits(_contacts(move(points, motions), target, cutoff).gaps, cutoff)


def _misfits(gaps: np.ndarray, cutoff: float) -> np.ndarray:
    return 1 - _closeness(gaps, cutoff) ** 3


def _costs(gaps: np.ndarray, cutoff: float) -> np.ndarray:
    """`(H,)` Cauchy losses for ranking, under which a tight fit of a part beats a loose fit of the whole."""
    return np.log1p(np.square(np.minimum(gaps / cutoff, 1) / _TIGHT)).sum(1)


def _closeness(gaps: np.ndarray, cutoff: float) -> np.ndarray:
    return (1 - np.square(gaps / cutoff)).clip(0)


def _contacts(moved: np.ndarray, target: Target, cutoff: float) -> Contacts:
    """The contacts of `moved[H, N, 3]`, with those two leading axes."""
    flat = target.contacts(moved.reshape(-1, 3), cutoff)
    return Contacts(*(field.reshape(*moved.shape[:2], *field.shape[1:]) for field in flat))


def _step(moved: np.ndarray, contacts: Contacts, cutoff: float, scaling: bool) -> np.ndarray:
    """The small motions that minimise the weighted squares of the heights, by one Gauss-Newton step."""
    from scipy.spatial.transform import Rotation

    pivots = moved.mean(1)
    arms = moved - pivots[:, None]
    normals = contacts.normals
    by_growth = np.vecdot(arms, normals)[..., None] if scaling else np.zeros_like(arms[..., :1])
    slopes = np.concatenate([np.cross(arms, normals), normals, by_growth], axis=2)
    # Points past the border would pull towards more overlap (Turk and Levoy 1994).
    weights = _closeness(contacts.gaps, cutoff) ** 2 * contacts.trust * contacts.is_over
    weighted = (slopes * weights[..., None]).mT
    curvature = weighted @ slopes + _DAMPING * moved.shape[1] * np.eye(7)
    solution = np.linalg.solve(curvature, -weighted @ contacts.heights[..., None])[..., 0]
    turns, shifts, growths = np.split(solution, [3, 6], axis=1)
    factors = np.exp(growths.clip(-_MOST_GROWTH, _MOST_GROWTH))
    rotations = Rotation.from_rotvec(turns).as_matrix() * factors[..., None]
    return rigid(rotations, pivots + shifts - np.einsum("hij,hj->hi", rotations, pivots))
