import numpy as np
import pytest
import tensorflow as tf
import trimesh

from tfpcd.autoencoder.examples import ShapeExamples
from tfpcd.config import DataConfig, load_config
from tfpcd.geometry.normals import estimate_normals
from tfpcd.training.batches import held_out_example, training_batches


@pytest.fixture(scope="module")
def cubes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cubes")
    for number in range(4):
        trimesh.creation.box().export(folder / f"{number}.off")
    return folder


def setup(path, **data):
    sizes = {"points_per_shape": 2048, "num_points": 2048, "frame": "box"}
    config = load_config({"data": {"path": path, **sizes, **data}, "train": {"epochs": 4}})
    return ShapeExamples(config.data), config


def batches(path, **data):
    return list(training_batches(*setup(path, **data), 0, tf.distribute.InputContext()).as_numpy_iterator())


def rows(points):
    return set(map(tuple, points[:, :3].tolist()))


def test_each_step_draws_a_fresh_target_and_an_input_within_it(cubes):
    examples, _ = setup(cubes)
    stored = [rows(examples.dataset.cloud(index)) for index in examples.split.train]
    seen = []
    for batch in batches(cubes, num_points=64, input_points=16):
        for inputs, target in zip(batch["input"], batch["target"], strict=True):
            assert (len(rows(inputs)), len(rows(target))) == (16, 64)
            assert rows(inputs) <= rows(target)
            assert any(rows(target) <= cloud for cloud in stored)
            seen.append(frozenset(rows(target)))
    assert len(set(seen)) == len(seen) == 8


def test_an_epoch_repeats_a_small_set_with_fresh_draws(cubes):
    examples, config = setup(cubes, num_points=64)
    config.train.min_epoch_shapes = 50
    drawn = [batch["target"] for batch in training_batches(examples, config, 0, tf.distribute.InputContext())]
    assert [len(batch) for batch in drawn] == [32, 18] * 4
    assert len({frozenset(rows(target.numpy())) for batch in drawn for target in batch}) == 200


def test_steps_take_the_input_sizes_in_turn_and_scoring_takes_its_own(cubes):
    data = {"input_points": 20, "train_input_points": [8, 32, 16]}
    assert [batch["input"].shape[1] for batch in batches(cubes, **data)] == [8, 32, 16, 8]
    assert len(held_out_example(setup(cubes, **data)[0], 0)["input"]) == 20


def test_a_small_cloud_gives_every_point_before_it_repeats_one(tmp_path):
    for size in (10, 24, 50, 200):
        np.save(tmp_path / f"{size}.npy", np.random.default_rng(size).random((size, 3)))
    [batch, *_] = batches(tmp_path, num_points=32, input_points=16, validation_fraction=0, test_fraction=0)
    assert batch["target"].shape == (4, 32, 3)
    assert sorted(len(rows(target)) for target in batch["target"]) == [10, 24, 32, 32]
    assert sorted(len(rows(inputs)) for inputs in batch["input"]) == [10, 16, 16, 16]


def test_curvature_draws_its_fraction_of_the_input_from_the_edges(cubes):
    def near_edges(fraction):
        drawn = batches(cubes, input_points=256, curvature_fraction=fraction)
        assert all(len(rows(batch["target"][0])) == 2048 for batch in drawn)
        assert all(len(rows(batch["input"][0])) == 256 for batch in drawn)
        inputs = np.concatenate([batch["input"] for batch in drawn])
        return (np.sort(np.abs(inputs), -1)[..., 1] > 0.4).mean()

    uniform, hybrid, curved = map(near_edges, (0.0, 0.5, 1.0))
    assert uniform == pytest.approx(1 - 0.8**2, abs=0.04)
    assert curved > 0.9
    assert hybrid == pytest.approx((uniform + curved) / 2, abs=0.04)


@pytest.mark.parametrize("rotate", ["up", "all"])
def test_augmented_normals_stay_normal_to_their_faces_and_point_outwards(cubes, rotate):
    drawn = batches(cubes, normals="mesh", mirror=True, stretch=0.4, rotate=rotate)
    for cloud in np.concatenate([batch["input"] for batch in drawn]):
        normals, faces = np.unique(cloud[:, 3:], axis=0, return_inverse=True)
        heights = (cloud[:, :3] * cloud[:, 3:]).sum(1)
        assert len(normals) == 6
        assert np.allclose(np.linalg.norm(normals, axis=1), 1)
        assert all(np.ptp(heights[faces == face]) < 1e-5 for face in range(6))
        assert heights.min() > 0.29
        assert np.isclose(normals[:, 2].max(), 1, atol=1e-6) == (rotate == "up")


def test_jitter_moves_the_input_only_and_nothing_is_augmented_for_scoring(cubes):
    batch = batches(cubes, jitter=0.01)[0]
    assert np.std(batch["input"] - batch["target"]) == pytest.approx(0.01, rel=0.05)
    assert np.allclose(np.abs(batch["target"]).max(-1), 0.5)
    augmented = held_out_example(setup(cubes, jitter=0.01, stretch=0.4, rotate="all")[0], 1)
    assert np.array_equal(augmented["input"], held_out_example(setup(cubes)[0], 1)["input"])


def test_estimated_normals_know_the_input_only(cubes):
    inputs = held_out_example(setup(cubes, normals="estimated", input_points=64)[0], 0)["input"]
    assert np.allclose(inputs[:, 3:], estimate_normals(inputs[:, :3]), atol=1e-6)


def test_all_conditions_are_scored_on_the_same_targets(cubes):
    plain, _ = setup(cubes)
    other, _ = setup(cubes, normals="mesh", curvature_fraction=1.0, input_points=256)
    assert np.array_equal(plain.split.test, other.split.test)
    assert rows(held_out_example(plain, 0)["target"]) == rows(held_out_example(other, 0)["target"])


@pytest.mark.parametrize("size", [16, 64])
def test_a_separate_target_shares_no_point_with_the_input(size):
    config = DataConfig(
        generated_shapes=12, points_per_shape=64, num_points=64, input_points=size, separate_target=True
    )
    example = ShapeExamples(config).draw(0, np.random.default_rng(0), 0)
    assert example["input"].shape == (size, 3) and example["target"].shape == (64, 3)
    assert not set(map(tuple, example["input"])) & set(map(tuple, example["target"]))
