"""Dividing a dataset into training, validation and test shapes."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tfpcd.errors import UserError


@dataclass(frozen=True, eq=False)
class Split:
    """Three disjoint, ascending arrays of shape indices."""

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray


def name_seed(name: str, seed: int = 0) -> int:
    """A random 64-bit number that depends only on a shape's name and the seed."""
    return int.from_bytes(hashlib.sha256(f"{seed}/{name!a}".encode()).digest()[:8])


def draw_split(
    names: Sequence[str], labels: np.ndarray, own_test: np.ndarray, validation: float, test: float, seed: int
) -> Split:
    """A stratified split.

    If `own_test` marks any shapes, they are the test set and `validation` is a fraction of the others.
    Otherwise both fractions are of the whole.
    """
    for option, fraction in (("validation", validation), ("test", test)):
        if not 0 <= fraction < 1:
            raise UserError(f"The {option} fraction must be at least 0 and under 1, not {fraction}.")
    keys = _keys(names, seed)
    pool = np.flatnonzero(~own_test)
    size = len(pool)
    if own_test.any():
        tests = np.flatnonzero(own_test)
    else:
        if validation + test >= 1:
            raise UserError(
                f"Fractions of {validation} for validation and {test} for test leave no training set."
            )
        tests, pool = _take(pool, labels, keys, _count(test, size))
    validations, pool = _take(pool, labels, keys, _count(validation, size))
    return Split(pool, validations, tests)


def balanced(rows: np.ndarray, names: Sequence[str], labels: np.ndarray, seed: int) -> np.ndarray:
    """As many of `rows` from each class as the smallest class among them has."""
    rank, size = _ranks(labels[rows], _keys([names[row] for row in rows], seed))
    return rows[rank < size.min()]


def _keys(names: Sequence[str], seed: int) -> np.ndarray:
    return np.array([name_seed(name, seed) for name in names], dtype=np.uint64)


def _count(fraction: float, size: int) -> int:
    return max(1, round(fraction * size)) if fraction else 0


def _ranks(labels: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each shape's place in its class when that is sorted by key, and the size of its class."""
    order = np.lexsort((keys, labels))
    rank = np.empty(len(labels), dtype=np.int64)
    rank[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return rank, np.bincount(labels)[labels]


def _take(
    pool: np.ndarray, labels: np.ndarray, keys: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """`count` of `pool`, from each class in proportion, and the rest. A class gives its last shape last."""
    rank, size = _ranks(labels[pool], keys[pool])
    turn = np.where(rank + 1 == size, 1, (rank + 0.5) / size)
    order = pool[np.lexsort((keys[pool], turn))]
    return np.sort(order[:count]), np.sort(order[count:])
