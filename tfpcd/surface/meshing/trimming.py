"""Cutting a closed contour back to what was scanned.

Shapes: V vertices, E edges.
"""

from typing import NamedTuple

import numpy as np

from tfpcd.geometry.cloud import Mesh
from tfpcd.geometry.neighbours import Tree
from tfpcd.geometry.sampling import face_areas
from tfpcd.surface.meshing.cells import ONE_CELL, Cells
from tfpcd.surface.meshing.triangles import (
    Edges,
    clip,
    find_edges,
    keep_faces,
    length,
    pieces,
    ring_means,
    split_edges,
)

# An opening has a place this many spacings from every cell. A million random points leave no such gap.
_OPENING = 2.4
# The scan of a closed object has no gap of this many spacings.
_WIDEST_FLAW = 2 * _OPENING
# Less than this share of it is open.
_MOST_FLAWS = 0.03
# The border of an opening runs this many spacings from the outermost cells.
_BORDER = 0.8
# The gaps are blurred this many times, so that the border does not wind around each cell.
_BORDER_BLURS = 3
# An island has less area than this many cells.
_ISLAND = 12
# A rough contour passes the surface within this share of its edges' length.
_SLACK = 0.5
# Edges along a border are halved up to this many times.
_BORDER_SPLITS = 2
# Those along a seam are halved more often, since two meshes must follow it alike.
_SEAM_SPLITS = 4


class _Gaps(NamedTuple):
    """For `(V,)` places: the spacings to the cells, whether that makes an opening, and the finest detail."""

    gaps: np.ndarray
    is_open: np.ndarray
    detail: np.ndarray


def open_up(mesh: Mesh, cells: Cells, tree: Tree, max_gap: float | None, edge_length: float | None) -> Mesh:
    """Removes the parts that span windows and borders. Smaller gaps between the cells stay covered.

    Args:
        mesh: A closed contour.
        cells: Those that it passes near.
        tree: Their feet.
        max_gap: The width from which a gap is an opening. By default that follows the spacing.
        edge_length: That of the contour's edges, if it was asked for.
    """
    # A contour that is coarser than the scan passes the cells at a distance even where there is no gap.
    slack = _SLACK * (edge_length or 0)

    def measure(places: np.ndarray) -> _Gaps:
        distances, owners = (found[:, 0] for found in tree.nearest(places, 1))
        spacing = cells.spacing[owners]
        gaps = np.maximum(distances - np.maximum(slack - _SLACK * spacing, 0), 0) / spacing
        wide = gaps > _BORDER
        gaps[wide] = np.minimum(gaps[wide], _gaps_to_sparse_cells(places[wide], cells))
        is_open = gaps > _OPENING if max_gap is None else distances > max_gap / 2
        return _Gaps(gaps, is_open, np.maximum(spacing, edge_length or 0))

    found = measure(mesh.vertices)
    if not found.is_open.any() or (max_gap is None and _is_closed_object(mesh, found)):
        return mesh
    edges = find_edges(mesh)
    excess = _excess(edges, found)
    for _ in range(_BORDER_SPLITS):  # A large triangle cannot follow a border.
        starts, stops = mesh.vertices.take(edges.ends.T, 0)
        too_long = length(stops - starts) > ONE_CELL * found.detail[edges.ends[:, 0]]
        if not (chosen := too_long & _of_crossed_faces(mesh, edges, excess)).any():
            break
        mesh = split_edges(mesh, edges, chosen)
        found = _Gaps(*map(np.concatenate, zip(found, measure(mesh.vertices[len(excess) :]), strict=True)))
        edges = find_edges(mesh)
        excess = _excess(edges, found)
    ring = ring_means(edges, len(excess))
    excess = np.minimum(excess, _BORDER / 2)
    for _ in range(_BORDER_BLURS):
        excess = (excess + ring @ excess) / 2
    excess = _excess(edges, found._replace(gaps=excess + _BORDER))  # The blur may have cut pinholes off.
    return clip(mesh, edges, excess, least_share=0.2)


def _is_closed_object(mesh: Mesh, found: _Gaps) -> bool:
    """Whether the openings are only flaws, such as an ear that is too thin to show both its sides."""
    open_share = np.average(found.is_open[mesh.faces].mean(1), weights=face_areas(mesh))
    return bool(found.gaps.max() < _WIDEST_FLAW and open_share < _MOST_FLAWS)


def _excess(edges: Edges, found: _Gaps) -> np.ndarray:
    """`(V,)`, positive in the openings. Each reaches from its open vertices to the border around them."""
    regions = pieces(edges.ends[(found.gaps > _BORDER)[edges.ends].all(1)], len(found.gaps))
    in_opening = np.isin(regions, regions[found.is_open])
    return np.where(in_opening, found.gaps, np.minimum(found.gaps, _BORDER)) - _BORDER


def _of_crossed_faces(mesh: Mesh, edges: Edges, excess: np.ndarray) -> np.ndarray:
    """`(E,)`: the edges of the faces within which the `(V,)` excess changes its sign."""
    beyond = (excess > 0)[mesh.faces.T]
    chosen = np.zeros(len(edges.ends), bool)
    chosen[edges.of_faces[beyond.any(0) & ~beyond.all(0)]] = True
    return chosen


def _gaps_to_sparse_cells(places: np.ndarray, cells: Cells) -> np.ndarray:
    """The distance to the nearest cell in units of its spacing, where a sparse cell may win over a dense one.

    Beside a step in density the nearest cell is a dense one, by whose measure the sparse side is all gaps.
    """
    gaps = np.full(len(places), np.inf)
    octaves = np.floor(np.log2(cells.spacing))
    for octave in np.unique(octaves)[1:] if len(places) else ():
        rows = np.flatnonzero(octaves == octave)
        distances, owners = Tree(cells.feet[rows]).nearest(places, within=_OPENING * 2 ** (octave + 1))
        gaps = np.minimum(gaps, distances[:, 0] / cells.spacing[rows[owners[:, 0]]])
    return gaps


def drop_islands(mesh: Mesh, cells: Cells, tree: Tree) -> Mesh:
    """Removes the pieces that are as small as a few cells, unless there is no larger one."""
    piece = pieces(np.concatenate([mesh.faces[:, :2], mesh.faces[:, 1:]]), len(mesh.vertices))
    piece_of_face = piece[mesh.faces[:, 0]]
    spacing = cells.spacing[tree.nearest(mesh.vertices, 1)[1][:, 0]]
    covered = np.bincount(piece_of_face, face_areas(mesh) / spacing[mesh.faces[:, 0]] ** 2)
    return keep_faces(mesh, (covered >= min(_ISLAND, covered.max()))[piece_of_face])


def without_margin(mesh: Mesh, own: np.ndarray, margin: np.ndarray) -> Mesh:
    """The part that is nearer to a tile's `own` points than to those of its `margin`."""
    own_tree, margin_tree = Tree(own), Tree(margin)

    def excess_of(places: np.ndarray) -> np.ndarray:
        return (own_tree.nearest(places)[0] - margin_tree.nearest(places)[0])[:, 0]

    excess = excess_of(mesh.vertices)
    edges = find_edges(mesh)
    for _ in range(_SEAM_SPLITS):
        if not (chosen := _of_crossed_faces(mesh, edges, excess)).any():
            break
        mesh = split_edges(mesh, edges, chosen)
        excess = np.append(excess, excess_of(mesh.vertices[len(excess) :]))
        edges = find_edges(mesh)
    return clip(mesh, edges, excess, least_share=0.01)
