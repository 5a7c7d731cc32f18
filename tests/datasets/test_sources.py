import json
import shutil
import zipfile

import h5py
import numpy as np
import pytest

from tfpcd import UserError
from tfpcd.datasets import load_dataset
from tfpcd.datasets.sources import list_entries
from tfpcd.geometry.cloud import Mesh

JUNK = dict.fromkeys(["README.txt", ".DS_Store", "bed/._a.off", "__MACOSX/bed/a.off", "bed/a.png"], "junk")


def places(source):
    return [(entry.label, entry.split) for entry in list_entries(source)]


@pytest.mark.parametrize(
    "layout",
    [
        {"bed/test/a.off": ("bed", "test"), "bed/train/b.off": ("bed", "train")},
        {
            "Test/bed/a.off": ("bed", "test"),
            "train/bed/b.off": ("bed", "train"),
            "val/x/c.off": ("x", "train"),
        },
        {"test/a.off": ("shapes", "test"), "train/b.off": ("shapes", "train")},
        {"bed/deep/er/a.off": ("bed", None), "café table/B.OFF": ("café table", None)},
        {
            "a_test.off": ("shapes", None),
            "license_plate.off": ("shapes", None),
            "z_test.txt": ("shapes", None),
        },
        {"top/Net10/bed/test/a.off": ("bed", "test"), "top/Net10/desk/train/a.off": ("desk", "train")},
        {"bed/c.obj": ("bed", None), "chair/b.obj": ("chair", None), "chair/model.obj": ("chair", None)},
        {"0300/a1/models/model_normalized.obj": ("0300", None), "0300/b2/model.obj": ("0300", None)},
    ],
)
def test_layouts(make_source, layout):
    assert places(make_source(*layout, texts=JUNK)) == list(layout.values())


def test_shapenet_classes_are_named_by_its_taxonomy(make_source):
    taxonomy = json.dumps([{"synsetId": "0269", "name": "airplane,aeroplane,plane"}])
    names = ["0269/a/models/model_normalized.obj", "0300/b/models/model_normalized.obj"]
    assert places(make_source(*names, texts={"taxonomy.json": taxonomy})) == [
        ("airplane", None),
        ("0300", None),
    ]


def test_modelnet_resampled_with_its_lists_and_normals(make_source):
    lists = {
        "modelnet40_shape_names.txt": "bed\nnight_stand\n",
        "modelnet40_train.txt": "bed_0001\r\nnight_stand_0001\r\n",
        "modelnet40_test.txt": "bed_0002\n",
        "modelnet10_test.txt": "bed_0002\n",
        "filelist.txt": "bed/bed_0001.txt\n",
    }
    source = make_source(
        "bed/bed_0001.txt", "bed/bed_0002.txt", "night_stand/night_stand_0001.txt", texts=lists
    )
    assert places(source) == [("bed", "train"), ("bed", "test"), ("night_stand", "train")]
    assert load_dataset(source, normals="mesh").cloud(0)[:, 3:].tolist() == [[0, 0, 1]] * 20


def test_a_split_list_in_another_encoding_is_refused(make_source):
    source = make_source("bed/é.off")
    (source / "test.txt").write_bytes("bed/é\n".encode("cp1252"))
    with pytest.raises(UserError, match="test.txt is not UTF-8"):
        list_entries(source)


def test_a_zip_equals_its_folder(make_source, tmp_path):
    source = make_source("bed/train/a.off", "desk/test/b.off", texts=JUNK | {"bed/train/bad.off": "OFF\n"})
    archive = shutil.make_archive(tmp_path / "net", "zip", tmp_path, "source")
    zipped, unpacked = load_dataset(archive), load_dataset(source)
    assert zipped.names == ["bed/train/a.off", "desk/test/b.off"]
    assert (zipped.fingerprint, zipped.skipped) == (unpacked.fingerprint, unpacked.skipped)
    mesh = list_entries(archive)[0].load()
    assert isinstance(mesh, Mesh) and mesh.faces.shape == (4, 3)


