import csv
import sys

import numpy as np
import pytest
from manifold3d import Manifold
from matplotlib.image import imread
from scipy.spatial.transform import Rotation

import tfpcd
from tfpcd import UserError, api
from tfpcd.anomalies import GoodParts, learn
from tfpcd.geometry.sampling import sample_surface

LEGS = [(x, z) for x in (-0.4, 0.4) for z in (-0.4, 0.4)]
ON_THE_SEAT = np.array([0.1, 0.1, 0.1])


def chair(legs=LEGS):
    solid = Manifold.cube((1, 0.2, 1), True) + Manifold.cube((1, 0.8, 0.15), True).translate((0, 0.45, -0.4))
    for x, z in legs:
        solid += Manifold.cube((0.12, 0.7, 0.12), True).translate((x, -0.4, z))
    return tfpcd.Mesh(solid.to_mesh().vert_properties, solid.to_mesh().tri_verts.astype(int))


def scan(seed, mesh=None, count=4000):
    rng = np.random.default_rng(seed)
    return sample_surface(mesh or chair(), count, rng)[0] + rng.normal(0, 0.002, (count, 3))


def near_spot(points, radius):
    return np.linalg.norm(points - ON_THE_SEAT, axis=1) < radius


@pytest.fixture(scope="module")
def standard():
    return learn(GoodParts.of_arrays([scan(seed) for seed in range(15)]))


@pytest.mark.parametrize("count", [1000, 4000, 16_000])
def test_a_good_copy_passes_in_any_unit_and_place_and_at_any_density(standard, count):
    points = Rotation.from_euler("y", 8, degrees=True).apply(scan(99, count=count)) * 1000 + 5e6
    findings = standard.inspect(points)
    assert standard.method == "copies" and findings.passed and not len(findings.missing)
    assert np.median(np.abs(findings.errors)) < 2


@pytest.mark.parametrize("seed", range(2))
def test_a_copy_is_judged_in_any_pose(standard, seed):
    turn, points = Rotation.random(random_state=seed), scan(99)
    assert standard.inspect(turn.apply(points) * 25 + 100).passed
    points[near_spot(points, 0.12), 1] += 0.03
    findings = standard.inspect(turn.apply(points))
    assert findings.kind == "extra material" and near_spot(turn.inv().apply(findings.place[None]), 0.13)


def test_good_copies_may_lie_in_any_pose():
    scans = [Rotation.random(random_state=seed).apply(scan(seed, count=3000)) for seed in range(8)]
    standard, points = learn(GoodParts.of_arrays(scans)), scan(99)
    assert standard.method == "copies" and standard.inspect(points).passed
    assert not standard.inspect(points[~near_spot(points, 0.15)]).passed


def test_lone_strays_do_not_fail_a_copy(standard):
    strays = np.random.default_rng(0).uniform(-0.6, 0.6, (10, 3))
    assert standard.inspect(np.concatenate([scan(99), strays])).passed


@pytest.mark.parametrize(("height", "kind"), [(0.03, "extra material"), (-0.03, "missing material")])
def test_a_bump_and_a_dent_are_measured_where_they_are(standard, height, kind):
    points = scan(99)
    is_defect, is_core = near_spot(points, 0.12), near_spot(points, 0.08)
    points[is_defect, 1] += height
    findings = standard.inspect(points * 10)
    assert not findings.passed and findings.kind == kind and near_spot(findings.place[None] / 10, 0.13)
    assert np.median(findings.errors[is_core]) == pytest.approx(10 * height, rel=0.1)
    assert np.quantile(np.abs(findings.errors[~is_defect]), 0.95) < 0.1


def test_a_hole_is_filled_in_and_its_rim_is_marked(standard):
    points = scan(99)
    points = points[~near_spot(points, 0.15)]
    findings = standard.inspect(points)
    assert not findings.passed and findings.kind == "missing material"
    assert len(findings.missing) > 50 and near_spot(findings.missing, 0.25).all()
    assert np.median(findings.errors[near_spot(points, 0.18)]) < -0.03


