"""Running a command again: what is taken for done, and what never is."""

import os
from pathlib import Path

import pytest

import tfpcd
from tfpcd.errors import FilesFailed, UserError

pytestmark = pytest.mark.usefixtures("survey")


def change_unseen(path):
    """Changes a point's flags, and keeps the file's size and date."""
    before, data = Path(path).stat(), bytearray(Path(path).read_bytes())
    data[-17] ^= 1
    Path(path).write_bytes(data)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("overwrite", [False, True])
def test_an_interrupted_run_goes_on_to_the_same_files(run, made, contents, overwrite, capsys):
    whole = run(output="whole")
    Path("stop-2.las").touch()
    with pytest.raises(KeyboardInterrupt):
        run(overwrite=overwrite)
    assert sorted(path.name for path in Path("out").glob("*.las")) == ["0.las", "1.las"]
    rows = run(overwrite=overwrite)
    assert made() == ["2.las", "3.las"] and "2 of 4 files had been done" in capsys.readouterr().err
    assert contents("out") == contents("whole") and not list(Path("out").rglob("*.work"))
    assert [row["margin"] for row in rows] == [row["margin"] for row in whole]


def test_other_settings_are_refused_before_any_work(run, made, contents):
    run()
    Path("out/0.las").unlink()
    before = contents("out")
    with pytest.raises(UserError, match="1.las exists already, and was made with lift 1, not 2"):
        run(lift=2)
    assert contents("out") == before
    run(lift=2, overwrite=True)
    assert len(made()) == 4


def test_a_changed_input_is_never_taken_for_done(run, made):
    run()
    change_unseen("in/0.las")
    before = Path("out/0.las").read_bytes()
    with pytest.raises(FilesFailed, match="0.las exists already, and its input has changed"):
        run()
    assert made() == ["1.las"] and Path("out/0.las").read_bytes() == before
    run(overwrite=True)
    assert made() == ["0.las"]


def test_a_file_that_the_user_made_or_changed_is_kept(run):
    run()
    change_unseen("out/3.las")
    with pytest.raises(FilesFailed, match="3.las exists already, and has been changed"):
        run()
    Path("out/.tfpcd/3.las.json").write_text("{")
    with pytest.raises(UserError, match=r"3.las exists already\. Choose"):
        run()


def test_a_mended_tile_is_done_with_the_neighbours_that_lacked_its_margin(run, made, contents):
    run(output="whole")
    good = Path("in/3.las").read_bytes()
    Path("in/3.las").write_bytes(good[:5000])
    with pytest.raises(FilesFailed, match="Cannot read in/3.las"):
        run()
    Path("in/3.las").write_bytes(good)
    run()
    assert made() == ["2.las", "3.las"] and contents("out") == contents("whole")
    run(inputs=["in/0.las", "in/1.las"])
    assert not made()


def test_outputs_inside_the_input_folder_are_not_inputs_of_the_next_run(run, made):
    run(output="in/out")
    Path("in/out/1.las").unlink()
    assert len(run(output="in/out")) == 4 and made() == ["1.las"]


def test_a_run_in_which_every_file_fails_leaves_nothing(run):
    for path in Path("in").iterdir():
        path.write_text("not a cloud")
    with pytest.raises(FilesFailed):
        run(output="new/out")
    assert not Path("new").exists()


def test_one_file_leaves_no_record(run):
    run(inputs=["in/0.las"])
    assert [path.name for path in Path("out").iterdir()] == ["0.las"]


def test_notices_come_once_and_name_the_output(run, capsys):
    Path("in/table.pts").write_text("lon,lat,z\n8,47,1\n8.1,47,1\n8,47.1,1\nnan,nan,nan\n")
    run()
    told = capsys.readouterr().err
    assert told.count("dropped 1 of 4") == 1 and "out/table.pts: the format has no place" in told
    assert len(tfpcd.read_cloud("out/table.pts")) == 3
