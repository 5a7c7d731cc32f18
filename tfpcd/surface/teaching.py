"""The right answers to what the support stage asks of its networks, from the truth of a simulated scan."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tfpcd.generated.draws import Rng
from tfpcd.generated.rays import cast_rays
from tfpcd.generated.scans import Kind, Scan
from tfpcd.geometry.neighbours import nearest
from tfpcd.surface.beams import find_beams
from tfpcd.surface.bridges import bridge
from tfpcd.surface.gauge import READABLE_NOISE
from tfpcd.surface.search import kd_tree_search

# Sizes below this all mean that nothing is pooled.
_SMALLEST_SIZE = 0.5
# Noise and spacing are measured over this many points.
_AROUND = 32
# Normals with a smaller cosine lie on the two sides of a wall.
_OPPOSED = -0.7
# Scan lines are pooled until their points are this many mean distances from the surface to the lines apart.
_ALONG_LINES = 1.2
# Two beams met one surface if it passes the middle of their chord within this share of the chord's length.
_BEND = 0.15
# This many metres are allowed besides, for noise.
_RANGE_NOISE = 0.06
# The share of links that are taken wrongly on purpose, as the linker will take some.
_MISTAKES = 0.01


class Links(NamedTuple):
    """The linker's `(L, FEATURES)` inputs, and the `(L,)` right answers."""

    features: np.ndarray
    joined: np.ndarray


def right_pool_sizes(scan: Scan, rows: np.ndarray) -> np.ndarray:
    """How many points to pool at the `rows`: enough to tame the noise, and to even out scan lines."""
    distances, near = nearest(scan.clean, scan.clean[rows], min(_AROUND, len(scan.clean)))
    on_surface = scan.kinds == Kind.SURFACE
    heights = np.abs(((scan.points - scan.clean) * scan.normals).sum(1))[near]
    # The mean less the largest tenth, which outliers do not sway. Of a Gaussian it is 0.66 deviations.
    noise = np.sort(heights, 1)[:, : near.shape[1] * 9 // 10].mean(1) / 0.66
    # The far side of a thin wall gets pools of its own, so its points do not count.
    same_side = np.einsum("pkd,pd->pk", scan.normals[near], scan.normals[rows]) > _OPPOSED
    area = np.pi * distances[:, -1] ** 2 / np.maximum(same_side.sum(1), near.shape[1] / 2)
    sizes = scan.coherence * (noise / READABLE_NOISE) ** 2 / area
    if scan.in_lines:
        cover, owner = (part[:, 0] for part in nearest(scan.clean, scan.truth(4 * len(scan.points)).points))
        total, owned = (
            np.bincount(owner, weights, len(scan.clean))[near].sum(1) for weights in (cover, None)
        )
        in_line = np.median(distances[:, 1:5] / [1, 1, 2, 2], axis=1) + 1e-12
        sizes = np.maximum(sizes, _ALONG_LINES * total / np.maximum(owned, 1) / in_line)
    sizes = np.where(on_surface[near].mean(1) > 0.5, sizes, 0).clip(_SMALLEST_SIZE)
    places = scan.clean[rows]
    return np.exp(np.log(sizes)[nearest(places, places, 6)[1]].mean(1))


def in_foliage(scan: Scan, rows: np.ndarray) -> np.ndarray:
    """Whether most of the points around each of the `rows` lie on no surface."""
    near = nearest(scan.clean, scan.clean[rows], min(_AROUND, len(scan.clean)))[1]
    return np.asarray((scan.kinds[near] == Kind.LOOSE).mean(1) > 0.5)


def bridged(scan: Scan, rng: Rng) -> tuple[Scan, Links]:
    """A LiDAR frame after the bridging stage, when its links are known."""
    directions = scan.points / np.linalg.norm(scan.points, axis=1, keepdims=True)
    step = np.median(nearest(directions, directions, 2)[0][:, 1])
    points = tf.constant(scan.points, tf.float32)
    beams = find_beams(points, tf.constant(step, tf.float32), kd_tree_search)
    above = beams.above.numpy()

    middles = (scan.points + scan.points[above]) / 2
    ranges = np.linalg.norm(middles, axis=1)
    hits = cast_rays(scan.mesh, np.zeros(3), middles / ranges[:, None])
    chords = (scan.points[above] - scan.points)[hits.rays]
    # The distance from the hit to the chord's line, and no more than a fraction of the way to an end.
    missed = middles[hits.rays] * (hits.distances / ranges[hits.rays] - 1)[:, None]
    lengths = np.linalg.norm(chords, axis=1) + 1e-12
    across = np.linalg.norm(np.cross(missed, chords), axis=1) / lengths
    along = np.abs((missed * chords).sum(1)) / lengths
    joined = np.zeros(len(above), bool)
    joined[hits.rays] = np.maximum(across, along / 2) < _BEND * lengths + _RANGE_NOISE

    taken = joined & (rng.random(len(joined)) > _MISTAKES)
    added, sources, stays = (
        part.numpy() for part in bridge(points, beams, tf.constant(taken), tf.constant(np.inf))
    )
    rows = np.concatenate([stays, sources])
    filled = np.concatenate([scan.points[stays], added])
    clean = filled - (scan.points - scan.clean)[rows]
    scan = replace(scan, points=filled, clean=clean, normals=scan.normals[rows], kinds=scan.kinds[rows])
    linked = above != np.arange(len(above))
    return scan, Links(beams.features.numpy()[linked], joined[linked])
