from types import SimpleNamespace

import numpy as np
import pytest

from tfpcd.autoencoder.anomalies import reconstruction_error
from tfpcd.config import Config


def square(count, seed):
    return np.random.default_rng(seed).random((count, 3)) * [1, 1, 0]


# A model that makes the unit square of anything, in a frame of scale 10.
MODEL = SimpleNamespace(
    run=SimpleNamespace(config=Config()),
    network=SimpleNamespace(decoder=SimpleNamespace(fixed_count=False)),
    encode=lambda points: (None, np.zeros(3), 10.0),
    decode=lambda latent, count: square(count, 0),
)


@pytest.mark.parametrize("count", [500, 20_000])
def test_the_score_is_that_of_the_surfaces_whatever_the_point_count(count):
    points = 10 * square(count, 1)
    assert reconstruction_error(MODEL, points)[0] < 2e-4
    score, errors = reconstruction_error(MODEL, points + [0, 0, 1])
    assert score == pytest.approx(2 * 0.1**2, rel=0.01)
    assert np.allclose(errors, 1, atol=0.05)
    # Half of the square is missing, and the mean of x² over that half is 1/12.
    assert reconstruction_error(MODEL, points * [0.5, 1, 1])[0] == pytest.approx(1 / 24, rel=0.1)
