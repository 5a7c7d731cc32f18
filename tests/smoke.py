"""Uses an installed tfpcd as a user would, in the current folder. tox runs it against the wheel."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

import tfpcd


def run(module, line):
    words = [sys.executable, "-m", module, *line.split(), "--json", "true"]
    environment = {**os.environ, "TFPCD_CACHE": "cache"}
    return json.loads(subprocess.run(words, check=True, stdout=subprocess.PIPE, env=environment).stdout)


assert "site-packages" in tfpcd.__file__, tfpcd.__file__
result = run("tfpcd.train", "--config demo --train.epochs 1 --data.generated_shapes 120")
assert 0 < result["floor"] < result["chamfer"] < 0.1, result
assert Path(result["picture"]).is_file() and Path(result["saved_model"], "saved_model.pb").is_file()

ball = np.random.default_rng(0).normal(size=(1000, 3))
tfpcd.write_cloud("ball.laz", ball / np.linalg.norm(ball, axis=1, keepdims=True))
run("tfpcd", "upsample ball.laz --ratio 4 --output dense.ply")
radii = np.linalg.norm(tfpcd.read_cloud("dense.ply").points, axis=1)
assert len(radii) == 4000 and np.abs(radii - 1).mean() < 0.002
print(f"The wheel works on Python {sys.version.split()[0]}.")
