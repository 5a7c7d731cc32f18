import numpy as np
import pytest

from tfpcd.errors import UserError
from tfpcd.geometry.cloud import Cloud, Mesh


def test_points_become_float64_and_are_not_copied_if_they_are():
    points = np.zeros((2, 3))
    assert Cloud(points).points is points
    assert Cloud([[1, 2, 3]]).points.dtype == np.float64


@pytest.mark.parametrize(
    "points", [np.zeros(3), np.zeros((4, 2)), np.zeros((1, 4, 3)), [["a", "b", "c"]], None]
)
def test_other_shapes_are_refused(points):
    with pytest.raises(UserError, match=r"points must .*\(N, 3\)"):
        Cloud(points)


@pytest.mark.parametrize("values", [np.zeros(3), 1.0])
def test_an_attribute_needs_a_row_for_each_point(values):
    with pytest.raises(UserError, match="'label' has shape .* 2 points"):
        Cloud(np.zeros((2, 3)), {"label": values})


def test_take_repeats_rows_with_their_attributes():
    cloud = Cloud([[0, 0, 0], [1, 1, 1]], {"label": [7, 8]}, {"dropped": 2}).take(np.array([1, 1, 0]))
    assert cloud.points[:, 0].tolist() == [1, 1, 0]
    assert cloud.attributes["label"].tolist() == [8, 8, 7]
    assert cloud.metadata == {"dropped": 2}


@pytest.mark.parametrize("faces", [[[0, 1, 3]], [[0, 1, -1]], [[0, 1, 2, 0]], [[0.0, 1.0, 2.0]]])
def test_faces_are_triangles_of_the_vertices(faces):
    with pytest.raises(UserError, match="faces must"):
        Mesh(np.eye(3), faces)
