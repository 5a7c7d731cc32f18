"""Time and peak memory of every command and Python entry point, on a usual input and on ten times as much.

    python benchmarks/commands.py [NAME...]

Each case has a process of its own, which does the work twice. `whole` is that process's time from start to
exit, less the second call. `again` is the second call, which is what a Python program pays once it is warm.
"""

import contextlib
import functools
import io
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from upsampling_speed import terrain

import tfpcd

# Each case's usual size, and its unit. {n} is the size, and {out} is a path that is free.
COMMANDS = {
    "prepare": (200, "meshes", "prepare meshes{n} --output {out}"),
    "train": (200, "meshes", "train --config short.yaml --data.path meshes{n} --output {out}"),
    "evaluate": (200, "meshes", "evaluate run --data.path meshes{n} --split train"),
    "export": (None, "an auto-encoder", "export run --output {out}"),
    "export upsampler": (None, "", "export --output {out}"),
    "reconstruct": (200, "meshes", "reconstruct meshes{n} --model run --output {out}"),
    "reconstruct one": (200_000, "points", "reconstruct {n}.laz --model run --num_points {n} --output {out}"),
    "upsample": (20_000, "points", "upsample {n}.laz --ratio 4 --output {out}"),
    "denoise": (20_000, "points", "denoise {n}.laz --output {out}"),
    "normals": (20_000, "points", "normals {n}.laz --output {out}"),
    "mesh": (20_000, "points", "mesh {n}.laz --output {out}.ply"),
    "compare": (200_000, "points", "compare {n}.laz {n}.ply"),
    "compare --align": (20_000, "points", "compare {n}.laz {n}.ply --align"),
    "encode": (200, "meshes", "encode meshes{n} --model run --output {out}.npy"),
    "interpolate": (
        20_000,
        "points",
        "interpolate {n}.laz {n}.ply --model run --num_points {n} --output {out}",
    ),
    "anomalies": (200, "meshes", "anomalies meshes{n} --model run"),
    "export onnx": (None, "an auto-encoder", "export run --format onnx --output {out}"),
    "export litert": (None, "an auto-encoder", "export run --format litert --output {out}"),
    "noise": (20_000, "points", "noise noisy --input {n}.laz --output {out}.png"),
    "sweep": (200, "meshes", "sweep --config sweep.yaml --data.path meshes{n} --output {out}"),
    "report": (20, "runs", "report runs{n} --output {out}"),
}


@functools.cache
def model():
    return tfpcd.load("run")


@functools.cache
def scan(n):
    return tfpcd.read_cloud(f"{n}.ply")


def clouds(n, seed=0):
    return np.random.default_rng(seed).random((n, 1024, 3), np.float32)


CALLS = {
    "tfpcd.read_cloud": (200_000, "points", lambda n, out: tfpcd.read_cloud(f"{n}.laz")),
    "tfpcd.write_cloud": (200_000, "points", lambda n, out: tfpcd.write_cloud(f"{out}.laz", scan(n))),
    "tfpcd.upsample": (20_000, "points", lambda n, out: tfpcd.upsample(scan(n), 4)),
    "tfpcd.denoise": (20_000, "points", lambda n, out: tfpcd.denoise(scan(n))),
    "tfpcd.normals": (20_000, "points", lambda n, out: tfpcd.normals(scan(n))),
    "tfpcd.mesh": (20_000, "points", lambda n, out: tfpcd.mesh(scan(n))),
    "tfpcd.load": (None, "", lambda n, out: tfpcd.load("run")),
    "model.reconstruct": (200, "clouds", lambda n, out: model().reconstruct(clouds(n))),
    "model.encode": (200, "clouds", lambda n, out: model().encode(clouds(n))),
    "model.decode": (200_000, "points", lambda n, out: model().decode(np.zeros(512, np.float32), n)),
    "earth_movers_distance": (
        2,
        "pairs",
        lambda n, out: tfpcd.losses.earth_movers_distance(clouds(n), clouds(n, 1)),
    ),
    "chamfer_distance": (200, "pairs", lambda n, out: tfpcd.losses.chamfer_distance(clouds(n), clouds(n, 1))),
}


def make_inputs():
    import trimesh

    from tfpcd.config import dump_config, load_config
    from tfpcd.datasets.sources import generated_entries

    for n in 20_000, 200_000, 2_000_000:
        points = terrain(n)
        tfpcd.write_cloud(f"{n}.laz", tfpcd.Cloud(points, {"intensity": np.ones(n, np.uint16)}))
        tfpcd.write_cloud(f"{n}.ply", points + 0.1)
    for number, entry in enumerate(generated_entries(2000)):
        mesh = entry.load()
        text = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False).export(file_type="off")
        for n in (200, 2000)[number >= 200 :]:
            Path(f"meshes{n}", entry.label).mkdir(parents=True, exist_ok=True)
            Path(f"meshes{n}", f"{entry.name}.off").write_text(text)
    short = load_config("quick", {"train.epochs": 2, "train.min_epoch_shapes": 0})
    Path("short.yaml").write_text(dump_config(short))
    Path("sweep.yaml").write_text("config: short.yaml\n")
    for name, config in ("run", "short.yaml"), ("noisy", "noise_learn_100k"):
        words = f"-m tfpcd train --config {config} --data.path meshes200 --train.epochs 2 --output {name}"
        subprocess.run([sys.executable, *words.split()], check=True, capture_output=True)
    for n in 20, 200:
        for seed in range(n):
            run = shutil.copytree(
                "run", f"runs{n}/{seed}", ignore=shutil.ignore_patterns("export", "events*")
            )
            config = Path(run, "config.yaml")
            config.write_text(config.read_text().replace("\nseed: 0", f"\nseed: {seed}"))


def work(name, n):
    """Runs in the case's own process. Prints the second call's seconds, and the first's peak in GB."""
    import resource

    from tfpcd.cli.main import main

    def call(out):
        with contextlib.redirect_stdout(io.StringIO()):
            if name in CALLS:
                CALLS[name][2](n, out)
            else:
                assert main(COMMANDS[name][2].format(n=n, out=out).split()) == 0

    call("out/first")
    # The process's own `ru_maxrss` would count what its parent held when it forked.
    own = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    peak = max(own, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
    start = time.perf_counter()
    call("out/second")
    print(json.dumps([time.perf_counter() - start, peak / 2**20]))


def measure(name, n):
    shutil.rmtree("out", ignore_errors=True)
    start = time.perf_counter()
    done = subprocess.run([sys.executable, __file__, "--work", name, str(n)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    seconds = time.perf_counter() - start
    again, peak = json.loads(done.stdout)
    return f"{seconds - again:.1f} | {again:.2g} | {peak:.2f}"


if __name__ == "__main__":
    if sys.argv[1:2] == ["--work"]:
        work(sys.argv[2], int(sys.argv[3]))
        sys.exit()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ["TFPCD_CACHE"] = f"{folder}/out/cache"  # Each case prepares its data anew.
        make_inputs()
        print("| Case | Input | Whole, in s | Again, in s | Peak, in GB |\n|---|---|---|---|---|")
        for name, (usual, unit, _) in (COMMANDS | CALLS).items():
            if name in sys.argv[1:] or not sys.argv[1:]:
                for n in (usual, 10 * usual) if usual else (0,):
                    size = f"{n:,} {unit}" if n else unit
                    print(f"| `{name}` | {size} | {measure(name, n)} |", flush=True)
