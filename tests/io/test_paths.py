from pathlib import Path

import pytest

from tfpcd.errors import UserError
from tfpcd.io import list_files, pair_outputs, read_cloud


@pytest.fixture(autouse=True)
def folder(tmp_path, make, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in (
        "in/b.LAZ",
        "in/é a/chair.off",
        "in/license_plate.ply",
        "other/b.LAZ",
        "done/b.LAZ",
        "notes.doc",
    ):
        make(name, "")
    for name in (
        ".DS_Store",
        "._b.ply",
        "__MACOSX/b.ply",
        ".git/a.txt",
        "README.txt",
        "LICENSE-MIT.TXT",
        "a.mtl",
    ):
        make(f"in/{name}", "")
    (tmp_path / "empty").mkdir()


def test_only_data_is_listed():
    assert list_files("in") == [Path("in/b.LAZ"), Path("in/license_plate.ply"), Path("in/é a/chair.off")]


def test_linked_folders_are_followed_but_not_in_circles():
    Path("other/loop").symlink_to(".")
    Path("other/more").symlink_to("../done")
    assert list_files("other") == [Path("other/b.LAZ"), Path("other/more/b.LAZ")]


@pytest.mark.parametrize(
    ("inputs", "output", "expected"),
    [
        (["in/b.LAZ"], "new/c.pcd", ["new/c.pcd"]),
        ("in/b.LAZ", "out", ["out/b.LAZ"]),
        (["in/b.LAZ"], "v1.2/", ["v1.2/b.LAZ"]),
        (["in/b.LAZ", "in/é a/chair.off"], "out", ["out/b.LAZ", "out/chair.ply"]),
        (["in"], "v1.2", ["v1.2/b.LAZ", "v1.2/license_plate.ply", "v1.2/é a/chair.ply"]),
        (["other"], "done", ["done/b.LAZ"]),
    ],
)
def test_outputs(inputs, output, expected):
    assert [target for _, target in pair_outputs(inputs, output, overwrite=True)] == [
        Path(p) for p in expected
    ]


@pytest.mark.parametrize(
    ("inputs", "output", "overwrite", "cause"),
    [
        (["in", "other"], "out", True, "would both be written to"),
        (["in"], "out.ply", True, "need a folder"),
        (["in/b.LAZ"], "out.off", True, "out.off: its extension"),
        (["notes.doc"], "out.ply", True, "notes.doc: its extension"),
        (["missing.ply"], "out.ply", True, "missing.ply does not exist"),
        (["empty"], "out", True, "empty holds no"),
        (["other"], "done", False, "exists already"),
        (["other"], "notes.doc", True, "not a folder"),
        (["other"], "in/../other", True, "is an input"),
        (["in/b.LAZ"], "in/b.LAZ", True, "is an input"),
    ],
)
def test_refusals(inputs, output, overwrite, cause):
    with pytest.raises(UserError, match=cause):
        pair_outputs(inputs, output, overwrite)


@pytest.mark.parametrize(
    ("name", "cause"), [("missing.ply", "No such file"), ("in", "folder"), ("notes.doc", "extension")]
)
def test_reading_what_is_not_a_cloud_file(name, cause):
    with pytest.raises(UserError, match=f"{name}: .*{cause}"):
        read_cloud(name)


def test_a_scan_named_like_a_note_is_listed_and_what_is_skipped_is_counted(make, capsys):
    for name in ("license_plate.txt", "notice_board.txt"):
        make(f"scans/{name}", "1 2 3\n4 5 6\n")
    make("scans/README.txt", "A row looks like\n1 2 3\nand so on.\n")
    make("scans/photo.jpg", "")
    assert [path.name for path in list_files("scans")] == ["license_plate.txt", "notice_board.txt"]
    assert "skipped 2 file(s) that hold no cloud or mesh: README.txt, photo.jpg" in capsys.readouterr().err


def test_copc_is_not_written_under_its_name(make):
    assert pair_outputs(make("a.copc.laz", ""), "out")[0][1] == Path("out/a.laz")
    with pytest.raises(UserError, match="without .copc"):
        pair_outputs("a.copc.laz", "b.copc.laz")
