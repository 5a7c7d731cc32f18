import numpy as np
import pytest

from tfpcd.errors import UserError
from tfpcd.io import read_cloud, write_cloud


@pytest.mark.parametrize(
    "array",
    [
        np.asfortranarray(np.arange(15, dtype=">f4").reshape(3, 5) ** 2),
        np.array([(1, 2, 3, 7)], [("x", "f8"), ("y", "f8"), ("z", "f8"), ("label", "i2")]),
    ],
    ids=["wide", "structured"],
)
def test_npy_is_written_back_as_it_came(tmp_path, array):
    np.save(tmp_path / "a.npy", array)
    write_cloud(tmp_path / "b.npy", read_cloud(tmp_path / "a.npy"))
    np.testing.assert_array_equal(np.load(tmp_path / "b.npy"), array)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros((5, 2)), r"shape \(5, 2\)"),
        (np.zeros((2, 5, 3)), r"shape \(2, 5, 3\)"),
        (np.zeros((3, 100)), "Transpose"),
        (np.zeros((0, 3)), "no points"),
        (np.array([{}]), "of numbers"),
    ],
)
def test_other_arrays_are_refused(tmp_path, array, cause):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(UserError, match=f"a.npy: .*{cause}"):
        read_cloud(tmp_path / "a.npy")


def test_columns_can_be_named(tmp_path):
    np.save(tmp_path / "a.npy", [[7, 1, 2, 3, 9]])
    cloud = read_cloud(tmp_path / "a.npy", columns="id,x,y,z")
    assert (cloud.points.tolist(), list(cloud.attributes)) == ([[1, 2, 3]], ["id", "column_5"])
