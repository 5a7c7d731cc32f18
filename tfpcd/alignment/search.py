"""The search for the best motion: many rough guesses, narrowed down on ever more points."""

import numpy as np

from tfpcd.alignment.motions import first_distinct, move, rigid, separations
from tfpcd.alignment.refining import Fits, misfits, refine
from tfpcd.alignment.targets import CloudTarget, MeshTarget, Target
from tfpcd.alignment.voting import guess_motions
from tfpcd.errors import UserError
from tfpcd.geometry.cloud import Mesh
from tfpcd.geometry.neighbours import distinct
from tfpcd.geometry.sampling import sample_surface

_FEWEST_POINTS = 10
# Points of each shape that the search looks at. The last fit is to the whole of the fixed shape.
_SAMPLE = 30_000
# How many motions each round takes, and how many points it fits them with.
_GUESSES, _GUESS_POINTS = 160, 150
_CONTENDERS, _CONTENDER_POINTS = 32, 600
_FINALISTS, _FINALIST_POINTS = 4, 4000
# A contender that fits this share of what the best one fits differs from it by a near symmetry.
_NEARLY_AS_GOOD = 0.85
# Points that the best motion leaves unexplained, on which its symmetric twins are tried.
_TELLING_POINTS = 200
# A pose near the start must fit this share of what the best pose fits.
_LEAST_OVERLAP = 0.25
# A motion is worse than another if its mean misfit is higher by this many standard errors.
_SIGNIFICANT = 3


def align(moving: np.ndarray | Mesh, fixed: np.ndarray | Mesh, seed: int = 0) -> np.ndarray:
    """The rigid motion that lays the most of `moving` on `fixed`, from any starting pose.

    Args:
        moving: `(N, 3)` points, or a mesh.
        fixed: The same, in the same units. Either shape may have parts that the other lacks.
        seed: Seeds the choice of points.

    Returns:
        A `(4, 4)` matrix for `move`. Where the fit near the starting pose is as good as any, as for a
        symmetric part that was roughly in place, it is that one.

    Raises:
        UserError: If a shape has fewer than 10 distinct points.
    """
    rng = np.random.default_rng(seed)
    points, fixed_points = _sample(moving, rng), _sample(fixed, rng)

    # Both shapes are centred, and scaled alike so that the smaller has a size near 1.
    centre, fixed_centre = np.median(points, axis=0), np.median(fixed_points, axis=0)
    scale = min(_size(points - centre), _size(fixed_points - fixed_centre))
    points, fixed_points = (points - centre) / scale, (fixed_points - fixed_centre) / scale
    target: Target
    if isinstance(fixed, Mesh):
        target = MeshTarget(Mesh((fixed.vertices - fixed_centre) / scale, fixed.faces))
    else:
        target = CloudTarget((fixed[distinct(fixed)[0]] - fixed_centre) / scale)
    unmoved = rigid(np.eye(3), (centre - fixed_centre) / scale)

    motion = _search(points, fixed_points, target, unmoved, rng)
    rotation, shift = motion[:3, :3], motion[:3, 3]
    return rigid(rotation, fixed_centre + scale * shift - rotation @ centre)


def _sample(shape: np.ndarray | Mesh, rng: np.random.Generator) -> np.ndarray:
    """Distinct points in a random order, so that the first few are a fair sample too."""
    if isinstance(shape, Mesh):
        return sample_surface(shape, _SAMPLE, rng)[0]
    rows = distinct(shape)[0]
    if len(rows) < _FEWEST_POINTS:
        raise UserError(f"Aligning needs at least {_FEWEST_POINTS} distinct points, not {len(rows)}.")
    return shape[rng.choice(rows, min(len(rows), _SAMPLE), replace=False)]


def _size(centred: np.ndarray) -> float:
    """A radius that strays do not inflate."""
    return float(np.quantile(np.linalg.norm(centred, axis=1), 0.9))


