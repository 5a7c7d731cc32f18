import json
import subprocess
import sys

import laspy
import numpy as np
import pytest

import tfpcd
from tfpcd import api
from tfpcd.cli.main import main


def ball(count=300):
    points = np.random.default_rng(0).normal(size=(count, 3))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tfpcd.process.tune", lambda **_: None)
    np.savetxt("ball.xyz", ball())
    return lambda line: (main(line.split()), *capsys.readouterr())


def test_help_refusals_and_weightless_commands_import_no_tensorflow(tmp_path):
    np.savetxt(tmp_path / "ball.xyz", ball())
    script = """
import contextlib, sys
from tfpcd import api
from tfpcd.cli.main import main
main(["--help"])
assert "numpy" not in sys.modules
for command in api.COMMANDS:
    with contextlib.suppress(SystemExit):
        main([command, "--help"])
assert main(["compare", "ball.xyz", "ball.xyz"]) == 0
assert main("upsample missing.xyz --ratio 4 --output a.ply".split()) == 1
assert main("upsample ball.xyz --ratio 4000000 --output a.ply".split()) == 1
assert "tensorflow" not in sys.modules
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert all(f"usage: tfpcd {command}" in done.stdout for command in api.COMMANDS)
    assert "--train.learning_rate" in done.stdout


def test_a_command_prints_only_its_result(tiny_run):
    words = [sys.executable, "-m", "tfpcd", "evaluate", tiny_run, "--json", "true"]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["chamfer"] == pytest.approx(
        json.loads((tiny_run / "results.json").read_text())["chamfer"], rel=1e-4
    )
    assert done.stderr == ""


def test_tables_show_chamfer_times_a_thousand(run):
    np.savetxt("a.xyz", [[0, 0, 0], [1, 0, 0]])
    np.savetxt("b.xyz", [[0, 0, 0.1], [1, 0, 0.1]])
    assert "chamfer x1e3 20.00" in " ".join(run("compare a.xyz b.xyz")[1].split())


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("densify", "densify is not a command"),
        ("upsampel", "Did you mean upsample?"),
        ("upsample ball.xyz --num-points 4000 --output out.ply", "Did you mean --num_points?"),
        ("train --config demo --init_from pretrained --data.generated_shapes 20", "is an upsampler"),
        ("train", "config"),
        ("train --config demoo", "Did you mean demo"),
        ("train --config demo --train.epoch 1", "Did you mean train.epochs"),
        ("train --config demo --train.epochs", "--train.epochs needs a value"),
        ("train --config demo --train.epochs=many", "train.epochs cannot be 'many'"),
        ("train --config demo --data.path nowhere", "nowhere"),
        ("train --config upsampler --data.jitter 0.5", "data.jitter would have no effect"),
        ("train --config demo --model.cells.width 8", "model.cells.width would have no effect"),
        ("train --config demo --data.crop_fraction 1", "data.crop_fraction would have no effect"),
        ("evaluate pretrained --emd", "--emd does not apply"),
        ("evaluate nowhere", "nowhere is not a run folder"),
        ("upsample ball.xyz --output out.ply", "either ratio, num_points or spacing"),
        ("upsample ball.xyz --ratio four --output out.ply", "ratio"),
        ("upsample ball.xyz --ratio 2 --output ball.xyz", "ball.xyz"),
        ("upsample ball.xyz --num_points 10 --output out.ply", "Cannot upsample ball.xyz"),
        ("upsample missing.ply --ratio 2 --output out.ply", "missing.ply"),
        ("reconstruct ball.xyz --model pretrained --output out.ply", "is an upsampler"),
    ],
)
def test_a_mistake_gives_a_message_and_a_status(run, line, cause):
    status, out, err = run(line)
    assert status != 0 and out == "" and cause in err


def test_a_switch_needs_no_value(run):
    assert run("compare ball.xyz ball.xyz --error_cloud a.ply --json")[1].startswith("{")
    assert run("compare ball.xyz ball.xyz --error_cloud a.ply --overwrite false")[0] == 1
    assert run("compare ball.xyz ball.xyz --overwrite --error_cloud a.ply")[0] == 0


def test_upsample_keeps_a_las_files_crs_and_millimetres(run):
    header = laspy.LasHeader(point_format=7, version="1.4")
    header.scales, header.offsets = [0.001] * 3, [5e5, 5e6, 0]
    header.vlrs.append(laspy.vlrs.known.WktCoordinateSystemVlr('LOCAL_CS["site"]'))
    scan = laspy.LasData(header)
    scan.xyz = ball(1500) + header.offsets
    scan.classification = np.where(scan.z > 0, 6, 2)
    scan.write("scan.laz")
    assert run("upsample scan.laz --ratio 4 --output dense.laz --preview look.png")[0] == 0
    dense = laspy.read("dense.laz")
    assert len(dense) == 6000 and np.all(dense.synthetic) and set(dense.classification) == {2, 6}
    assert np.abs(np.linalg.norm(dense.xyz - header.offsets, axis=1) - 1).mean() < 0.001
    assert "site" in dense.header.vlrs.get("WktCoordinateSystemVlr")[0].string

    run("upsample scan.laz --num_points 2001 --keep_input true --output kept.las")
    kept = laspy.read("kept.las")
    np.testing.assert_array_equal(kept.synthetic, np.arange(2001) >= 1500)
    np.testing.assert_allclose(kept.xyz[:1500], scan.xyz, rtol=0, atol=1e-8)


def test_upsample_does_the_rest_of_a_folder_past_a_bad_file(run, tmp_path):
    for name, points in (("a.xyz", ball(5)), ("deep/b.npy", ball(100))):
        tfpcd.write_cloud(tmp_path / "scans" / name, points)
    status, _, err = run("upsample scans --ratio 2.5 --output dense")
    assert status == 1 and "a.xyz" in err and "too few points" in err
    assert np.load("dense/deep/b.npy").shape == (250, 3) and not (tmp_path / "dense/a.xyz").exists()


def test_a_las_file_past_the_limit_is_refused_unread(run, monkeypatch):
    tfpcd.write_cloud("scan.laz", ball())
    monkeypatch.setattr("tfpcd.surface.options.MAX_INPUT_POINTS", 299)
    monkeypatch.setattr("tfpcd.io.read_cloud", None)
    assert (
        "scan.laz. It has 300 points, and the limit is 299"
        in run("upsample scan.laz --ratio 2 --output o.laz")[2]
    )
