"""The colours of a mesh.

Shapes: N measured points, Q places, F faces.
"""

import numpy as np

from tfpcd.geometry.cloud import Mesh
from tfpcd.geometry.neighbours import Tree
from tfpcd.surface.blending import BLEND_NEIGHBOURS, blend

# Each channel is cut into this many steps. Triangles merge only within one step of all three.
_STEPS = 12


class Paint:
    """The `(N, 3)` colours of `(N, 3)` measured points, at any place."""

    def __init__(self, points: np.ndarray, colours: np.ndarray) -> None:
        self._tree = Tree(points, BLEND_NEIGHBOURS)
        self._colours = colours
        self._brightest = float(np.nan_to_num(colours).max()) or 1.0

    def colours(self, places: np.ndarray) -> np.ndarray:
        """`(Q, 3)`, of the measured colours' type."""
        distances, rows = self._tree.nearest(places)
        return blend(self._colours, rows, distances)

    def shades(self, places: np.ndarray) -> np.ndarray:
        """`(Q,)` labels, which are equal for colours that are nearly so."""
        steps = np.nan_to_num(self.colours(places)) / self._brightest * _STEPS
        return steps.clip(0, _STEPS - 1).astype(np.int32) @ _STEPS ** np.arange(3, dtype=np.int32)

    def face_shades(self, mesh: Mesh) -> np.ndarray:
        """`(F,)` labels. A face that lies between two shades has another label than those within either."""
        corners = self.shades(mesh.vertices)[mesh.faces.T]
        return corners.min(0) * _STEPS**3 + corners.max(0)
