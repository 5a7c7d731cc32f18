"""A survey's seams, its memory, and how it scales on Dask workers.

python benchmarks/surveys.py seams            # generated ground, in four tiles
python benchmarks/surveys.py seams SCAN.laz   # an aerial scan cut in four, against its uncut self
python benchmarks/surveys.py memory
python benchmarks/surveys.py workers [SIDE]   # 16 tiles of SIDE x SIDE points; needs the extra `dask`
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

import tfpcd
from tfpcd import api, process

ORIGIN = np.array([500_000.0, 5_400_000.0, 0])
NOISE = 0.05
GROUND = 2
# A point is at a seam if it lies within so many spacings of a cut, and elsewhere from so many on.
AT_A_SEAM, ELSEWHERE = 1, 10


def height(x, y):
    return 6 * np.sin(x / 17) * np.cos(y / 23) + 0.8 * np.sin(x / 3.1 + y / 4.3)


def true_normals(x, y, step=1e-4):
    slopes = [height(x - step, y) - height(x + step, y), height(x, y - step) - height(x, y + step)]
    normals = np.column_stack([*slopes, np.full(len(x), 2 * step)])
    return normals / np.linalg.norm(normals, axis=1, keepdims=True)


def ground(side, column=0, row=0):
    """A square of noisy ground, with a point a square metre."""
    rng = np.random.default_rng([column, row])
    x, y = ((rng.random((side**2, 2)) + [column, row]) * side).T
    points = np.column_stack([x, y, height(x, y) + rng.normal(0, NOISE, len(x))])
    return tfpcd.Cloud(points + ORIGIN, metadata={"crs": "EPSG:32632"})


def write_survey(folder, across, side):
    for column, row in np.ndindex(across, across):
        tfpcd.write_cloud(folder / f"{column}_{row}.laz", ground(side, column, row))
    return str(folder)


class CutScan:
    """A scan, written both whole and in four tiles."""

    def __init__(self, folder, scan):
        self.folder = folder
        self.low, self.high = scan.points[:, :2].min(0), scan.points[:, :2].max(0)
        self.middle = (self.low + self.high) / 2
        self.spacing = np.sqrt(np.prod(self.high - self.low) / len(scan))
        quarters = (scan.points[:, :2] > self.middle) @ [1, 2]
        self.tiles = [str(folder / f"{quarter}.laz") for quarter in range(4)]
        for quarter, path in enumerate(self.tiles):
            tfpcd.write_cloud(path, scan.take(quarters == quarter))
        self.scan = scan.take(np.argsort(quarters, kind="stable"))
        tfpcd.write_cloud(folder / "uncut.laz", self.scan)

    def results(self, command, **options):
        """The points and normals that a command gives for the tiles one by one, as a survey, and uncut."""
        ways = {
            "one by one": [[tile] for tile in self.tiles],
            "as a survey": [self.tiles],
            "uncut": [[str(self.folder / "uncut.laz")]],
        }
        for way, calls in ways.items():
            output = f"{self.folder / command.__name__ / way}/"
            rows = [row for inputs in calls for row in command(inputs, output=output, **options)["files"]]
            clouds = [tfpcd.read_cloud(row["output"]) for row in rows]
            normals = [cloud.attributes.get("normal", 0 * cloud.points) for cloud in clouds]
            yield way, np.vstack([cloud.points for cloud in clouds]), np.vstack(normals)

    def report(self, measure, way, points, errors):
        """Prints the RMS of the errors at the seams and elsewhere, both away from the outer border."""
        places = points[:, :2]
        inside = np.minimum(places - self.low, self.high - places).min(1) > ELSEWHERE * self.spacing
        from_a_cut = np.abs(places - self.middle).min(1) / self.spacing
        parts = (inside & (from_a_cut < AT_A_SEAM), inside & (from_a_cut > ELSEWHERE))
        seam, elsewhere = (np.sqrt(np.mean(np.square(errors[part]))) for part in parts)
        print(f"{measure:<42}{way:<13}seam {seam:7.3f}   elsewhere {elsewhere:7.3f}", flush=True)


def degrees_between(a, b):
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=1), (a * b).sum(1)))


def seams(folder, path=None):
    if path:
        real_seams(CutScan(folder, tfpcd.read_cloud(path)))
        return
    cut = CutScan(folder, ground(side=200))
    x, y = np.random.default_rng(1).uniform(0, 200, (2, 200_000))
    truth = np.column_stack([x, y, height(x, y)]) + ORIGIN
    for command, options in ((api.denoise, {}), (api.upsample, {"ratio": 4})):
        for way, points, _ in cut.results(command, **options):
            x, y, z = (points - ORIGIN).T
            cut.report(f"{command.__name__}, height error in cm", way, points, 100 * (z - height(x, y)))
            if command is api.upsample:
                gaps = KDTree(points).query(truth)[0]
                cut.report("upsample, ground to nearest point in cm", way, truth, 100 * gaps)
    for way, points, normals in cut.results(api.normals):
        errors = degrees_between(normals, true_normals(*(points - ORIGIN)[:, :2].T))
        cut.report("normals, error in degrees", way, points, errors)


def real_seams(cut):
    """A classified aerial scan has no truth, so the tiles are held against the uncut scan."""
    is_ground = cut.scan.attributes["classification"] == GROUND

    def report(measure, way, errors):
        for name, rows in (("ground", is_ground), ("others", ~is_ground)):
            cut.report(f"{measure}, {name}", way, cut.scan.points[rows], errors[rows])

    *tiled, (_, uncut, _) = cut.results(api.denoise)
    for way, points, _ in tiled:
        report("denoise, cm from uncut", way, 100 * np.linalg.norm(points - uncut, axis=1))
    *tiled, (_, _, uncut) = cut.results(api.normals)
    for way, _, normals in tiled:
        report("normals, degrees from uncut", way, degrees_between(normals, uncut))


def memory(folder):
    for across in (3, 9):
        api.denoise([write_survey(folder / f"in{across}", across, side=100)], output=f"{folder}/out{across}")
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10
        print(f"{across**2} tiles of 10,000 points: peak {peak:.0f} MB", flush=True)


def workers(folder, side=200):
    """Every process has done a small survey before it is timed, so none is still loading the model."""
    from distributed import Client, LocalCluster

    small = write_survey(folder / "small", 2, side=30)
    survey = write_survey(folder / "in", 4, int(side))
    on_loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **on_loopback) as cluster, Client(cluster) as client:

        def cpu_seconds():
            return np.array(
                [time.process_time(), *dict(sorted(client.run(time.process_time).items())).values()]
            )

        for way, scheduler in (("one process", None), ("two workers", cluster.scheduler_address)):
            api.denoise([small], output=f"{folder}/small {way}", scheduler=scheduler)
            start = time.perf_counter()
            used = cpu_seconds()
            api.denoise([survey], output=f"{folder}/{way}", scheduler=scheduler)
            own, *others = (cpu_seconds() - used).round(1).tolist()
            print(
                f"{way}: {time.perf_counter() - start:.1f} s; CPU s: command {own}, workers {others}",
                flush=True,
            )
    names = [path.name for path in Path(survey).iterdir()]
    same = sum(
        (folder / "one process" / n).read_bytes() == (folder / "two workers" / n).read_bytes() for n in names
    )
    print(f"{same} of {len(names)} files have the same bytes")


if __name__ == "__main__":
    process.tune(for_scans=True)
    with tempfile.TemporaryDirectory() as scratch:
        {"seams": seams, "memory": memory, "workers": workers}[sys.argv[1]](Path(scratch), *sys.argv[2:])
