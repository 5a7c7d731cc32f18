import numpy as np
import pytest

from tfpcd import UserError
from tfpcd.geometry.frames import unit_frame

POINTS = np.array([[0, 0, 0], [0, 0, 0], [0, 0, 0], [4, 0, 0]], dtype=np.float32)


@pytest.mark.parametrize(("kind", "x", "size"), [("sphere", 1, 3), ("box", 2, 4)])
def test_known_frames_in_a_batch_far_from_the_origin(kind, x, size):
    center, scale = unit_frame(np.stack([POINTS, POINTS.astype(float) / 1000 + 5e6]), kind)
    np.testing.assert_allclose(center, [[x, 0, 0], [5e6 + x / 1000, 5e6, 5e6]], rtol=0, atol=1e-8)
    np.testing.assert_allclose(scale, [size, size / 1000], rtol=1e-5)


def test_float32_gives_float64():
    center, scale = unit_frame(POINTS)
    assert (center.dtype, scale.dtype, scale.shape) == (np.float64, np.float64, ())


def test_coincident_points_have_scale_one():
    assert unit_frame(np.full((7, 3), 0.1))[1] == 1


@pytest.mark.parametrize(("points", "kind"), [(POINTS, "cube"), (POINTS[:0], "box"), (POINTS[:, :2], "box")])
def test_bad_input(points, kind):
    with pytest.raises(UserError, match="must"):
        unit_frame(points, kind)
