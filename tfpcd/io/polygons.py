"""Checking a file's polygons and cutting them into triangles."""

from collections.abc import Sequence

import numpy as np

# Cutting a concave polygon takes time in the square of its corners, or worse.
_MAX_CONCAVE_CORNERS = 2000


def by_size(polygons: Sequence[Sequence[int]]) -> list[np.ndarray]:
    """Gathers polygons into one `(F, K)` array for each number of corners `K`."""
    groups: dict[int, list[Sequence[int]]] = {}
    for polygon in polygons:
        groups.setdefault(len(polygon), []).append(polygon)
    try:
        return [np.array(group, dtype=np.int64) for group in groups.values()]
    except OverflowError as error:
        raise ValueError("a face refers to a vertex that the file does not have") from error


def parse_polygons(lines: Sequence[bytes], skip: int = 0) -> list[np.ndarray]:
    """Parses lines of `K i1 ... iK`, after `skip` other values and before any more, as `by_size` does."""
    if not lines:
        return []
    try:
        rows = np.loadtxt(lines, dtype=np.int64, ndmin=2, comments=None)[:, skip:]
        if rows.size and (rows[:, 0] == rows[0, 0]).all() and 0 <= rows[0, 0] < rows.shape[1]:
            return [rows[:, 1 : 1 + rows[0, 0]]]
    except ValueError:
        pass  # The polygons differ in size, or have colours.
    return by_size([_polygon(line, skip) for line in lines])


def _polygon(line: bytes, skip: int) -> list[int]:
    words = line.split()[skip:]
    if words and words[0].isdigit():
        corners = words[1 : 1 + int(words[0])]
        if len(corners) == int(words[0]) and all(map(bytes.isdigit, corners)):
            return list(map(int, corners))
    raise ValueError(f"{line.strip()[:60].decode(errors='replace')!r} is not a whole face")


def triangulate(vertices: np.ndarray, groups: Sequence[np.ndarray]) -> np.ndarray:
    """The `(F, 3)` triangles that cover groups of polygons. Those with under three corners give none."""
    triangles = [np.empty((0, 3), np.int64)]
    for polygons in groups:
        size = polygons.shape[1]
        if size < 3 or not len(polygons):
            continue
        if not 0 <= polygons.min() <= polygons.max() < len(vertices):
            raise ValueError(f"a face refers to a vertex that is not among its {len(vertices):,}")
        polygons = polygons.astype(np.int64, copy=False)
        if size == 3:
            triangles.append(polygons)
            continue
        fans = polygons[:, [[0, corner, corner + 1] for corner in range(1, size - 1)]]
        spokes = vertices[polygons[:, 1:]] - vertices[polygons[:, :1]]
        areas = np.cross(spokes[:, :-1], spokes[:, 1:])
        normals = areas.sum(axis=1)
        # A fan covers its polygon unless one of its triangles faces backwards.
        folded = np.einsum("fkd,fd->fk", areas, normals).min(axis=1) < -1e-9 * (normals**2).sum(axis=1)
        if size <= _MAX_CONCAVE_CORNERS:
            for index in np.flatnonzero(folded):
                fans[index] = polygons[index][_clip_ears(vertices[polygons[index]], normals[index])]
        triangles.append(fans.reshape(-1, 3))
    return np.concatenate(triangles)


def _clip_ears(corners: np.ndarray, normal: np.ndarray) -> np.ndarray:
    """Triangles of a concave polygon: repeatedly cuts off a convex corner that holds no other corner."""
    axis = int(np.abs(normal).argmax())
    flat = corners[:, (axis + 1) % 3] + 1j * np.sign(normal[axis]) * corners[:, (axis + 2) % 3]
    left, triangles, misses = list(range(len(corners))), [], 0
    while len(left) > 3:
        a, b, c = flat[left[:3]]
        others = flat[left[3:]]
        others = others[(others != a) & (others != b) & (others != c)]
        sides = [
            (np.conj(end - start) * (others - start)).imag >= 0 for start, end in ((a, b), (b, c), (c, a))
        ]
        is_ear = (np.conj(b - a) * (c - b)).imag > 0 and not np.all(sides, axis=0).any()
        if is_ear or misses >= len(left):  # A polygon that crosses itself may have no ear.
            triangles.append(left[:3])
            del left[1]
            misses = 0 if is_ear else misses
        else:
            left.append(left.pop(0))
            misses += 1
    return np.array([*triangles, left])
