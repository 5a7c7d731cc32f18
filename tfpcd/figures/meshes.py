"""Drawing a shaded mesh into an image."""

import numpy as np

from tfpcd.figures.rendering import LAMP, halved
from tfpcd.figures.views import View
from tfpcd.generated.rays import cast_rays
from tfpcd.geometry.cloud import Mesh
from tfpcd.geometry.sampling import face_normals

# The back of a face has another colour, so that holes and flipped parts show.
_FRONT, _BACK = np.array([0.62, 0.8, 1.0]), np.array([0.95, 0.78, 0.6])
_AMBIENT = 0.3
# The eye is so far away, in units of the view, that there is no perspective to speak of.
_DISTANCE = 1000.0
_RAYS_AT_ONCE = 300_000


def shaded_image(mesh: Mesh, view: View, size: int) -> np.ndarray:
    """A `(size, size, 3)` uint8 image of the mesh, with each face lit as the flat triangle that it is."""
    seen = Mesh((mesh.vertices - view.center) @ view.matrix, mesh.faces)
    steps = (np.arange(2 * size) + 0.5) / size - 1
    bands = np.array_split(-steps, -(-(len(steps) ** 2) // _RAYS_AT_ONCE))
    return halved(np.concatenate([_band(seen, steps, heights) for heights in bands]))


def _band(mesh: Mesh, across: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """The rows of the image at these heights, from 0 to 1."""
    corners = mesh.vertices[:, 1][mesh.faces.T]
    blur = 2 / len(across)
    mesh = Mesh(
        mesh.vertices,
        mesh.faces[(corners.max(0) > heights.min() - blur) & (corners.min(0) < heights.max() + blur)],
    )
    x, y = np.meshgrid(across, heights)
    directions = np.stack([x.ravel(), y.ravel(), np.full(x.size, -_DISTANCE)], 1) / _DISTANCE
    hits = cast_rays(mesh, np.array([0, 0, _DISTANCE]), directions)
    faces, face_of_hit = np.unique(hits.faces, return_inverse=True)
    normals = face_normals(mesh, faces)
    is_front = normals[:, 2:] > 0
    light = (np.where(is_front, normals, -normals) @ LAMP).clip(0, 1)
    paint = np.where(is_front, _FRONT, _BACK) * (_AMBIENT + (1 - _AMBIENT) * light[:, None])
    image = np.ones((x.size, 3))
    image[hits.rays] = paint[face_of_hit]
    return image.reshape(*x.shape, 3)
