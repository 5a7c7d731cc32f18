"""Whatever is written reads back: seeded, over odd names and values. TFPCD_FUZZ_ROUNDS searches longer."""

import csv
import os
import random

import numpy as np
import pytest

from tfpcd.geometry.cloud import Cloud
from tfpcd.io import read_cloud, write_cloud
from tfpcd.io.attributes import flatten

ROUNDS = int(os.environ.get("TFPCD_FUZZ_ROUNDS", 60))
TEXT = (".csv", ".tsv", ".xyz")
PIECES = [*"aZ7_ \t\r\n,;|#\"'=+-@/\\.:(é点", "//", "1,5", "007", "NA", "nan", "true", "0x1F", " #4", "(ft)"]
WORDS = [
    "x",
    "Y",
    "lon",
    "lat",
    "height",
    "rgb",
    "rgba",
    "_",
    "column_4",
    "end_header",
    "DATA",
    "id",
    "0",
    "a" * 40,
]


def word(rng):
    return "".join(rng.choices(PIECES, k=rng.randint(0, 4)))


def column(rng, count, with_text):
    numbers = np.random.default_rng(rng.getrandbits(32))
    kind = rng.choice(["u1", "i2", "u4", "i8", "u8", "f4", "f8", "odd", *["text"] * 6 * with_text])
    if kind == "text":
        return np.array([word(rng) for _ in range(count)])
    if kind == "odd":
        return numbers.choice([np.nan, np.inf, -np.inf, 1e300, 5e-324, 2.0**60, 0, 1], count)
    if kind[0] == "f":
        return numbers.normal(size=count).astype(kind) * 1000
    return numbers.integers(np.iinfo(kind).min, np.iinfo(kind).max, count, kind)


def random_cloud(rng, with_text):
    count = rng.choice([1, 2, 5, 9])
    numbers = np.random.default_rng(rng.getrandbits(32))
    points = numbers.normal(size=(count, 3)) * 10.0 ** rng.randint(-3, 4) + rng.choice([0, 0, 5e6])
    if rng.random() < 0.3:  # Whole coordinates, which can look like ids or like a header.
        points = np.arange(count)[:, None] + rng.choice([[0, 1, 2], [1, 0.5, 0.25]])
    names = [
        rng.choice([word(rng), rng.choice(WORDS), f"column_{4 + place}"])
        for place in range(rng.randint(0, 4))
    ]
    return Cloud(points, {name: column(rng, count, with_text) for name in names})


@pytest.mark.parametrize("suffix", [*TEXT, ".ply", ".pcd", ".las", ".npy"])
def test_names_and_values_read_back(tmp_path, suffix):
    rng, path = random.Random(suffix), tmp_path / f"a{suffix}"
    for _ in range(ROUNDS):
        cloud = random_cloud(rng, with_text=suffix in TEXT)
        write_cloud(path, cloud, overwrite=True)
        again, case = read_cloud(path), f"{cloud}\n{path.read_bytes()[:400]}"
        np.testing.assert_allclose(
            again.points, cloud.points, 0, 0.01 if suffix in (".pcd", ".las") else 0, err_msg=case
        )
        again.attributes = flatten(again.attributes)  # Three nameless columns may pass for colours.
        names = list(again.attributes)[len(again.attributes) - len(cloud.attributes) :]
        for (name, values), new_name in zip(cloud.attributes.items(), names, strict=True):
            if suffix in (".ply", ".npy"):  # They have no 64-bit integers, and say so.
                values = values.astype(np.float64)
            read = again.attributes[new_name]
            assert (read.dtype.kind == "O") == (values.dtype.kind == "U"), case
            np.testing.assert_array_equal(read.astype(values.dtype), values, case)
            assert new_name == name or suffix not in (".csv", ".tsv") or {"", "x"} & set(cloud.attributes), (
                case
            )


def test_a_spreadsheet_sees_no_formula(tmp_path):
    write_cloud(tmp_path / "a.csv", Cloud([[-1, 2, 3]], {"=1+1": ["@SUM(A1)"], "b": ["-2+3"]}))
    with (tmp_path / "a.csv").open() as file:
        assert list(csv.reader(file)) == [
            ["x", "y", "z", "'=1+1", "b"],
            ["-1", "2", "3", "'@SUM(A1)", "'-2+3"],
        ]
