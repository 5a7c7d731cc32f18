"""Cutting a closed contour back to what was scanned.

Shapes: V vertices.
"""

from collections.abc import Callable

import numpy as np

from tfpcd.geometry.cloud import Mesh
from tfpcd.geometry.neighbours import Tree
from tfpcd.geometry.sampling import face_areas
from tfpcd.surface.meshing.cells import Cells
from tfpcd.surface.meshing.triangles import clip, find_edges, keep_faces, pieces, split_edges

# An opening has a place so many spacings from every cell. A million random points leave no such gap.
_OPENING = 2.4
# The border of an opening runs so many spacings from the outermost cells.
_BORDER = 0.8
# An island has less area than so many cells.
_ISLAND = 12
# The edges across a seam are halved so often, so that the meshes on its two sides follow one line.
_SEAM_SPLITS = 4


def open_up(mesh: Mesh, cells: Cells, tree: Tree, max_gap: float | None, slack: float) -> Mesh:
    """Removes the parts that span windows and borders. Smaller gaps between the cells stay covered.

    Args:
        mesh: A closed contour.
        cells: Those that it passes near.
        tree: Their feet.
        max_gap: The width from which a gap is an opening. By default that follows the spacing.
        slack: How far a coarse contour may pass from the cells where there is no gap.
    """
    distances, owners = (found[:, 0] for found in tree.nearest(mesh.vertices, 1))
    distances = np.maximum(distances - slack, 0)
    gaps = distances / cells.spacing[owners]
    wide = gaps > _BORDER
    gaps[wide] = np.minimum(gaps[wide], _gaps_to_sparse_cells(mesh.vertices[wide], cells))
    is_open = gaps > _OPENING if max_gap is None else distances > max_gap / 2
    if not is_open.any():
        return mesh
    edges = find_edges(mesh)
    regions = pieces(edges.ends[(gaps > _BORDER)[edges.ends].all(1)], len(gaps))
    in_opening = np.isin(regions, regions[is_open])
    return clip(mesh, edges, np.where(in_opening, gaps, np.minimum(gaps, _BORDER)) - _BORDER, least_share=0.2)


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
    excess_of = _nearer_to(Tree(own), Tree(margin))
    excess, edges = excess_of(mesh.vertices), find_edges(mesh)
    for _ in range(_SEAM_SPLITS):
        on_seam = np.ptp(np.sign(excess)[mesh.faces], axis=1) > 0
        chosen = np.zeros(len(edges.ends), bool)
        chosen[edges.of_faces[on_seam]] = True
        if not chosen.any():
            break
        mesh = split_edges(mesh, edges, chosen)
        excess, edges = np.append(excess, excess_of(mesh.vertices[len(excess) :])), find_edges(mesh)
    return clip(mesh, edges, excess, least_share=0.01)


def _nearer_to(own: Tree, margin: Tree) -> Callable[[np.ndarray], np.ndarray]:
    return lambda places: (own.nearest(places)[0] - margin.nearest(places)[0])[:, 0]
