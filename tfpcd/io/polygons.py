"""Checking a file's polygons and cutting them into triangles."""

from collections.abc import Sequence

import numpy as np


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
        for index in np.flatnonzero(folded):
            fans[index] = polygons[index][_cut_concave(vertices[polygons[index]], normals[index])]
        triangles.append(fans.reshape(-1, 3))
    return np.concatenate(triangles)


def _cut_concave(corners: np.ndarray, normal: np.ndarray) -> np.ndarray:
    """The triangles of a concave polygon, found in the plane of two axes in which it runs anticlockwise."""
    import manifold3d

    axis = int(np.abs(normal).argmax())
    flat = (corners - corners[0])[:, [(axis + 1) % 3, (axis + 2) % 3]] * [1, np.sign(normal[axis])]
    return np.asarray(manifold3d.triangulate([np.ascontiguousarray(flat)]))
