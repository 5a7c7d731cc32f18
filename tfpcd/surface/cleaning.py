"""`denoise` and `normals` on a user's cloud: each keeps its rows, in their order."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tfpcd.geometry.cloud import Cloud
from tfpcd.geometry.neighbours import nearest
from tfpcd.io.attributes import has_group
from tfpcd.surface import stages, tiles
from tfpcd.surface.backends import IN_PYTHON, Tile
from tfpcd.surface.denoising import Cleaned
from tfpcd.surface.facing import UP, Facing, agree
from tfpcd.surface.intake import Intake
from tfpcd.surface.network import CellNetwork

# Called with the share of the work that was just done.
Advance = Callable[[float], None]


class _Findings(NamedTuple):
    """A row for each of a cloud's points, in the metric frame. `denoising.Cleaned` describes the fields."""

    move: np.ndarray
    normals: np.ndarray
    angle: np.ndarray
    noise: np.ndarray
    outlier: np.ndarray
    cells: np.ndarray


def denoised(network: CellNetwork, intake: Intake, drop_outliers: bool, advance: Advance) -> Cloud:
    """The cloud on its surface, with an attribute `outlier`, and the median `noise` in its metadata."""
    cloud = intake.cloud
    found = _examine(network, intake, None, advance)
    points = cloud.points.copy()
    moved = np.asarray(found.move.any(1))
    points[moved] = intake.frame.from_metric(intake.points[: len(cloud)][moved] + found.move[moved])
    attributes = dict(cloud.attributes)
    if has_group(attributes, "normal"):
        given = attributes["normal"]
        normals = intake.frame.directions_from_metric(found.normals)
        agree(normals, given)
        attributes["normal"] = np.where(moved[:, None], normals, given).astype(given.dtype)
    read = found.cells >= 0
    summary = {
        "noise": float(np.median(found.noise[read])) if read.any() else 0.0,
        "outliers": int(found.outlier.sum()),
    }
    if drop_outliers:
        return Cloud(points, attributes, cloud.metadata | summary).take(~found.outlier)
    return Cloud(points, attributes | {"outlier": found.outlier}, cloud.metadata | summary)


def with_normals(network: CellNetwork, intake: Intake, advance: Advance) -> Cloud:
    """The cloud with the attributes `normal` and `normal_error`, which is in degrees."""
    cloud, facing = intake.cloud, Facing(intake)
    found = _examine(network, intake, facing, advance)
    facing.turn(found.normals, intake.points[: len(cloud)], found.cells, np.arange(len(cloud)))
    # A point that shapes no surface takes the normal of the nearest that does. Its error stays the largest.
    read = np.flatnonzero(found.cells >= 0)
    if len(intake.untouched) and len(read):
        closest = nearest(intake.points[read], intake.points[intake.untouched])[1][:, 0]
        found.normals[intake.untouched] = found.normals[read[closest]]
    normals = intake.frame.directions_from_metric(found.normals).astype(np.float32)
    added = {"normal": normals, "normal_error": np.degrees(np.arcsin(found.angle.clip(0, 1)))}
    return Cloud(cloud.points, cloud.attributes | added, dict(cloud.metadata))


def _nothing_found(count: int) -> _Findings:
    return _Findings(
        move=np.zeros((count, 3)),
        normals=np.tile(UP, (count, 1)),
        angle=np.ones(count, np.float32),
        noise=np.zeros(count),
        outlier=np.zeros(count, bool),
        cells=np.full(count, -1, np.int32),
    )


def _clean_tile(
    network: CellNetwork, reading: stages.Reading, tile: Tile
) -> tuple[stages.Patch, tf.Tensor, Cleaned]:
    patch = stages.read_patch(network, reading, tile, IN_PYTHON.search)
    return patch, *stages.clean_patch(network, reading, patch, IN_PYTHON.search)


def _examine(network: CellNetwork, intake: Intake, facing: Facing | None, advance: Advance) -> _Findings:
    found = _nothing_found(len(intake.points))
    total = sum(len(group.usable.rows) for group in intake.groups)
    for group in intake.groups:
        reading = stages.read(network, group.usable, intake.known, IN_PYTHON)
        size = float(group.usable.frame.size)
        if facing:
            facing.begin(reading)
        work = partial(_clean_tile, network, reading)
        for patch, members, cleaned in IN_PYTHON.each(work, stages.cut(reading, tiles.MOST_CELLS, IN_PYTHON)):
            numbers = facing.add(reading, patch) if facing else patch.rows.numpy()
            rows = group.sources(members)
            found.move[rows] = cleaned.move * size
            found.noise[rows] = np.asarray(cleaned.noise, np.float64) * size
            found.normals[rows], found.angle[rows] = cleaned.landed.normals, cleaned.landed.angle
            found.outlier[rows] = cleaned.outlier
            found.cells[rows] = numbers[cleaned.cells]
            advance(len(rows) / total)
        found.outlier[group.rows[group.usable.places.numpy() < 0]] = True  # Too far out to use.
    intake.share_among_copies(*found)
    return _Findings(*(column[: len(intake.cloud)] for column in found))
