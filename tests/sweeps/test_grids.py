import pytest
import yaml

from tfpcd import UserError
from tfpcd.config import load_config, preset_names
from tfpcd.sweeps.grids import expand, load_sweep

# Each sweep's number of runs, and their epochs.
SIZES = {
    "parameters": (23 * 15, 100),
    "learning_curves": (5 * 15, 100),
    "per_class": (15 * 15, 100),
    "examples": (5, 100),
    "noise_channels": (2, 100),
    "noise_size": (10 * 15, 100),
    "conditions": (7 * 12, 2000),
    "cross_class": (7, 2000),
    "multi_class": (1, 2000),
    "alpha": (11, 2000),
    "baselines": (4, 2000),
    "completion_baselines": (3, 36),
}


def trials_of(path, keys, overrides=None):
    (path / "sweep.yaml").write_text(yaml.safe_dump(keys))
    return expand(load_sweep(path / "sweep.yaml"), overrides)


@pytest.mark.parametrize("name", [name for name in preset_names() if name.startswith("sweeps/")])
def test_every_shipped_sweep_expands_to_valid_configs_and_shortens(name):
    full, short = expand(load_sweep(name)), expand(load_sweep(name, short=True))
    runs, epochs = SIZES[name.removeprefix("sweeps/")]
    assert len({repr(trial.config) for trial in full}) == len(full) == runs
    assert {trial.config.train.epochs for trial in full} == {epochs}
    assert sum(t.config.train.epochs for t in short) * 10 <= sum(t.config.train.epochs for t in full)


@pytest.mark.parametrize("name", [name for name in preset_names() if name.startswith("upsampling/")])
def test_the_upsampling_presets_keep_the_papers_recipe(name):
    config = load_config(name)
    data, train = config.data, config.train
    assert data.input_points * int(name.removeprefix("upsampling/af")[0]) == data.num_points == 2048
    assert (data.official_split, data.validation_fraction, data.test_fraction) == (False, 0.05, 0.1)
    assert (train.epochs, train.batch_size, train.learning_rate, train.decay_at) == (2000, 50, 5e-4, [])


def test_a_list_narrows_an_axis_and_overrides_reach_every_run():
    changes = {"grid": {"size": ["10k", "100k"], "decoder": ["MLP", "MLP+BN"]}, "seeds": 2}
    trials = expand(load_sweep("sweeps/parameters", changes=changes), {"train.epochs": "1", "seed": "7"})
    assert [(t.name, t.config.seed, t.config.model.decoder.batch_norm, t.first) for t in trials] == [
        ("size=100k,decoder=MLP,seed=7", 7, False, True),
        ("size=100k,decoder=MLP+BN,seed=7", 7, True, True),
        ("size=100k,decoder=MLP,seed=8", 8, False, False),
        ("size=100k,decoder=MLP+BN,seed=8", 8, True, False),
    ]
    assert {trial.config.train.epochs for trial in trials} == {1}


def test_each_class_trains_alone_and_is_tested_on_all():
    trials = expand(load_sweep("sweeps/cross_class"), {"data.classes": "[a, ../b]"})
    assert [trial.config.data.classes for trial in trials] == [["a"], ["../b"]]
    assert [trial.name for trial in trials] == ["class=a,seed=0", "class=..%2Fb,seed=0"]
    assert trials[0].evaluations == {"cross_class": {"data.classes": ["a", "../b"]}}


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"gird": {}}, "gird is not one of a sweep's keys"),
        ({"grid": {"train.epoch": [1]}}, "Did you mean train.epochs"),
        ({"grid": {"train.epochs": 3}}, "grid cannot be"),
        ({"grid": {"train.epochs": []}}, "has no values"),
        ({"grid": {"train.epochs": [1, 0]}}, "train.epochs cannot be 0"),
        ({"grid": {"train.epochs": [1, 1]}}, "twice"),
        ({"grid": {"train.batch_size": [1]}}, "The grid varies train.batch_size"),
        ({"grid": {"seed": [1]}}, "cannot be axes"),
        ({"seeds": 0}, "seeds cannot be 0"),
        ({"per_class": True}, "data.classes, which names none"),
        ({"skip": [{"size": 1}]}, "skip names an axis"),
        ({"report": {"x": "size"}}, "report.x cannot be size"),
        ({"grid": {"data.up": ["y"]}, "report": {"x": "data.up"}}, "axis of numbers"),
        ({"evaluations": {"a": {"raduis": 1}}}, "evaluations.a.raduis"),
        ({"evaluations": {"../a": {}}}, "name of an evaluation"),
        ({"extends": "sweeps/parameters", "grid": {"decoder": ["GAN"]}}, "has no value GAN"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_training(tmp_path, keys, cause):
    with pytest.raises(UserError, match=cause):
        trials_of(tmp_path, keys, {"train.batch_size": 4})
