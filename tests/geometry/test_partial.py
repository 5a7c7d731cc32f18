import numpy as np
import pytest

from tfpcd.geometry.partial import cropped_rows, visible_rows


def sphere(count, radius=1.0):
    points = np.random.default_rng(count).normal(size=(count, 3))
    return radius * points / np.linalg.norm(points, axis=1, keepdims=True)


@pytest.mark.parametrize("direction", [(1, 0, 0), (0, 0, -1), (0.36, 0.48, 0.8)])
def test_a_camera_sees_the_near_side_and_nothing_inside(direction):
    points = np.concatenate([sphere(4000, 0.8), sphere(500, 0.2)])
    seen = np.isin(np.arange(len(points)), visible_rows(points, np.array(direction)))
    height = points @ direction
    assert seen[height > 0.5].mean() > 0.9
    assert seen[:4000][height[:4000] < -0.2].mean() < 0.01 and seen[4000:].mean() < 0.01


def test_a_crop_takes_away_what_is_nearest():
    points = sphere(1000)
    kept = points[cropped_rows(points, np.array([0, 0, 1]), 0.75)]
    assert len(kept) == 750 and kept[:, 2].max() == pytest.approx(0.5, abs=0.1)
