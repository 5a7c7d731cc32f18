import numpy as np
import pytest
import trimesh

import tfpcd
from tfpcd.config import DataConfig
from tfpcd.generated.samplers import scan_all_round
from tfpcd.geometry.cloud import Mesh
from tfpcd.surface import trained
from tfpcd.surface.examples import ScanExamples
from tfpcd.surface.lessons import make_lesson


@pytest.mark.parametrize("seed", range(4))
def test_a_lesson_on_a_plane_knows_the_plane(seed):
    square = Mesh(np.array([[0, 0, 0], [2, 0, 0], [2, 2, 0], [0, 2, 0.0]]), np.array([[0, 1, 2], [0, 2, 3]]))
    rng = np.random.default_rng(seed)
    lesson = make_lesson(scan_all_round(square, rng), rng)
    heights = (lesson["points"] + lesson["foot"])[:, 2]
    landed = (lesson["points"][:, None] + lesson["queries"] + lesson["moves"])[..., 2]
    np.testing.assert_allclose(np.abs(lesson["normal"][:, 2]), 1)
    np.testing.assert_allclose(
        [heights.min(), heights.max(), landed.min(), landed.max()], heights[0], atol=1e-4
    )


def test_generated_scans_are_finite_and_turn_rigidly():
    examples = ScanExamples(DataConfig(generated_shapes=8))
    for index in examples.split.train:
        first, second = (examples.draw(index, np.random.default_rng(seed), 0) for seed in (0, 1))
        assert all(np.isfinite(values).all() for values in first.values())
        assert not np.allclose(first["points"], second["points"])
        along = [
            np.einsum("ni,nij,nj->n", scan["normal"], scan["spread"], scan["mean"])
            for scan in (first, second)
        ]
        np.testing.assert_allclose(*along, atol=1e-3)


def test_fine_tunes_the_shipped_upsampler_on_a_users_meshes(tmp_path, monkeypatch):
    monkeypatch.setattr(trained, "MESHES_SCORED", 1)
    (tmp_path / "parts").mkdir()
    for number in range(6):
        trimesh.creation.box([100, 50 + 10 * number, 70]).export(tmp_path / f"parts/{number}.stl")
    np.savetxt(tmp_path / "parts/cloud.xyz", np.eye(3))
    settings = {"data.path": tmp_path / "parts", "data.generated_shapes": 8, "train.epochs": 1}
    settings |= {"init_from": "pretrained", "train.learning_rate": 1e-4, "output": tmp_path / "run"}
    result = tfpcd.api.train("upsampler", settings)
    scores = {(row["input"], row["method"]): row["chamfer"] for row in result["scans"]}
    assert result["skipped_files"] == 1
    assert all(scores[kind, "model"] < scores[kind, "midpoint"] for kind in ("even", "random", "noisy"))
    tuned, shipped = (tfpcd.load(run).network.weights[0].numpy() for run in (tmp_path / "run", "pretrained"))
    assert 0 < np.abs(tuned - shipped).max() < 0.01
