import numpy as np
import pytest

from tfpcd.config import load_config, preset_names
from tfpcd.tasks import task_for

# Table 1 of the paper, for MLP, NoiseAppend, NoiseAdd and NoiseLearn.
PRINTED = {
    "4m": (4433600, 4468291, 4402756, 4573059),
    "2m": (1739456, 1675843, 1643076, 1688963),
    "500k": (548032, 507459, 499268, 503555),
    "100k": (138048, 97923, 93828, 98115),
    "10k": (None, 12595, 11572, 12659),
}
COUNTS = {
    # Every printed NoiseAdd count is one above what its layers hold.
    f"decoders/{kind}_{family}": count - (kind == "noise_add")
    for family, counts in PRINTED.items()
    for kind, count in zip(("mlp", "noise_append", "noise_add", "noise_learn"), counts, strict=True)
    if count
}


def test_all_nineteen_networks_ship():
    assert sorted(COUNTS) == [name for name in preset_names() if name.startswith("decoders/")]


@pytest.mark.parametrize(("name", "count"), COUNTS.items())
def test_a_preset_has_the_papers_size_and_recipe(name, count):
    config = load_config(name)
    assert sum(np.prod(weight.shape) for weight in task_for(config).network().trainable_weights) == count
    train = config.train
    assert (train.epochs, train.optimizer, train.learning_rate, train.decay_at) == (
        100,
        "adam",
        1e-3,
        [0.5, 0.8],
    )


@pytest.mark.parametrize(("preset", "is_named"), [("noise_append_10k", False), ("mlp_100k", True)])
def test_a_setting_that_only_another_decoder_reads_is_named(preset, is_named, capsys):
    task_for(load_config(preset, {"model.decoder.noise_size": 4})).refuse_unused_settings()
    assert ("noise_size has no effect: only noise_append reads it" in capsys.readouterr().err) == is_named
