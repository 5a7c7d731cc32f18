"""The surface model's commands on a survey."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import tfpcd
from tfpcd import api
from tfpcd.errors import UserError
from tfpcd.runs.folder import open_run

pytestmark = pytest.mark.usefixtures("survey")
TILES = ["in/0.las", "in/1.las"]


def test_at_a_seam_tiles_get_the_normals_of_the_uncut_ground():
    tiles = [tfpcd.read_cloud(path) for path in TILES]
    uncut = tfpcd.normals(np.vstack([tile.points for tile in tiles]))[: len(tiles[0])]
    rows = api.normals(TILES, output="out")["files"]
    written = tfpcd.read_cloud("out/0.las")
    assert np.array_equal(written.points, tiles[0].points) and rows[0]["margin"] > 0

    at_the_seam = written.points[:, 0] > 500_049
    lent, alone = (
        np.linalg.norm(normals - uncut, axis=1)[at_the_seam].mean()
        for normals in (written.attributes["normal"], tfpcd.normals(tiles[0]))
    )
    assert lent < alone / 4


def test_an_upsampled_survey_goes_on_only_with_the_same_options_and_model():
    options = {"output": "out", "ratio": 2, "classes": (2,)}
    rows = api.upsample(TILES, **options)["files"]
    assert [row["after"] for row in rows] == [5000, 5000]
    written = Path("out/0.las").stat().st_mtime_ns
    assert api.upsample(TILES, **options, preview="look.png")["files"] == rows
    assert Path("out/0.las").stat().st_mtime_ns == written and Path("look.png").exists()

    shutil.copytree(open_run("pretrained").path, "other")
    with Path("other/checkpoint.npz").open("ab") as weights:
        weights.write(b" ")
    for change, cause in (({"seed": 1}, "seed 0, not 1"), ({"model": "other"}, "made with the model")):
        with pytest.raises(UserError, match=cause):
            api.upsample(TILES, **options, **change)
    with pytest.raises(UserError, match="upsample, not denoise"):
        api.denoise(TILES, output="out")
