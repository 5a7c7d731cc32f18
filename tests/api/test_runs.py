import json

import numpy as np
import pytest

import tfpcd
from tfpcd import UserError, api, metrics
from tfpcd.figures.comparisons import Comparison
from tfpcd.geometry.baselines import midpoint_upsample


def test_evaluate_repeats_the_scores_that_training_ended_with(tiny_run, tmp_path):
    scores = api.evaluate(tiny_run, picture=tmp_path / "a.png")
    assert scores["chamfer"] == pytest.approx(json.loads((tiny_run / "results.json").read_text())["chamfer"])
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(UserError, match="exists already"):
        api.evaluate(tiny_run, picture=tmp_path / "a.png")


def test_baselines_are_scored_on_the_runs_own_inputs_and_targets(tiny_run, tmp_path):
    task = {"data.num_points": 128, "data.input_points": 64}
    scores = api.evaluate(tiny_run, task, baselines=True, clouds=tmp_path / "a.npz")
    saved = Comparison.load(tmp_path / "a.npz")
    assert len(saved.inputs) == scores["shapes"]
    assert np.array_equal(saved.outputs["midpoint"][0], midpoint_upsample(saved.inputs[0], 128))
    assert [row["method"] for row in scores["methods"]] == ["run", "midpoint", "shipped upsampler"]
    for row in scores["methods"]:
        pairs = zip(saved.outputs[row["method"]], saved.targets, strict=True)
        expected = np.mean([metrics.compare_clouds(*pair, 1)["chamfer"] for pair in pairs])
        assert row["chamfer"] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"radius": 0}, "radius must be"),
        ({"picture": "a.jpg"}, "a.jpg: it must be a .png"),
        ({"baselines": True}, "data.input_points under"),
        ({"overrides": {"train.epochs": 1}}, "train.epochs belongs to training"),
        ({"overrides": {"data.normals": "mesh"}}, "6 channels a point"),
    ],
)
def test_evaluate_refuses(tiny_run, options, cause):
    with pytest.raises(UserError, match=cause):
        api.evaluate(tiny_run, **options)


def test_reconstruct_writes_what_the_model_gives_in_the_files_frame(tiny_run, tmp_path):
    points = np.random.default_rng(0).random((50, 3)) * 20 + 5e6
    np.save(tmp_path / "a.npy", points)
    api.reconstruct([tmp_path / "a.npy"], model=tiny_run, output=tmp_path / "b.npy", num_points=77, seed=3)
    assert np.array_equal(np.load(tmp_path / "b.npy"), tfpcd.load(tiny_run).reconstruct(points, 77, 3))
