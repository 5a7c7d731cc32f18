"""The surface of a whole scan at once, behind a NumPy interface."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tfpcd.geometry.neighbours import Tree
from tfpcd.surface import stages, tiles
from tfpcd.surface.backends import IN_PYTHON, Tile
from tfpcd.surface.intake import Group, Intake
from tfpcd.surface.network import CellNetwork
from tfpcd.surface.projection import VOTES, project
from tfpcd.surface.surface import Surface
from tfpcd.surface.vectors import rows_where


class Landed(NamedTuple):
    """Where `M` queries land.

    Attributes:
        points: `(M, 3)`.
        normals: `(M, 3)`, of either sign.
        cell: `(M,)`, the nearest cell.
    """

    points: np.ndarray
    normals: np.ndarray
    cell: np.ndarray


class WholeSurface:
    """The S cells of one group of a scan, in its metric frame. Each takes about 0.7 kB.

    Attributes:
        feet: `(S, 3)`, a point on the surface for each cell.
        normals: `(S, 3)`, of either sign.
        area: `(S,)`.
        spacing: `(S,)`, about the distance between cells.
        noise: `(S,)`, the deviation of the measured points from the surface.
        foliage: `(S,)`, the share of the points around each that lie on no surface.
        loose: `(S,)`, true for strays and wires, which span no surface.
        sensors: `(S, 3)`, the place from which each was seen, or None if that is not known.
    """

    def __init__(self, network: CellNetwork, intake: Intake, group: Group) -> None:
        reading = stages.read(network, group.usable, intake.known, IN_PYTHON)

        def read_core(tile: Tile) -> tuple[Surface, np.ndarray]:
            surface = stages.read_patch(network, reading, tile, IN_PYTHON.search).surface
            core = rows_where(tile.core)
            return Surface(*(tf.gather(part, core) for part in surface)), tile.rows.numpy()[core]

        all_tiles = stages.cut(reading, tiles.MOST_CELLS, IN_PYTHON)
        cores, rows = zip(*IN_PYTHON.each(read_core, all_tiles), strict=True)
        cells = Surface(*(tf.concat(parts, 0) for parts in zip(*cores, strict=True)))
        self._network, self._cells, self._frame = network, cells, reading.usable.frame
        self._firm = np.flatnonzero(~cells.loose.numpy())

        size = float(self._frame.size)
        self.feet = self._frame.back(cells.feet()).numpy()
        self.normals = cells.normals.numpy()
        self.area = np.asarray(cells.area, np.float64) * size**2
        self.spacing = np.asarray(cells.scale, np.float64) * size
        self.noise = np.asarray(cells.noise, np.float64) * size
        self.foliage = cells.foliage.numpy()
        self.loose = (cells.loose | cells.wire).numpy()
        self.sensors = np.zeros_like(self.feet) if reading.in_rings else None
        if intake.sensors is not None:
            a_member = np.zeros(len(self.feet), int)
            a_member[reading.pools] = np.arange(len(reading.pools))
            self.sensors = intake.sensors[group.sources(a_member[np.concatenate(rows)])]

    def project(self, queries: np.ndarray) -> Landed:
        """Moves `(M, 3)` points near the surface onto it."""
        places = self._frame.into(tf.constant(queries, tf.float64))
        voters = self._firm[self._firm_tree.nearest(places)[1]].astype(np.int32)
        landed = project(self._network, self._cells, places, tf.constant(voters))
        return Landed(self._frame.back(landed.points).numpy(), landed.normals.numpy(), voters[:, 0])

    @cached_property
    def _firm_tree(self) -> Tree:
        return Tree(self._cells.points.numpy()[self._firm], min(VOTES, len(self._firm)))
