import shutil
from pathlib import Path

import numpy as np
import pytest

import tfpcd
from tfpcd import UserError, api
from tfpcd.anomalies import GoodParts, learn
from tfpcd.anomalies.findings import limit_for
from tfpcd.generated.objects import generate_shape
from tfpcd.geometry.sampling import sample_surface

RELEASED_RUN = Path(__file__).parents[1] / "fixtures" / "released" / "anchor_run"


def shape(kind, seed):
    rng = np.random.default_rng(seed)
    return sample_surface(generate_shape(kind, rng), 1024, rng)[0]


@pytest.fixture(scope="module")
def standard():
    return learn(GoodParts.of_arrays([shape("chair", seed) for seed in range(100)]))


def test_other_kinds_fail_and_new_shapes_of_the_family_pass(standard):
    assert standard.method == "family"
    assert sum(standard.inspect(shape("chair", seed)).passed for seed in range(100, 120)) >= 18
    assert not any(standard.inspect(shape(kind, 0)).passed for kind in ("mug", "lamp", "car", "aeroplane"))


def test_what_all_the_good_parts_have_is_found_missing_in_the_shapes_own_frame(standard):
    points = shape("chair", 100)
    low, high = points.min(0), points.max(0)
    is_cut = ((points - low) / (high - low) < [0.5, 0.6, 2]).all(1)
    findings = standard.inspect(points[~is_cut] * 100 + 7)
    shares = ((findings.missing - 7) / 100 - low) / (high - low)
    assert len(shares) > 20 and np.mean((shares < [0.5, 0.65, 2]).all(1)) > 0.9
    assert findings.score == pytest.approx(standard.inspect(points[~is_cut]).score, rel=1e-3)


@pytest.mark.parametrize("count", [5, 16, 300])
def test_the_limit_fails_the_share_of_good_parts_that_was_asked_for(count):
    measures = np.random.default_rng(0).lognormal(0, 0.2, (2000, count + 1))
    failed = [row[0] > limit_for(row[1:], 0.05) for row in measures]
    assert np.mean(failed) == pytest.approx(0.05, abs=0.015)


def test_a_run_names_its_good_parts_and_keeps_its_test_shapes_out(tmp_path):
    tfpcd.write_cloud(tmp_path / "a.ply", shape("chair", 0))
    result = api.anomalies([tmp_path / "a.ply"], model=RELEASED_RUN)
    assert result["good_parts"] == 23 and result["files"][0]["verdict"] in ("pass", "fail")

    moved = shutil.copytree(RELEASED_RUN, tmp_path / "run")
    settings = (moved / "config.yaml").read_text().replace("path: null", "path: gone")
    (moved / "config.yaml").write_text(settings)
    with pytest.raises(UserError, match="no longer at gone. Give --good"):
        api.anomalies([tmp_path / "a.ply"], model=moved)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "either --good"),
        ({"good": ".", "model": "run"}, "either --good"),
        ({"good": "."}, "at least 6 good parts, not 1"),
        ({"good": ".", "false_alarms": 0}, "false_alarms must be"),
        ({"model": "pretrained"}, "not an auto-encoder"),
    ],
)
def test_refusals(options, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tfpcd.write_cloud("a.ply", shape("chair", 0))
    with pytest.raises(UserError, match=cause):
        api.anomalies(["a.ply"], **options)