def _search(
    points: np.ndarray, fixed: np.ndarray, target: Target, unmoved: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    guesses, spacing = guess_motions(points, fixed, rng)
    guesses = first_distinct(points, guesses, spacing, _GUESSES)
    rough = refine(points[:_GUESS_POINTS], CloudTarget(fixed), guesses, 2 * spacing, steps=7)

    starts = first_distinct(points, rough.motions, spacing, _CONTENDERS)
    contenders = refine(points[:_CONTENDER_POINTS], target, starts, spacing / 2, steps=8)

    leader = refine(points[:_FINALIST_POINTS], target, contenders.motions[:1], contenders.cutoff, steps=8)
    twins = _promising_twins(points, target, contenders, leader, spacing)
    in_place = refine(points[:_FINALIST_POINTS], target, unmoved[None], 4 * spacing, steps=30).motions
    starts = np.concatenate([contenders.motions[:_FINALISTS], twins, in_place, unmoved[None]])
    starts = first_distinct(points, starts, spacing / 4, len(starts))
    finalists = refine(points[:_FINALIST_POINTS], target, starts, spacing / 2, steps=12)

    winner = _choose(points, target, finalists, unmoved, reach=2 * spacing)
    return refine(points, target, winner[None], 2 * finalists.cutoff, steps=6).motions[0]


def _promising_twins(
    points: np.ndarray, target: Target, contenders: Fits, leader: Fits, spacing: float
) -> np.ndarray:
    """Poses that the body's symmetry allows, and that best explain what the leader does not.

    A flange with one keyway fits almost as well at every angle, and the votes are too coarse to see the
    keyway. But each good contender shows one symmetry of the body, and two symmetries in a row make another.
    So a few dozen contenders give a thousand poses, among which only the misfit points have to choose.
    """
    fitted = (1 - contenders.misfits).sum(1)
    good = contenders.motions[fitted >= _NEARLY_AS_GOOD * fitted[0]]
    symmetries = good @ np.linalg.inv(good[0])
    twins = (symmetries[:, None] @ good).reshape(-1, 4, 4)
    twins = first_distinct(points, twins, spacing / 8, len(twins))

    # Misfits far from the target are clutter, which no twin explains.
    gaps = target.contacts(move(points, leader.motions[0]), 2 * spacing).gaps
    telling = points[(leader.cutoff < gaps) & (gaps < 2 * spacing)][:_TELLING_POINTS]
    if not len(telling):
        return twins[:0]
    cutoff = max(leader.cutoff, spacing / 8)
    scores = misfits(telling, target, twins, cutoff).sum(1)
    return first_distinct(points, twins[np.argsort(scores)], spacing / 2, _FINALISTS)


def _choose(
    points: np.ndarray, target: Target, finalists: Fits, unmoved: np.ndarray, reach: float
) -> np.ndarray:
    """The motion nearest `unmoved` that the points do not speak against.

    All the points decide, since what tells two poses apart may be a few in a thousand.
    """
    motions, cutoff = finalists.motions, finalists.cutoff
    losses = misfits(points, target, motions, cutoff)
    best = losses.sum(1).argmin()
    is_acceptable = _no_worse(losses, losses[best])

    # Two halves of a room overlap more when one is turned round. So a pose near the start may overlap less
    # than the best, as long as no more of its points hover over the target.
    moves = separations(points, motions, unmoved)
    fitted = (1 - losses).sum(1)
    for row in np.flatnonzero((moves < reach) & (fitted > _LEAST_OVERLAP * fitted[best]) & ~is_acceptable):
        own, rival = (_hovering(move(points, motions[i]), target, cutoff, reach) for i in (row, best))
        is_acceptable[row] = _no_worse(own, rival)
    return motions[np.where(is_acceptable, moves, np.inf).argmin()]


def _hovering(points: np.ndarray, target: Target, cutoff: float, reach: float) -> np.ndarray:
    """1 for each point that is over the target but not on it, and 0 for the others."""
    contacts = target.contacts(points, reach)
    return ((cutoff < contacts.gaps) & (contacts.gaps < reach) & contacts.is_over).astype(float)


def _no_worse(losses: np.ndarray, rival: np.ndarray) -> np.ndarray:
    """Whether `losses[..., N]` are not significantly above the `rival[N]`, by a paired test."""
    excess = losses - rival
    return excess.mean(-1) <= _SIGNIFICANT * excess.std(-1) / np.sqrt(len(rival))
