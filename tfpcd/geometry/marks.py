"""A few numbers by which a shape is recognised under another name, or in another format."""

import numpy as np

from tfpcd.geometry.cloud import Cloud, Mesh
from tfpcd.geometry.sampling import face_areas

# Perpendicular, and askew to the axes, about which many shapes are symmetric.
_DIRECTIONS = np.array([[2, 3, 6], [3, -6, 2], [6, 2, -3]]) / 7


def shape_mark(shape: Mesh | Cloud) -> np.ndarray:
    """The second, third and fourth central moments of the surface along three directions, at unit size.

    They do not depend on the shape's place, its units, or the order of its points. A mesh's are exact, so its
    triangulation does not matter either, and a sample of it has nearly the same. Its area must not be zero.
    """
    if isinstance(shape, Mesh):
        heights = (_DIRECTIONS @ shape.vertices.T).take(shape.faces.T, 1)
        areas = face_areas(shape)
        second, third, fourth = _triangle_moments(heights, areas / areas.sum())
    else:
        heights = _DIRECTIONS @ shape.points.T
        heights -= heights.mean(1, keepdims=True)
        squares = heights * heights
        second = squares.mean(1)
        third = (squares * heights).mean(1)
        fourth = (squares * squares).mean(1)
    size = np.sqrt(second.sum())
    return np.concatenate([second / size**2, third / size**3, fourth / size**4])


def _triangle_moments(heights: np.ndarray, weights: np.ndarray) -> list[np.ndarray]:
    """From the `(directions, 3 corners, F)` heights of triangles, and their `(F,)` shares of the area.

    Over a triangle, the mean k-th power of the height is the mean of all products of k of its corners'
    heights, of which there are (k + 1)(k + 2) / 2.
    """
    mean = heights.mean(1) @ weights
    a, b, c = (heights - mean[:, None, None]).swapaxes(0, 1)
    # The sums of all products of k heights: of a alone, of a and b, and of all three.
    of_a, of_ab, of_abc = a, a + b, a + b + c
    moments = []
    for k in (2, 3, 4):
        of_a = of_a * a
        of_ab = of_ab * b + of_a
        of_abc = of_abc * c + of_ab
        moments.append(of_abc @ weights / ((k + 1) * (k + 2) / 2))
    return moments
