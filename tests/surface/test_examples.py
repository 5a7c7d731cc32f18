import keras
import numpy as np
import pytest
import tensorflow as tf
import trimesh
from plain_scans import sphere, with_noise

import tfpcd
from tfpcd.config import DataConfig, load_config
from tfpcd.generated import simulator
from tfpcd.generated.samplers import measured_scan, scan_all_round
from tfpcd.generated.scans import Kind
from tfpcd.geometry.cloud import Mesh
from tfpcd.metrics import surface_distances
from tfpcd.surface import trained
from tfpcd.surface.examples import ScanExamples
from tfpcd.surface.lessons import make_lesson
from tfpcd.surface.network import CellNetwork
from tfpcd.task import Scoring
from tfpcd.tasks import task_for
from tfpcd.training.session import training_session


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
    examples = ScanExamples(DataConfig(generated_shapes=8), None, tfpcd.mesh)
    for index in examples.split.train:
        first, second = (examples.draw(index, np.random.default_rng(seed), 0) for seed in (0, 1))
        assert all(np.isfinite(values).all() for values in first.values())
        assert not np.allclose(first["points"], second["points"])
        along = [
            np.einsum("ni,nij,nj->n", scan["normal"], scan["spread"], scan["mean"])
            for scan in (first, second)
        ]
        np.testing.assert_allclose(*along, atol=1e-3)


@pytest.mark.parametrize("simulate", [*simulator._OF_PLACES, *simulator._OF_THINGS], ids=lambda f: f.__name__)
def test_each_sensor_measures_its_own_scene(simulate):
    rng = np.random.default_rng(0)
    box = trimesh.creation.box([1.5, 1, 1])
    scan = simulate(Mesh(box.vertices, box.faces), rng) if simulate in simulator._OF_THINGS else simulate(rng)
    on_things = scan.clean[scan.kinds != Kind.LOOSE][:300]
    assert len(scan.points) == len(scan.clean) == len(scan.normals) > 30 and scan.truth(500).areas.min() > 0
    if len(on_things):
        assert surface_distances(on_things, scan.mesh).max() < 1e-3


def test_training_from_scratch_lowers_every_loss():
    examples = ScanExamples(DataConfig(generated_shapes=8), None, tfpcd.mesh)
    rng = np.random.default_rng(0)
    lessons = [examples.draw(index, rng, 0) for index in examples.split.train[:2]]
    batch = {name: tf.constant(np.stack([lesson[name] for lesson in lessons])) for name in examples.spec}
    keras.utils.set_random_seed(0)
    network, optimizer = CellNetwork(width=16, stages=1), keras.optimizers.Adam(3e-3)

    @tf.function
    def step():
        with tf.GradientTape() as tape:
            losses = {name: tf.reduce_mean(loss) for name, loss in network.score(batch, True).items()}
        optimizer.apply(
            tape.gradient(losses["loss"], network.trainable_variables), network.trainable_variables
        )
        return losses

    first, *_, last = (step() for _ in range(40))
    assert all(
        last[name] < first[name] for name in ("surface", "foot", "area", "mean", "spread", "pool", "wire")
    )
    assert last["loss"] < 0.8 * first["loss"]


def test_dense_clouds_and_pairs_give_lessons_on_their_own_surface(tmp_path):
    tfpcd.write_cloud(tmp_path / "dense/ball.ply", 50 * sphere(5000) + 1000)
    tfpcd.write_cloud(tmp_path / "scans/ball.ply", 50 * with_noise(sphere(1500), 0.01) + 1000)
    config = DataConfig(path=str(tmp_path / "scans"), target_path=str(tmp_path / "dense"), generated_shapes=4)
    mesh, scan = ScanExamples(config, None, tfpcd.mesh).subject(0)
    assert len(scan) == 1500
    radius = np.ptp(mesh.vertices, axis=0).mean() / 2
    assert surface_distances(scan, mesh).mean() == pytest.approx(0.008 * radius, rel=0.1)
    lesson = make_lesson(measured_scan(mesh, scan, np.random.default_rng(0)), np.random.default_rng(0))
    assert np.linalg.norm(lesson["foot"], axis=1).mean() == pytest.approx(0.008 / 0.09, rel=0.25)


def test_fine_tuning_on_a_users_meshes_lowers_the_loss_on_them(tmp_path, monkeypatch):
    monkeypatch.setattr(trained, "MESHES_SCORED", 1)
    (tmp_path / "parts").mkdir()
    for number in range(6):
        trimesh.creation.box([100, 50 + 10 * number, 70]).export(tmp_path / f"parts/{number}.stl")
    np.savetxt(tmp_path / "parts/cloud.xyz", np.eye(3))
    settings = {"data.path": tmp_path / "parts", "data.generated_shapes": 4, "train.epochs": 8}
    config = load_config("upsampler", settings | {"init_from": "pretrained", "train.learning_rate": 3e-4})
    task = task_for(config)
    with training_session(task, tmp_path / "run") as trainer:
        history = trainer.fit().history
    assert history[-1]["train_loss"] < 0.97 * history[0]["train_loss"]

    examples = task.examples()
    result = tfpcd.load(tmp_path / "run").evaluate(examples, examples.split.test, Scoring())
    scores = {(row["input"], row["method"]): row["chamfer"] for row in result["scans"]}
    assert len(examples.skipped) == 1
    assert all(scores[kind, "model"] < scores[kind, "midpoint"] for kind in ("even", "random", "noisy"))
