"""The steps from a scan to its mesh, in order."""

from collections.abc import Callable
from functools import partial

import numpy as np

from tfpcd.errors import UserError
from tfpcd.geometry.cloud import Mesh
from tfpcd.geometry.neighbours import Tree
from tfpcd.surface.blending import BLEND_NEIGHBOURS, blendable
from tfpcd.surface.intake import Intake
from tfpcd.surface.meshing import solids, trimming
from tfpcd.surface.meshing.cells import NEIGHBOURS, ONE_CELL, leaf_sizes
from tfpcd.surface.meshing.colours import Paint
from tfpcd.surface.meshing.contouring import contour
from tfpcd.surface.meshing.field import Field
from tfpcd.surface.meshing.fitting import fit
from tfpcd.surface.meshing.reading import LocalSurface
from tfpcd.surface.network import CellNetwork
from tfpcd.surface.options import MAX_FACES
from tfpcd.surface.whole import WholeSurface

# Marching cubes gives edges of about one length from leaves of this size.
_LEAF_PER_EDGE = 1.15
_FACES_PER_SQUARE = 4 / 3**0.5
# The leaves are the wanted size times powers of two. This keeps rounding from splitting them once more.
_ROUNDING = 1.01
# Triangles merge within this many times the tolerance of a fine cell.
_MERGING = 2.0
# A fine cell is one at this quantile of the tolerances.
_FINE_CELLS = 0.25
# The shares of the time that reading the surface, contouring, fitting and merging take.
_READ, _CONTOURED, _FITTED, _MERGED = 0.5, 0.2, 0.2, 0.1


def mesh_scan(
    network: CellNetwork,
    intake: Intake,
    spacing: float | None,
    closed: bool,
    advance: Callable[[float], None],
) -> Mesh:
    """The mesh of a scan that was taken in as one group. `tfpcd.mesh` describes the options."""
    if not intake.groups:
        raise UserError("It has too few points of those classes for a surface.")
    (group,) = intake.groups
    surface = LocalSurface(WholeSurface(network, intake, group))
    advance(_READ)
    rows = group.rows[group.usable.rows.numpy()]
    own, margin = rows[: group.own], rows[group.own :]
    paint = _paint(surface, intake, own)

    edge_length = None if spacing is None else spacing / surface.unit
    max_gap = intake.known.max_gap / surface.unit if np.isfinite(intake.known.max_gap) else None
    mesh = _rough_mesh(surface, paint, edge_length, closed, max_gap)
    advance(_CONTOURED)
    mesh = fit(mesh, partial(surface.land, fills_holes=closed or max_gap is not None), edge_length)
    if len(margin):
        mesh = trimming.without_margin(mesh, *(surface.into(intake.points[part]) for part in (own, margin)))
        _check_not_empty(mesh, edge_length)
    advance(_FITTED)
    if spacing is None:
        mesh = _merged(mesh, surface, paint)
    advance(_MERGED)

    # A room faces the sensor that saw it, unless it is to be a solid.
    faces = mesh.faces[:, ::-1] if surface.from_inside and not closed else mesh.faces
    return Mesh(
        intake.frame.from_metric(surface.back(mesh.vertices)),
        np.ascontiguousarray(faces, np.int64),
        paint.colours(mesh.vertices) if paint else None,
        {name: value for name, value in intake.cloud.metadata.items() if name == "crs"},
    )


def _paint(surface: LocalSurface, intake: Intake, rows: np.ndarray) -> Paint | None:
    colours = blendable(intake.cloud.attributes).get("color")
    if colours is None or colours.shape[1:] != (3,) or len(rows) < BLEND_NEIGHBOURS:
        return None
    return Paint(surface.into(intake.points[rows]), colours[rows])


def _rough_mesh(
    surface: LocalSurface, paint: Paint | None, edge_length: float | None, closed: bool, max_gap: float | None
) -> Mesh:
    """A manifold mesh with the surface's pieces, handles and borders, within a fraction of a leaf of it."""
    cells = surface.cells
    tree = Tree(surface.cells.feet, NEIGHBOURS)
    sizes = leaf_sizes(cells, tree, paint.shades(cells.feet) if paint else None)
    usual_leaf = _LEAF_PER_EDGE * (edge_length or 1)
    if edge_length is not None:
        _check_face_count(surface, edge_length)
        sizes = np.maximum(np.minimum(sizes, ONE_CELL * cells.spacing), _ROUNDING * usual_leaf)

    # On a grid that is coarser than the scan, each cell speaks for a whole leaf.
    widened = cells._replace(spacing=np.maximum(cells.spacing, edge_length or 0))
    mesh = contour(Field(widened, tree, sizes), usual_leaf, snug=closed)
    _check_not_empty(mesh, edge_length)
    mesh = solids.mended(mesh)
    if not closed:
        mesh = trimming.open_up(mesh, cells, tree, max_gap, edge_length)
    _check_not_empty(mesh, edge_length)
    return trimming.drop_islands(mesh, cells, tree)


def _merged(mesh: Mesh, surface: LocalSurface, paint: Paint | None) -> Mesh:
    """The mesh with few triangles where it is flat and of one colour."""
    shades = paint.face_shades(mesh) if paint else np.zeros(len(mesh.faces), np.int32)
    return solids.simplified(
        mesh, _MERGING * float(np.quantile(surface.cells.tolerance, _FINE_CELLS)), shades
    )


def _check_face_count(surface: LocalSurface, edge_length: float) -> None:
    finest = (_FACES_PER_SQUARE * surface.area / MAX_FACES) ** 0.5
    if edge_length < finest:
        raise UserError(
            f"A spacing of {edge_length * surface.unit:g} gives over {MAX_FACES:,} faces, the limit. "
            f"The finest for this scan is {finest * surface.unit:.2g}."
        )


def _check_not_empty(mesh: Mesh, edge_length: float | None) -> None:
    if not len(mesh.faces):
        raise UserError("No surface was found in it." + (" Try a smaller spacing." if edge_length else ""))