def test_a_missing_leg_is_shown_at_the_leg_and_leaves_the_backrest_alone(standard):
    points = scan(99, chair(LEGS[:3]))
    findings = standard.inspect(points)
    assert findings.score > 3 and findings.kind == "missing material"
    assert np.abs(findings.missing[:, [0, 2]] - 0.4).max() < 0.2 and findings.missing[:, 1].min() < -0.7
    assert np.abs(findings.errors[points[:, 1] > 0.2]).max() < findings.large_error


def test_copies_whose_points_lie_at_the_same_places():
    points = sample_surface(chair(), 4000, np.random.default_rng(0))[0]
    *good, new = points + np.random.default_rng(1).normal(0, 0.001, (19, 4000, 3))
    standard = learn(GoodParts.of_arrays(good))
    is_defect = near_spot(points, 0.15)
    assert standard.inspect(new).passed and not standard.inspect(new[~is_defect]).passed
    dented = standard.inspect(new - [0, 0.04, 0] * is_defect[:, None])
    assert not dented.passed and dented.kind == "missing material"


def test_two_designs_are_told_apart_and_a_stranger_among_them_is_named(capsys):
    stool = chair(LEGS[:2])
    ball = np.random.default_rng(0).normal(size=(2000, 3))
    scans = [scan(seed, mesh, 2000) for seed in range(6) for mesh in (chair(), stool)]
    standard = learn(GoodParts.of_arrays([*scans, ball / np.linalg.norm(ball, axis=1, keepdims=True)]))
    assert "Left out the good part part 12" in capsys.readouterr().err
    passed = [standard.inspect(scan(99, chair(LEGS[:legs]), 2000)).passed for legs in (2, 3, 4)]
    assert passed == [True, False, True]


def test_the_command_writes_verdicts_errors_and_a_picture(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "tfpcd.tasks", None)  # It needs no network.
    for seed in range(9):
        tfpcd.write_cloud(f"good/{seed}.ply", scan(seed))
    bumpy = scan(98)
    bumpy[near_spot(bumpy, 0.15), 1] += 0.04
    tfpcd.write_cloud("new/bumpy.ply", tfpcd.Cloud(bumpy, {"tag": np.arange(4000.0)}))
    tfpcd.write_cloud("new/fine.ply", scan(99))
    tfpcd.write_cloud("new/legless.ply", scan(97, chair(LEGS[:3])))

    result = api.anomalies(["new"], good="good", output="out", table="t.csv", picture="p.png")
    assert [row["verdict"] for row in result["files"]] == ["fail", "fail", "pass"]
    with (tmp_path / "t.csv").open(newline="") as file:
        rows = {row["input"]: row for row in csv.DictReader(file)}
    assert rows["new/bumpy.ply"]["finding"] == "extra material" and rows["new/fine.ply"]["rank"] == "3"

    written, on_bump = tfpcd.read_cloud("out/bumpy.ply").attributes, near_spot(bumpy, 0.1)
    assert np.allclose(written["error"][on_bump], 0.04, atol=0.005) and not written["missing"][on_bump].any()
    assert (written["color"][on_bump].argmax(1) == 0).all() and written["tag"].tolist() == list(range(4000))

    panels = np.array_split(imread("p.png")[:-110, :, :3], 3, axis=1)
    reds, blues = ([np.sum(panel[..., c] > 1.4 * panel[..., 1]) for panel in panels] for c in (0, 2))
    order = [row["input"] for row in result["files"]]
    assert order[np.argmax(reds)] == "new/bumpy.ply" and order[np.argmax(blues)] == "new/legless.ply"

    with pytest.raises(UserError, match="is an input"):
        api.anomalies(["new/fine.ply"], good="good", output="good/0.ply", overwrite=True)
