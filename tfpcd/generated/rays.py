"""Casting many rays from one place at a mesh.

Embree has no wheel for Linux on arm64, and trimesh's own caster takes seconds. Rays from one place need no
tree: seen from there, each ray is a point of a picture, and each triangle covers a few of them.
"""

from typing import NamedTuple

import numpy as np

from tfpcd.geometry.cloud import Mesh
from tfpcd.geometry.ranges import join_ranges

_NEAREST_DEPTH = 1e-6


class Hits(NamedTuple):
    """The `rays` that hit something, the `distances` at which they first did, and the `faces` there."""

    rays: np.ndarray
    distances: np.ndarray
    faces: np.ndarray


def view_axes(forward: np.ndarray) -> np.ndarray:
    """Unit rows that point right, up and forward."""
    forward = forward / np.linalg.norm(forward)
    right = np.cross(forward, [0, 0, 1] if abs(forward[2]) < 0.99 else [0, 1, 0])
    right /= np.linalg.norm(right)
    return np.stack([right, np.cross(right, forward), forward])


def cast_rays(mesh: Mesh, origin: np.ndarray, directions: np.ndarray) -> Hits:
    """The first hits of `(R, 3)` unit directions, all within 80 degrees of their mean.

    A face counts only if it lies wholly in front of the origin.
    """
    axes = view_axes(directions.mean(0))
    rays = axes @ directions.T
    vertices = axes @ (mesh.vertices - origin).T
    faces = np.flatnonzero((vertices[2] > _NEAREST_DEPTH)[mesh.faces].all(1))
    corners = vertices[:, mesh.faces[faces].T]
    pixels, outlines = rays[:2] / rays[2], corners[:2] / corners[2]
    ray, face = _candidates(pixels, outlines.min(1), outlines.max(1))

    # Barycentric weights in the picture. The inverse of depth is linear there.
    first, second = outlines[:, 1] - outlines[:, 0], outlines[:, 2] - outlines[:, 0]
    x, y = pixels[:, ray] - outlines[:, 0, face]
    with np.errstate(divide="ignore", invalid="ignore"):
        area = first[0] * second[1] - first[1] * second[0]
        u = x * (second[1] / area)[face] - y * (second[0] / area)[face]
        v = y * (first[0] / area)[face] - x * (first[1] / area)[face]
        inside = np.flatnonzero((u >= 0) & (v >= 0) & (u + v <= 1))
    ray, face, u, v = ray[inside], face[inside], u[inside], v[inside]
    nearness = (np.stack([1 - u - v, u, v]) / corners[2][:, face]).sum(0)

    nearest = np.zeros(len(directions))
    seen = np.zeros(len(directions), int)
    np.maximum.at(nearest, ray, nearness)
    in_front = nearness == nearest[ray]
    seen[ray[in_front]] = faces[face[in_front]]
    hit = np.flatnonzero(nearest)
    return Hits(hit, 1 / (nearest[hit] * rays[2, hit]), seen[hit])


def _candidates(pixels: np.ndarray, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of a `(2, R)` pixel and a `(2, F)` box that share a cell of a grid."""
    size = int(pixels.shape[1] ** 0.5) + 1
    start = pixels.min(1, keepdims=True)
    extent = np.ptp(pixels, axis=1, keepdims=True) + 1e-12

    def cell(places: np.ndarray) -> np.ndarray:
        return ((places - start) / extent * size).clip(0, size - 1).astype(int)

    column, row = cell(pixels)
    by_cell = np.argsort(row * size + column)
    before = np.append(0, np.cumsum(np.bincount(row * size + column, minlength=size * size)))
    boxes = np.flatnonzero(((high >= start) & (low <= start + extent)).all(0))
    (left, bottom), (right, top) = cell(low[:, boxes]), cell(high[:, boxes])
    rows, box = join_ranges(bottom, top + 1)
    places, strip = join_ranges(before[rows * size + left[box]], before[rows * size + right[box] + 1])
    return by_cell[places], boxes[box[strip]]