def test_links_are_followed_but_not_round_a_loop(make_source):
    source = make_source("bed/a.off")
    (source / "desk").symlink_to(make_source("a.off", folder="elsewhere"))
    (source / "bed" / "loop").symlink_to(source)
    (source / "bed" / "gone.off").symlink_to(source / "nothing")
    dataset = load_dataset(source)
    assert dataset.names == ["bed/a.off", "desk/a.off"]
    assert dataset.skipped == ["bed/gone.off: No such file or directory."]


@pytest.mark.parametrize("zipped", [False, True])
def test_pointnet_hdf5(make_source, tmp_path, zipped):
    source = make_source(texts={"shape_names.txt": "bed\ndesk\n", "train_files.txt": "x", "cut.h5": "junk"})
    data = np.random.default_rng(0).random((3, 10, 3))
    for name, labels in (("ply_data_test0", [1, 0, 1]), ("ply_data_train0", [0, 0, 1]), ("wrong", [0, 1, 2])):
        with h5py.File(source / f"{name}.h5", "w") as file:
            file.update(data=data, label=np.uint8(labels)[:, None], normal=np.tile([0.0, 2, 0], (3, 10, 1)))
    if zipped:
        source = shutil.make_archive(tmp_path / "net", "zip", source)
    dataset = load_dataset(source, normals="mesh")
    assert (dataset.classes, dataset.labels.tolist()) == (["bed", "desk"], [1, 0, 1, 0, 0, 1])
    assert dataset.split().test.tolist() == [0, 1, 2]
    centred = data[1] - data[1].mean(0)
    np.testing.assert_allclose(
        dataset.cloud(4)[:, :3], centred / np.linalg.norm(centred, axis=1).max(), atol=1e-6
    )
    assert dataset.cloud(4)[0, 3:].tolist() == [0, 1, 0]
    assert [line.split(":")[0] for line in dataset.skipped] == ["cut.h5", "wrong.h5"]


def test_a_stack_keeps_features_with_their_points(tmp_path, monkeypatch):
    monkeypatch.setattr("tfpcd.datasets.stacks._BLOCK_POINTS", 100)
    stack = np.random.default_rng(0).random((5, 50, 5))
    stack[..., 3], stack[..., 4] = stack[..., 0], np.arange(5)[:, None]
    stack[1, :, 0] = np.nan
    np.save(tmp_path / "all.npy", stack)
    dataset = load_dataset(tmp_path / "all.npy", points_per_shape=30)
    assert [dataset.cloud(i)[0, 4] for i in range(len(dataset))] == [0, 2, 3, 4]
    assert dataset.skipped == ["all.npy[1]: it has coordinates that are not finite"]
    cloud = dataset.cloud(2)
    assert np.unique(cloud, axis=0).shape == (30, 5)
    assert np.corrcoef(cloud[:, 0], cloud[:, 3])[0, 1] == pytest.approx(1)


def test_stacks_must_agree_on_channels(tmp_path):
    for channels in (3, 4):
        np.save(tmp_path / f"{channels}.npy", np.random.default_rng(0).random((2, 9, channels)))
    with pytest.raises(UserError, match=r"4.npy\[0\] has 4 channels"):
        load_dataset(tmp_path)


@pytest.mark.parametrize(
    ("name", "message"),
    [("nothing", "does not exist"), ("", "holds no shapes"), ("cut.zip", "cut.zip cannot be read")],
)
def test_unusable_sources(make_source, name, message):
    with pytest.raises(UserError, match=message):
        load_dataset(make_source(texts={"cut.zip": "PK"}) / name)


def test_a_damaged_member_of_a_zip_is_left_out(make_source, tmp_path):
    archive = tmp_path / "net.zip"
    with zipfile.ZipFile(archive, "w") as file:
        for path in make_source("a.off", "b.off").iterdir():
            file.write(path, path.name)
    archive.write_bytes(archive.read_bytes().replace(b"0 0 2", b"0 0 7"))
    dataset = load_dataset(archive)
    assert dataset.names == ["a.off"] and "b.off cannot be unpacked" in dataset.skipped[0]
