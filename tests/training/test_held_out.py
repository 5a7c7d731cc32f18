"""A training shape is never scored as a test shape."""

import shutil

import numpy as np
import pytest
import trimesh

import tfpcd
from tfpcd import UserError
from tfpcd.config import load_config
from tfpcd.evaluation import examples_for
from tfpcd.generated.objects import generate_shape
from tfpcd.runs.folder import open_run
from tfpcd.tasks import task_for
from tfpcd.training.session import training_session

COUNT = 20


def write_chairs(folder, name, count=COUNT):
    folder.mkdir()
    for number in range(count):
        mesh = generate_shape("chair", np.random.default_rng(number))
        trimesh.Trimesh(mesh.vertices, mesh.faces, process=False).export(folder / name(number))
    return folder


def begin(settings, folder):
    """Creates a run, which fixes its split."""
    with training_session(task_for(load_config(settings)), folder) as trainer:
        return trainer.examples


def numbers(examples, side):
    """The chairs of one side, by the number that their names end in."""
    return {int(examples.dataset.names[row].split(".")[0][-2:]) for row in getattr(examples.split, side)}


@pytest.fixture(scope="module")
def first(tmp_path_factory, tiny_settings):
    """A run on chairs, its settings and its examples."""
    folder = tmp_path_factory.mktemp("held_out")
    settings = tiny_settings | {"data.path": write_chairs(folder / "chairs", "{:02}.off".format)}
    return folder / "run", settings, begin(settings, folder / "run")


def test_shapes_keep_their_sides_under_other_names_formats_and_seeds(first, tmp_path):
    run, _, trained = first
    renamed = write_chairs(tmp_path / "renamed", "seat_{:02}.stl".format)
    for change in ({"data.path": renamed}, {"data.split_seed": 7}, {"data.test_fraction": 0.7}):
        later = examples_for(open_run(run), change)
        assert all(numbers(later, side) == numbers(trained, side) for side in ("train", "validation", "test"))


def test_new_shapes_can_be_test_shapes(first, tmp_path):
    run, _, trained = first
    more = write_chairs(tmp_path / "more", "{:02}.ply".format, 2 * COUNT)
    tested = numbers(examples_for(open_run(run), {"data.path": more}), "test")
    assert max(tested) >= COUNT and not tested & numbers(trained, "train")


def test_a_run_that_starts_from_another_is_not_tested_on_what_that_trained_on(first, tiny_run, tmp_path):
    run, settings, trained = first
    source = shutil.copytree(run, tmp_path / "source")
    shutil.copy(tiny_run / "checkpoint.npz", source)
    second = begin(settings | {"init_from": source, "data.split_seed": 7}, tmp_path / "second")
    assert numbers(trained, "train") <= numbers(second, "train")


def test_a_run_without_test_shapes_ends_with_an_export_and_no_scores(tiny_settings, tmp_path):
    change = {"data.test_fraction": 0, "data.validation_fraction": 0, "train.epochs": 1, "output": tmp_path}
    result = tfpcd.api.train(tiny_settings, change)
    assert "chamfer" not in result and (tmp_path / "export/1/saved_model.pb").exists()
    with pytest.raises(UserError, match="no test shapes"):
        tfpcd.api.evaluate(tmp_path)


@pytest.mark.parametrize(("meshes", "has_test"), [(4, False), (6, True)])
def test_the_upsampler_holds_out_whole_meshes_or_nothing(meshes, has_test, tmp_path):
    folder = write_chairs(tmp_path / "chairs", "{:02}.off".format, meshes)
    examples = task_for(
        load_config("upsampler", {"data.path": folder, "data.generated_shapes": 20})
    ).examples()
    tested, trained = (
        {examples._rows[i] for i in rows} for rows in (examples.split.test, examples.split.train)
    )
    assert bool(tested) == has_test and not tested & trained
