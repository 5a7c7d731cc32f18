"""Which files lend each other a margin, and what it holds."""

from pathlib import Path

import numpy as np
import pytest

import tfpcd
from tfpcd.geometry.neighbours import nearest
from tfpcd.surveys import margins
from tfpcd.surveys.outlines import Outline
from tfpcd.surveys.tiles import MARGIN_SPACINGS, find_layout, tile_of


def neighbours(scans):
    tiles = {Path(name): tile for name, scan in scans.items() if (tile := tile_of(scan))}
    return {str(name): sorted(map(str, others)) for name, others in find_layout(tiles).neighbours.items()}


def moved(scan, move, crs="EPSG:32632"):
    return tfpcd.Cloud(move(scan.points - [500_000, 5_400_000, 0]), metadata={"crs": crs} if crs else {})


TURN = np.array([[0.8, 0.6, 0], [-0.6, 0.8, 0], [0, 0, 1]])


@pytest.mark.parametrize(
    ("move", "crs"),
    [
        (lambda points: points, "EPSG:32632"),
        (lambda points: points @ TURN, "EPSG:32632"),
        (lambda points: points * [1.3e-5, 9e-6, 1] + [8.5, 47.3, 0], "EPSG:4326"),
        (lambda points: points + [5e5, 5e6, 0], None),
        (lambda points: np.vstack([points.round(), [3.4e38, 3.4e38, 0]]), "EPSG:32632"),
        (lambda points: points + np.random.default_rng(0).uniform(-1.5, 1.5, points.shape), "EPSG:32632"),
    ],
    ids=[
        "plain",
        "turned",
        "degrees",
        "map coordinates without a CRS",
        "a shared edge and no-data",
        "strays",
    ],
)
def test_a_tile_adjoins_the_eight_around_it(ground, move, crs):
    found = neighbours({f"{x}{y}": moved(ground(x, y), move, crs) for x in range(4) for y in range(3)})
    assert found["11"] == ["00", "01", "02", "10", "12", "20", "21", "22"]
    assert found["30"] == ["20", "21", "31"]


def test_what_is_not_a_survey_lends_nothing(ground):
    assert not neighbours({"a": ground(0), "b": ground(1, crs="EPSG:32633"), "far": ground(2)})
    assert not neighbours({str(x): moved(ground(x), lambda points: points, crs=None) for x in range(2)})
    line = moved(ground(1), lambda points: points * [1, 0, 1] + [5e5, 5.4e6, 0])
    assert not neighbours({"a": ground(0), "line": line})


def test_frames_that_overlap_stay_independent_even_of_those_that_they_only_touch(ground):
    frames = {str(i): moved(ground(0), lambda points, i=i: points + [25 * i, 0, 0]) for i in range(5)}
    assert not neighbours(frames)


def test_an_overview_beside_its_tiles_takes_no_margin_from_them(ground):
    tiles = {f"{x}{y}": ground(x, y) for x in range(2) for y in range(2)}
    merged = np.concatenate([tile.points for tile in tiles.values()])[::10]
    overview = tfpcd.Cloud(merged, metadata=tiles["00"].metadata)
    assert neighbours(tiles | {"overview": overview}) == neighbours(tiles) != {}


def test_a_stack_of_frames_costs_one_test_each(ground, monkeypatch):
    tests = []
    monkeypatch.setattr(Outline, "gap_to", lambda *pair: tests.append(pair) or -50)
    layout = find_layout(dict.fromkeys((Path(str(i)) for i in range(300)), tile_of(ground(0))))
    assert len(layout.overlapping) == 300 and len(tests) < 300


def test_folders_of_one_survey_lend_across_and_two_flights_do_not(ground):
    assert neighbours({"west/a": ground(0), "east/b": ground(1)})["west/a"] == ["east/b"]
    flights = {f"{year}/{x}": ground(x, seed=year) for year in (2019, 2021) for x in range(2)}
    assert neighbours(flights)["2019/0"] == ["2019/1"] and neighbours(flights)["2021/1"] == ["2021/0"]


def margin_from(lender, borrower):
    margins.write_rim(Path("rim.npz"), lender, tile_of(lender))
    return margins.gather_margin(tile_of(borrower).outline, [Path("rim.npz")])


def test_a_margin_is_the_strip_beside_the_tile_and_wider_for_a_sparse_class(ground):
    west, east = ground(0), ground(1)
    east.attributes["classification"][::4] = 6
    margin = margin_from(east, west)
    for kind, share in ((2, 0.75), (6, 0.25)):
        depths, width = east.points[:, 0] - 500_050, MARGIN_SPACINGS / share**0.5
        strip = east.points[(east.attributes["classification"] == kind) & (depths < 0.9 * width)]
        lent = margin.points[margin.attributes["classification"] == kind]
        assert not nearest(lent, strip, 1)[0].any()
        assert lent[:, 0].max() - 500_050 < 1.1 * width


def test_withheld_points_are_not_lent(ground):
    east = ground(1)
    east.attributes["withheld"] = east.points[:, 2] > 0
    assert margin_from(east, ground(0)).points[:, 2].max() <= 0
