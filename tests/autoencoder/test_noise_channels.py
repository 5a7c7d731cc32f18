import numpy as np
import pytest

import tfpcd
from tfpcd import UserError, api
from tfpcd.autoencoder.noise_channels import study_noise
from tfpcd.autoencoder.trained import TrainedAutoEncoder
from tfpcd.config import load_config
from tfpcd.runs.folder import Run
from tfpcd.tasks import task_for

LATENT = np.linspace(-1, 1, 8, dtype=np.float32)


def untrained(settings, path, **decoder):
    config = load_config(settings, {"model.decoder": decoder})
    return TrainedAutoEncoder(Run(path, config, 3, ""), task_for(config).network())


def test_noise_learn_shows_its_widest_channels_and_all_together_are_its_output(tiny_run):
    model = tfpcd.load(tiny_run)
    rows, alone, together = study_noise(model, LATENT, 16, seed=4)
    deviations = model.network.decoder.code(LATENT[None])[1].numpy()[0]
    assert [row["channel"] for row in rows] == np.argsort(deviations)[::-1].tolist()
    assert np.array_equal(alone[0], together[0])
    assert np.allclose(together[-1], model.decode(LATENT, seed=4), atol=1e-5)


def test_a_channel_that_the_network_ignores_gives_one_point(tiny_settings, tmp_path):
    model = untrained(tiny_settings, tmp_path, kind="noise_append", noise_size=3)
    kernel = model.network.decoder.network.blocks[0].kernel
    kernel.assign(kernel.numpy() * (np.arange(11) != 9)[:, None])
    _, alone, together = study_noise(model, LATENT, 5)
    assert (np.ptp(alone, axis=1).max(1) > 1e-5).tolist() == [True, False, True]
    assert np.allclose(together[0], together[1])


def test_the_command_draws_a_file_and_refuses_what_it_cannot_draw(tiny_run, tiny_settings, tmp_path):
    np.save(tmp_path / "a.npy", np.random.default_rng(0).random((30, 3)))
    result = api.noise(tiny_run, input=tmp_path / "a.npy", output=tmp_path / "a.png", channels=2)
    assert len(result["channels"]) == 2 and (tmp_path / "a.png").exists()
    for options, cause in (({"shape": 6}, "6 test shapes"), ({"channels": 0}, "channels must be")):
        with pytest.raises(UserError, match=cause):
            api.noise(tiny_run, output=tmp_path / "b.png", **options)
    with pytest.raises(UserError, match="is mlp, which has no noise"):
        api.noise(untrained(tiny_settings, tmp_path, kind="mlp"), input=tmp_path / "a.npy")
