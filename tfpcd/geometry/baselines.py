"""Upsampling without learning, to measure the networks against."""

import heapq
import math

import numpy as np

from tfpcd.errors import UserError
from tfpcd.geometry.neighbours import distinct, nearest

_LARGEST_STEP = 4


def midpoint_upsample(points: np.ndarray, count: int) -> np.ndarray:
    """`(count, 3)` points: midpoints between near neighbours, thinned by farthest-point sampling."""
    points = np.asarray(points, dtype=np.float64)
    points = points[distinct(points)[0]]
    if len(points) < 2:
        raise UserError(f"Midpoint interpolation needs at least 2 distinct points, not {len(points)}.")
    if count < 1:
        raise UserError(f"count must be at least 1, not {count}.")
    while len(points) != count:
        goal = min(count, _LARGEST_STEP * len(points))
        k = min(2 * math.ceil(goal / len(points)), len(points))
        candidates = ((points[:, None] + points[nearest(points, points, k)[1]]) / 2).reshape(-1, 3)
        candidates = candidates[distinct(candidates)[0]]
        if len(candidates) <= len(points) < count:
            raise UserError("The points lie too close together to put others between them.")
        points = candidates[farthest_points(candidates, min(goal, len(candidates)))]
    return points


def farthest_points(points: np.ndarray, count: int) -> np.ndarray:
    """The rows of `count` of the points: the first, then always the one farthest from those chosen."""
    from scipy.spatial import cKDTree

    # Median splits recurse so deep on points that share a coordinate that they overflow a thread's stack.
    tree = cKDTree(points, balanced_tree=False)
    gaps = np.linalg.norm(points - points[0], axis=1)
    chosen = [0]
    # Gaps only shrink, so a stale entry is put right when it comes to the top.
    heap = [(-gap, row) for row, gap in enumerate(gaps.tolist()) if row]
    heapq.heapify(heap)
    while len(chosen) < count:
        key, row = heap[0]
        gap = gaps.item(row)
        if gap < -key:
            heapq.heapreplace(heap, (-gap, row))
            continue
        chosen.append(heapq.heappop(heap)[1])
        near = np.array(tree.query_ball_point(points[row], gap))
        gaps[near] = np.minimum(gaps[near], np.sqrt(np.square(points[near] - points[row]).sum(1)))
    return np.array(chosen)
