"""A scan's surface as the mesher reads it: around the origin, with the usual spacing as its unit.

Shapes: Q queries.
"""

import numpy as np

from tfpcd.errors import UserError
from tfpcd.surface.meshing.cells import NEIGHBOURS, Cells, tolerance_for
from tfpcd.surface.meshing.fitting import Target
from tfpcd.surface.meshing.triangles import dot, length
from tfpcd.surface.orientation import orient
from tfpcd.surface.orientation.patches import link_cells
from tfpcd.surface.whole import WholeSurface

# No query moves by more spacings than this, so that it does not jump to another sheet.
_LONGEST_MOVE = 0.8
# A cell is trusted fully up to this many spacings along the surface.
_TRUSTED = 1.5
# From this many on, it is not trusted at all.
_UNTRUSTED = 2.4
# The mean cosine between the normals and the directions from the middle, under which a scan is of a room.
_FROM_INSIDE = -0.5
# The cells of a haze are this many times as sparse as the usual one.
_SPARSE = 3.0
# They are also less smooth than this.
_SMOOTH = 0.88
_CHUNK = 1 << 18


class LocalSurface:
    """The firm cells of a surface, with signed normals.

    Attributes:
        unit: The usual spacing, in the metric frame.
        cells: Their normals point away from the solid that they bound. A room counts as a solid.
        area: That of all the cells.
        from_inside: Whether the normals were turned for that, away from the sensor.
    """

    def __init__(self, surface: WholeSurface) -> None:
        firm = ~surface.loose
        firm[firm] = ~_in_haze(surface.feet[firm], surface.normals[firm], surface.spacing[firm])
        if np.count_nonzero(firm) < NEIGHBOURS:
            raise UserError("Its points lie on lines or apart from each other, and span no surface.")
        self._surface = surface
        self.unit = float(np.median(surface.spacing[firm]))
        self._origin = np.median(surface.feet[firm], 0)
        self._spacing, noise = surface.spacing / self.unit, surface.noise / self.unit
        self._tolerance = tolerance_for(self._spacing, noise)

        feet = self.into(surface.feet[firm])
        areas = surface.area[firm] / self.unit**2
        sensors = None if surface.sensors is None else self.into(surface.sensors[firm])
        normals = orient(
            feet,
            surface.normals[firm],
            areas,
            self._spacing[firm],
            sensors,
            noise[firm],
            surface.foliage[firm],
        )
        offsets = feet - np.average(feet, 0, areas)
        self.from_inside = bool(areas @ dot(normals, offsets) < _FROM_INSIDE * (areas @ length(offsets)))
        normals = -normals if self.from_inside else normals
        self.cells = Cells(feet, normals, self._spacing[firm], self._tolerance[firm])
        self.area = float(areas.sum())

    def into(self, points: np.ndarray) -> np.ndarray:
        return (points - self._origin) / self.unit

    def back(self, points: np.ndarray) -> np.ndarray:
        return points * self.unit + self._origin

    def land(self, queries: np.ndarray, fills_holes: bool) -> Target:
        """Where `(Q, 3)` queries belong. One far from the cells stays only if the mesh `fills_holes`."""
        parts = [
            self._land(queries[start : start + _CHUNK], fills_holes)
            for start in range(0, len(queries), _CHUNK)
        ]
        return Target(*map(np.concatenate, zip(*parts, strict=True)))

    def _land(self, queries: np.ndarray, fills_holes: bool) -> Target:
        landed = self._surface.project(self.back(queries))
        spacing = self._spacing[landed.cell]
        move = self.into(landed.points) - queries
        gap = length(self.into(self._surface.feet[landed.cell]) - queries) / spacing
        trust = np.clip((_UNTRUSTED - gap) / (_UNTRUSTED - _TRUSTED), 0, 1)
        share = np.minimum(1, _LONGEST_MOVE * spacing / length(move))
        if fills_holes:
            share *= trust
        else:  # It is on a bulge around a thin part, and is drawn all the way in.
            share = trust * share + (1 - trust)
            trust = np.ones(len(trust))
        normals = landed.normals.astype(np.float64)
        return Target(queries + share[:, None] * move, normals, trust, spacing, self._tolerance[landed.cell])


def _in_haze(feet: np.ndarray, normals: np.ndarray, spacing: np.ndarray) -> np.ndarray:
    """Which cells are strays that only have other strays around them, and so do not stand out as loose."""
    haze = spacing > _SPARSE * np.median(spacing) if len(spacing) else np.zeros(0, bool)
    if np.count_nonzero(haze) > NEIGHBOURS:
        linked = link_cells(feet[haze], normals[haze], spacing[haze], clean=np.zeros(np.count_nonzero(haze)))
        haze[haze] = linked.smoothness < _SMOOTH
    return haze
