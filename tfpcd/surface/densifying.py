"""`upsample` on a user's cloud: sharing the new points among groups and tiles, and giving them attributes."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tfpcd.errors import UserError
from tfpcd.geometry.cloud import Cloud
from tfpcd.geometry.columns import GrowingColumns
from tfpcd.geometry.neighbours import nearest
from tfpcd.io.attributes import has_group
from tfpcd.ops.noise import check_seeds
from tfpcd.surface import stages, tiles
from tfpcd.surface.backends import IN_PYTHON, Tile
from tfpcd.surface.blending import BLEND_NEIGHBOURS, blend, blendable
from tfpcd.surface.cleaning import Advance
from tfpcd.surface.facing import UP, Facing, agree
from tfpcd.surface.intake import Group, Intake
from tfpcd.surface.network import CellNetwork
from tfpcd.surface.options import Request, check_output_count

# The count that a spacing gives is first guessed from this many pools.
_SAMPLE = 2000
# The area of each is measured out to this neighbour.
_AROUND = 9

# Columns for some rows of the result.
Piece = dict[str, np.ndarray]


class _Order(NamedTuple):
    """A tile, and the number of points that it is to make."""

    tile: Tile
    points: int


class Densifier:
    """Makes one denser cloud.

    Args:
        network: The trained network.
        intake: The scan.
        request: What to make.
        count: The points of the result. With a spacing, the fewest.
    """

    def __init__(self, network: CellNetwork, intake: Intake, request: Request, count: int) -> None:
        self.network, self.intake, self.request, self.count = network, intake, request, count
        self.seed = tf.constant(check_seeds(request.seed, 1)[0])
        self.attributes = intake.cloud.attributes
        self.had_normals = has_group(self.attributes, "normal")
        self.facing = Facing(intake) if request.normals and not self.had_normals else None
        self.columns = GrowingColumns(count)

    def run(self, advance: Advance) -> Cloud:
        """The measured points that pass through, and then the new ones."""
        intake, groups = self.intake, self.intake.groups
        too_far_out = [group.rows[group.usable.left_out.numpy()] for group in groups]
        passing = np.concatenate([intake.untouched, *too_far_out])
        total = len(intake.cloud)
        self._pass_on(np.arange(total) if self.request.keep_input else passing[passing < total])
        sizes = np.array([group.own for group in groups], int)
        left = self.count - len(self.columns)
        if left and not groups:
            raise UserError("The classes that were chosen have too few points to make more of.")
        ends = left * np.cumsum(sizes) // max(sizes.sum(), 1)
        for group, quota, size in zip(groups, np.diff(ends, prepend=0), sizes, strict=True):
            self._fill_group(group, int(quota), size / sizes.sum(), advance)
        return self._cloud()

    def _fill_group(self, group: Group, quota: int, share_of_work: float, advance: Advance) -> None:
        request, measured = self.request, group.own
        reading = stages.read(self.network, group.usable, self.intake.known, IN_PYTHON)
        spacing = request.spacing / float(group.usable.frame.size) if request.spacing else None
        expected = max(_count_at(spacing, reading), measured) if spacing else quota
        check_output_count(len(self.intake.cloud), len(self.columns) + expected)
        fine = tf.constant(spacing, tf.float32) if spacing else None
        if self.facing:
            self.facing.begin(reading)

        def fill_tile(order: _Order) -> tuple[stages.Patch, stages.Made, Piece]:
            patch = _without_margin(stages.read_patch(self.network, reading, order.tile, search), group)
            count = None if spacing else tf.constant(order.points)
            made = stages.fill(
                self.network, reading, patch, count, fine, request.keep_input, self.seed, search
            )
            return patch, made, self._piece(group, reading, patch, made)

        search = IN_PYTHON.search
        wanted = _own_pools(reading, group)
        shares = _shares(reading, group, wanted, quota, request.keep_input)
        all_tiles = stages.cut(reading, tiles.cells_at_once(expected / wanted.sum()), IN_PYTHON)
        for patch, made, piece in IN_PYTHON.each(fill_tile, _orders(all_tiles, wanted, shares)):
            self._collect(group, reading, patch, made, piece)
            advance(share_of_work * np.count_nonzero(patch.core) / wanted.sum())

    def _pass_on(self, rows: np.ndarray) -> None:
        """Adds measured points as they are."""
        piece = {"points": self.intake.cloud.points[rows], "new": np.zeros(len(rows), bool)}
        if self.attributes or self.facing:
            piece["sources"] = rows.astype(np.int32)
        piece |= {name: values[rows] for name, values in blendable(self.attributes).items()}
        if self.had_normals:
            piece["normal"] = self.attributes["normal"][rows]
        elif self.facing:
            piece |= {"normal": np.tile(UP, (len(rows), 1)), "cells": np.full(len(rows), -1, np.int32)}
        if self.request.expected_error:
            piece["expected_error"] = np.zeros(len(rows), np.float32)
        self.columns.append(piece)

    def _piece(self, group: Group, reading: stages.Reading, patch: stages.Patch, made: stages.Made) -> Piece:
        """A patch's new points, with what they take from the measured ones around them."""
        frame = reading.usable.frame
        points = made.landed.points.numpy()
        sources = group.sources(patch.members)
        piece = {"new": np.ones(len(points), bool)}
        if len(points) and (self.attributes or self.facing or np.isfinite(reading.max_gap)):
            measured = tf.gather(reading.usable.points, patch.members).numpy()
            blended = blendable(self.attributes)
            distances, near = nearest(
                measured, points, min(BLEND_NEIGHBOURS if blended else 1, len(measured))
            )
            too_far = 1 - np.minimum(float(reading.max_gap) / 2 / distances[:, :1].clip(1e-30), 1)
            points = points + too_far * (measured[near[:, 0]] - points)
            piece["sources"] = sources[near[:, 0]]
            piece |= {name: blend(values, sources[near], distances) for name, values in blended.items()}
        piece["points"] = self.intake.frame.from_metric(frame.back(points).numpy())
        piece["expected_error"] = np.asarray(made.landed.error, np.float64) * float(frame.size)
        piece["normal"] = np.array(made.landed.normals)
        if self.had_normals and len(points):
            piece["normal"] = self.intake.frame.directions_from_metric(piece["normal"])
            agree(piece["normal"], self.attributes["normal"][piece["sources"]])
        return piece

    def _collect(
        self, group: Group, reading: stages.Reading, patch: stages.Patch, made: stages.Made, piece: Piece
    ) -> None:
        """Adds a patch's points to the result."""
        if self.facing:
            numbers = self.facing.add(reading, patch)
            sources = group.sources(patch.members)
            piece["cells"] = numbers[made.cells]
            if self.request.keep_input:
                self.columns["normal"][sources] = tf.gather(patch.surface.normals, patch.cells)
                self.columns["cells"][sources] = numbers[patch.cells]
        if len(made.cells):
            self.columns.append(piece)
        self._pass_on(group.sources(made.passed))

    def _cloud(self) -> Cloud:
        cloud = self.intake.cloud
        frame = self.intake.frame
        columns = self.columns.finish()
        points, new = columns.pop("points"), columns.pop("new")
        sources = columns.pop("sources", np.zeros(0, int))  # They are kept only if something needs them.
        if self.facing:
            if self.request.keep_input:
                self.intake.share_among_copies(columns["normal"], columns["cells"])
            self.facing.turn(columns["normal"], frame.to_metric(points), columns.pop("cells"), sources)
            columns["normal"] = frame.directions_from_metric(columns["normal"]).astype(np.float32, copy=False)
        attributes = {
            name: columns.pop(name) if name in columns else values[sources]
            for name, values in self.attributes.items()
        }
        marked = self.request.keep_input or len(self.intake.untouched) > 0 or "synthetic" in attributes
        if marked:
            attributes["synthetic"] = new | np.asarray(
                attributes.get("synthetic", cloud.metadata.get("generated", False)), bool
            )
        return Cloud(points, attributes | columns, {**cloud.metadata, "generated": not marked})


