import numpy as np
import pytest

from tfpcd import UserError
from tfpcd.datasets.store import Dataset, Record, write_store


@pytest.fixture
def make(tmp_path):
    def make(sizes, own_test=0):
        records = [
            Record(f"{label}/{i}", label, "test" if i < own_test else "train", np.eye(3), None, np.zeros(9))
            for label, size in sizes.items()
            for i in range(size)
        ]
        write_store(tmp_path / "store", records, {"curvature": False}, [])
        return Dataset(tmp_path / "store")

    return make


def counts(dataset, split):
    parts = split.train, split.validation, split.test
    assert len(set(np.concatenate(parts))) == sum(map(len, parts))
    return [np.bincount(dataset.labels[rows], minlength=len(dataset.classes)).tolist() for rows in parts]


def test_validation_is_a_fraction_of_the_official_training_set(make):
    dataset = make({"a": 120, "b": 60}, own_test=20)
    assert counts(dataset, dataset.split()) == [[90, 36], [10, 4], [20, 20]]
    assert dataset.split(seed=3).test.tolist() == [*range(20), *range(120, 140)]


def test_pooled_fractions_are_of_the_whole(make):
    dataset = make({"a": 120, "b": 60}, own_test=20)
    assert counts(dataset, dataset.split(0.05, 0.1, official=False)) == [[102, 51], [6, 3], [12, 6]]


def test_the_seed_chooses_the_shapes_for_good(make):
    dataset = make({"a": 30})
    assert dataset.split().test.tolist() == [1, 4, 13]
    assert dataset.split(seed=1).test.tolist() != [1, 4, 13]


def test_classes_and_balance_move_no_shape(make):
    dataset = make({"a": 100, "b": 50, "c": 10})
    whole, some = dataset.split(), dataset.split(classes=["b", "a"], balance=True)
    assert counts(dataset, some) == [[40, 40, 0], [10, 5, 0], [10, 5, 0]]
    for part in ("train", "validation", "test"):
        assert set(getattr(some, part)) <= set(getattr(whole, part))


def test_three_shapes_are_enough(make):
    dataset = make({"a": 3})
    assert counts(dataset, dataset.split()) == [[1], [1], [1]]
    assert counts(dataset, dataset.split(0, 0)) == [[3], [0], [0]]


def test_small_classes_keep_a_training_shape(make):
    dataset = make({"a": 1, "b": 2, "c": 3})
    assert counts(dataset, dataset.split(0.2, 0.3))[0] == [1, 1, 1]


def test_numbered_classes_sort_as_numbers(make):
    assert make({"10": 1, "9": 1}).classes == ["9", "10"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Too few shapes"),
        ({"classes": ["b"]}, "no class 'b'. It has: a"),
        ({"validation": -0.1}, "validation fraction"),
        ({"validation": 0.5, "test": 0.5}, "no training set"),
    ],
)
def test_impossible_splits(make, options, message):
    with pytest.raises(UserError, match=message):
        make({"a": 2}).split(**options)
