import h5py
import numpy as np
import pytest

from tfpcd import UserError, api, write_cloud
from tfpcd.datasets import load_dataset
from tfpcd.metrics import cloud_distances

# Six shapes, each in a place and of a size of its own.
WHOLES = np.random.default_rng(0).random((6, 40, 3)) * np.arange(1, 7)[:, None, None] + 100


def view(shape, number):
    return WHOLES[shape, number : number + 10]


def assert_pairs(dataset, views):
    """Every input is a part of its own target, in that one's unit frame."""
    assert len(dataset) == len(WHOLES) and dataset.input_counts.tolist() == [views] * len(WHOLES)
    for index in range(len(dataset)):
        assert np.linalg.norm(dataset.cloud(index), axis=1).max() == pytest.approx(1)
        for number in range(views):
            assert cloud_distances(dataset.input(index, number), dataset.cloud(index)).max() < 1e-4


def write_h5(path, **arrays):
    with h5py.File(path, "w") as file:
        file.update(arrays)
    return path


def test_two_folders_match_by_name_whatever_the_format(tmp_path):
    for shape, whole in enumerate(WHOLES):
        write_cloud(tmp_path / f"in/{'ab'[shape % 2]}/{shape // 2}.npy", view(shape, 0))
        write_cloud(tmp_path / f"out/{'ab'[shape % 2]}/{shape // 2}.ply", whole)
    write_cloud(tmp_path / "in/a/lonely.npy", view(0, 0))
    write_cloud(tmp_path / "out/b/unused.npy", WHOLES[0])
    dataset = load_dataset(tmp_path / "in", target_path=tmp_path / "out")
    assert_pairs(dataset, 1)
    assert dataset.classes == ["a", "b"]
    assert [line.split(" has ")[0] for line in dataset.skipped] == [
        "a/lonely.npy: no target",
        "b/unused.npy: no input",
    ]

    api.prepare(str(tmp_path / "in"), target_path=str(tmp_path / "out"), output=str(tmp_path / "prepared"))
    assert load_dataset(tmp_path / "prepared").fingerprint == dataset.fingerprint
    with pytest.raises(UserError, match="prepared is not raw"):
        load_dataset(tmp_path / "prepared", target_path=tmp_path / "out")


def test_pcns_folders_are_pairs_and_not_two_classes(tmp_path):
    for shape, whole in enumerate(WHOLES):
        part = tmp_path / "PCN" / ("test" if shape > 3 else "train")
        write_cloud(part / f"complete/0269/{shape:02}.npy", whole)
        for number in range(3):
            write_cloud(part / f"partial/0269/{shape:02}/{number:02}.npy", view(shape, number))
    write_cloud(tmp_path / "PCN/train/partial/0269/00/03.npy", view(0, 0) + 1000)
    dataset = load_dataset(tmp_path / "PCN")
    assert_pairs(dataset, 3)
    assert dataset.classes == ["0269"] and len(dataset.split().test) == 2
    assert len(dataset.skipped) == 1 and "03.npy: it lies far from its target" in dataset.skipped[0]


def test_mvp_in_one_file_or_two(tmp_path):
    views = np.array([view(shape, number) for shape in range(6) for number in range(26)])
    labels = np.repeat([0, 0, 0, 0, 9, 9], 26)
    one = write_h5(tmp_path / "MVP_Train_CP.h5", incomplete_pcds=views, complete_pcds=WHOLES, labels=labels)
    (two := tmp_path / "two").mkdir()
    inputs = write_h5(
        two / "mvp_train_input.h5", incomplete_pcds=views[:104], novel_incomplete_pcds=views[104:]
    )
    wholes = {"complete_pcds": WHOLES[:4], "novel_complete_pcds": WHOLES[4:]}
    targets = write_h5(two / "mvp_train_gt_2048pts.h5", **wholes, labels=[0] * 4, novel_labels=[9] * 2)
    for dataset in (load_dataset(one), load_dataset(two), load_dataset(inputs, target_path=targets)):
        assert_pairs(dataset, 26)
        assert dataset.classes == ["0", "9"] and dataset.labels.tolist() == [0, 0, 0, 0, 1, 1]

    write_h5(two / "mvp_train_gt_4096pts.h5", **wholes)
    with pytest.raises(UserError, match="are both targets of one input"):
        load_dataset(two)


def test_the_patches_of_pugan_and_two_stacks_match_row_by_row(tmp_path):
    patches = write_h5(tmp_path / "pu1k.h5", poisson_1024=WHOLES, poisson_256=WHOLES[:, :10])
    assert_pairs(load_dataset(patches), 1)
    np.save(tmp_path / "sparse.npy", WHOLES[:, :10])
    np.save(tmp_path / "dense.npy", WHOLES)
    assert_pairs(load_dataset(tmp_path / "sparse.npy", target_path=tmp_path / "dense.npy"), 1)


def test_sources_without_a_common_name_are_refused(tmp_path):
    write_cloud(tmp_path / "in/a.npy", WHOLES[0])
    write_cloud(tmp_path / "out/b.npy", WHOLES[0])
    with pytest.raises(UserError, match="None of the 2 shapes.*a.npy: no target has its name"):
        load_dataset(tmp_path / "in", target_path=tmp_path / "out")
