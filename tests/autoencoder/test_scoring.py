import numpy as np
import pytest

from tfpcd.autoencoder.examples import ShapeExamples
from tfpcd.autoencoder.scoring import score_shapes
from tfpcd.config import load_config


def test_scores_of_outputs_that_are_off_by_known_distances(tiny_settings):
    examples = ShapeExamples(load_config(tiny_settings).data)
    shifts = np.linspace(1e-4, 4e-4, 29)

    def shifted(inputs, count, seeds):
        return inputs + shifts[:, None, None] * [1, 0, 0]

    scores = score_shapes(shifted, examples, np.arange(29), radius=2.55e-4, emd=True)
    assert scores["chamfer"] == pytest.approx(np.mean(2 * shifts**2))
    assert scores["std_chamfer"] == pytest.approx(np.std(2 * shifts**2))
    assert scores["emd"] == pytest.approx(shifts.mean())
    assert scores["accuracy"] == scores["coverage"] == pytest.approx(15 / 29)
    for label, row in enumerate(scores["classes"]):
        own = shifts[examples.dataset.labels == label]
        assert (row["class"], row["shapes"]) == (examples.dataset.classes[label], len(own))
        assert row["chamfer"] == pytest.approx(np.mean(2 * own**2))