def _own_pools(reading: stages.Reading, group: Group) -> np.ndarray:
    """`(S,)`: whether each pool is more the scan's than its margin's. If none is, any share is enough."""
    pools = reading.pools.numpy()
    count = len(reading.support.counts)
    own, foreign = (np.bincount(part, minlength=count) for part in np.split(pools, [group.own]))
    return own >= foreign if (own > foreign).any() else own > 0


def _shares(
    reading: stages.Reading, group: Group, wanted: np.ndarray, quota: int, keep_input: bool
) -> np.ndarray:
    """`(S,)`: each `wanted` pool gets as many points as it must replace, and the rest go by mass."""
    mass = reading.support.counts.numpy().astype(np.float64) * wanted
    replaced = np.bincount(reading.pools[: group.own], minlength=len(mass)) * wanted
    if keep_input:
        replaced[:] = 0
    return np.asarray(replaced + (quota - replaced.sum()) * mass / mass.sum())


def _orders(all_tiles: Iterable[Tile], wanted: np.ndarray, shares: np.ndarray) -> Iterator[_Order]:
    """The tiles that have `wanted` pools, with only those in their cores. The counts sum to the shares'."""
    covered = 0.0
    for rows, core in all_tiles:
        core &= wanted[rows]
        if np.any(core):
            before = covered
            covered = covered + shares[rows.numpy()[core]].sum()
            yield _Order(Tile(rows, core), round(covered) - round(before))


def _without_margin(patch: stages.Patch, group: Group) -> stages.Patch:
    """The patch without the points of the scan's margin as members."""
    own = patch.members.numpy() < group.own
    return patch._replace(
        members=tf.constant(patch.members.numpy()[own]), cells=tf.constant(patch.cells.numpy()[own])
    )


def _count_at(spacing: float, reading: stages.Reading) -> float:
    """About how many points fill the scan at a spacing."""
    points = reading.support.points.numpy()
    sample = points[:: len(points) // _SAMPLE + 1]
    areas = np.pi * np.square(nearest(points, sample, _AROUND)[0][:, -1]) / (_AROUND - 1)
    # Strays lie far from everything, and are not filled.
    areas = np.minimum(areas, np.quantile(areas, 0.95))
    return float(areas.mean() / spacing / spacing * len(points))
