"""Points of a class that lie too thinly among the others to span a surface, such as puddles in a wood."""

import numpy as np

from tfpcd.geometry.neighbours import Tree, nearest

# A point is scattered if fewer than one in this many around it are of its class.
_RAREST = 40
_AROUND = 8


def scattered(points: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """`(N,)` booleans for `(N, 3)` points. It compares each class with a sample of one point in `_RAREST`."""
    found = np.zeros(len(points), bool)
    if len(points) < _RAREST * _AROUND or (classes == classes[0]).all():
        return found
    sample = np.random.default_rng(0).choice(len(points), len(points) // _RAREST, replace=False)
    tree = Tree(points[sample], _AROUND)
    # Where the nearest of the sample is of the point's own class, that class is hardly rare.
    suspect = classes[sample[tree.nearest(points, 1)[1][:, 0]]] != classes
    for value in np.unique(classes[suspect]):
        own = points[classes == value]
        rows = np.flatnonzero(suspect & (classes == value))
        to_own = nearest(own, points[rows], min(_AROUND, len(own)))[0][:, -1]
        found[rows] = to_own > tree.nearest(points[rows])[0][:, -1]
    return found
