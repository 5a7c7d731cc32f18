"""How sharply a surface bends at points on it."""

import numpy as np

from tfpcd.errors import UserError
from tfpcd.geometry.neighbours import Tree, distinct
from tfpcd.geometry.normals import estimate_normals

_CHUNK = 65_536


def estimate_curvature(points: np.ndarray, normals: np.ndarray | None = None, k: int = 16) -> np.ndarray:
    """The root mean square of the two principal curvatures: 1/r on a sphere, 0.71/r on a cylinder.

    It is the rate at which the normal turns among each point's neighbours, so a crease scores about one
    over the point spacing. It uses neither a mesh's connectivity nor the normals' signs, so unwelded,
    double-sided and inconsistently wound meshes score as clean ones do.

    Args:
        points: `(N, 3)` points on the surface.
        normals: `(N, 3)` unit normals, such as those of the faces sampled. Estimated if not given.
        k: The size of a neighbourhood.

    Returns:
        `(N,)` non-negative values, in inverse units of length.
    """
    rows, inverse = distinct(points)
    if len(rows) < 3:
        raise UserError(f"curvature needs at least 3 distinct points, not {len(rows)}")
    points = points[rows]
    normals = estimate_normals(points, k) if normals is None else normals[rows]
    tree = Tree(points, min(k, len(points)))
    curvature = np.empty(len(points))
    for start in range(0, len(points), _CHUNK):
        chunk = slice(start, start + _CHUNK)
        distances, near = tree.nearest(points[chunk])
        cosines = np.abs(np.einsum("nkd,nd->nk", normals[near], normals[chunk]))
        squared_chords = np.maximum(2 - 2 * cosines, 0)
        curvature[chunk] = np.sqrt(squared_chords.sum(1) / np.square(distances).sum(1))
    return curvature[inverse]
