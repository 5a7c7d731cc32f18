import numpy as np
import pytest
from matplotlib.image import imread

from tfpcd import UserError
from tfpcd.figures import draw_clouds, error_colours
from tfpcd.figures.rendering import render
from tfpcd.figures.views import View, choose_view

CUBE = np.random.default_rng(0).uniform(-1, 1, (500, 3))


def ink_height(image):
    return np.ptp(np.nonzero((image[..., :3] < 1).any(-1))[0])


def test_a_row_shares_its_scale_and_rows_do_not(tmp_path):
    draw_clouds(tmp_path / "a.png", [[CUBE + 5e6, CUBE / 2 + 5e6], [CUBE / 100]])
    top, bottom = np.split(imread(tmp_path / "a.png"), 2)
    big, small = map(ink_height, np.split(top, 2, axis=1))
    assert small / big == pytest.approx(0.5, abs=0.03)
    assert ink_height(bottom) == pytest.approx(big, rel=0.03)
    assert [path.name for path in tmp_path.iterdir()] == ["a.png"]


def test_the_nearer_point_hides_the_farther_and_up_is_up():
    points = np.array([[0.5, 0.5, 1], [0.5, 0.5, 0]])
    image = render(points, View(np.zeros(3), np.eye(3)), 200, np.array([[255, 0, 0], [0, 0, 255]], np.uint8))
    assert image[50, 150].tolist() == [1, 0, 0]
    assert image[150, 150].tolist() == [1, 1, 1]


@pytest.mark.parametrize("axis", range(3))
def test_a_flat_scan_is_seen_from_above(axis):
    towards_viewer = choose_view([CUBE * (np.arange(3) != axis)]).matrix[:, 2]
    assert towards_viewer[axis] / np.linalg.norm(towards_viewer) > 0.8


@pytest.mark.parametrize(
    ("points", "up", "expected"), [(CUBE, None, 1), (CUBE, "z", 2), (CUBE + [0, 0, 3], None, 1)]
)
def test_which_way_is_up(points, up, expected):
    upward = choose_view([points], up).matrix[:, 1]
    assert np.abs(upward).argmax() == expected
    assert (upward[expected] < 0) == (points[:, 2].min() > 0)  # A depth camera's y points down.


def test_a_stray_point_does_not_shrink_the_view():
    with_stray = choose_view([np.concatenate([CUBE, [[1e6, 0, 0]]])])
    np.testing.assert_allclose(with_stray.matrix, choose_view([CUBE]).matrix)


def test_odd_cells_and_text_that_looks_like_maths(tmp_path):
    rows = [[np.empty((0, 3)), np.ones((9, 3)), np.full((2, 3), np.nan)], [np.outer(range(9), [1, 2, 3])]]
    values = [[None, np.zeros(9), np.ones(2)], None]
    draw_clouds(tmp_path / "a.png", rows, titles=[r"$\nope^$"], row_labels=["$_$", ""], values=values)
    assert ink_height(imread(tmp_path / "a.png")) > 0


def test_error_colours_run_from_blue_to_red():
    colours = error_colours(np.array([0, 1, np.nan]))
    assert colours.dtype == np.uint8 and colours.argmax(1).tolist() == [2, 0, 0]
    assert error_colours(np.zeros(2)).argmax(1).tolist() == [2, 2]


def test_values_must_fit_their_cloud(tmp_path):
    with pytest.raises(UserError, match="cannot colour 500 points"):
        draw_clouds(tmp_path / "a.png", [[CUBE]], values=[[np.ones(3)]])
