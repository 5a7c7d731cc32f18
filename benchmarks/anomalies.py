"""How well `anomalies` finds defects and unfamiliar shapes, beside a KD-tree to the good parts.

    python benchmarks/anomalies.py copies [--points 100000] [--width 0.03] [--noise 0.002] [--seed 0]
    python benchmarks/anomalies.py family MODELNET40 [--classes bed chair sofa toilet]

`copies` scans four generated parts, each scan a little turned and shifted. Lengths are shares of the part's
radius. Dents and bumps are 3% deep. They and the holes have the radius `width`. A point belongs to a defect
if it was moved by 0.5% or more, or lies within one point spacing of a hole.

`family` takes the classes' training shapes as good, and judges the test shapes of all classes.
"""

import argparse
import time
from collections import defaultdict

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation
from sklearn.metrics import roc_auc_score

from tfpcd.anomalies import GoodParts, learn
from tfpcd.datasets import load_dataset
from tfpcd.generated.bodies import random_body
from tfpcd.generated.objects import generate_shape
from tfpcd.geometry.cloud import Mesh
from tfpcd.geometry.frames import unit_frame
from tfpcd.geometry.neighbours import Tree
from tfpcd.geometry.sampling import face_normals, sample_surface

DEPTH, MOVED, TURN_DEGREES = 0.03, 0.005, 2
GOOD_PARTS, SCANS = 18, {"good": 10, "dent": 5, "bump": 5, "hole": 5}
TREE_PARTS, SHAPES_A_SIDE = 3, 400


def designs(rng):
    for mesh in (
        generate_shape("chair", rng),
        generate_shape("mug", rng),
        random_body(rng),
        random_body(rng),
    ):
        centre, radius = unit_frame(sample_surface(mesh, 20_000, rng)[0])
        yield Mesh((mesh.vertices - centre) / radius, mesh.faces)


def scan(mesh, kind, options, rng):
    """A scan's points, and which of them belong to its defect."""
    points, faces = sample_surface(mesh, options.points, rng)
    normals = face_normals(mesh, faces)
    from_centre = np.linalg.norm(points - points[0], axis=1)
    if kind == "hole":
        spacing = np.sqrt(trimesh.Trimesh(mesh.vertices, mesh.faces).area / options.points)
        kept = from_centre > options.width
        points = points[kept]
        is_defect = from_centre[kept] < options.width + spacing
    else:
        profile = (1 - (from_centre / options.width) ** 2).clip(0) * (normals @ normals[0] > 0.5)
        heights = {"good": 0, "dent": -DEPTH, "bump": DEPTH}[kind] * profile
        points = points + heights[:, None] * normals[0]
        is_defect = np.abs(heights) >= MOVED
    turn = Rotation.from_rotvec(rng.normal(0, TURN_DEGREES / np.sqrt(3), 3), degrees=True)
    return turn.apply(points + rng.normal(0, options.noise, points.shape)) + rng.normal(0, 0.1, 3), is_defect


def in_unit_frame(points):
    centre, radius = unit_frame(points)
    return (points - centre) / radius


def copies(options):
    rng = np.random.default_rng(options.seed)
    by_part = defaultdict(list)
    by_point = defaultdict(list)
    failed, seconds = defaultdict(list), defaultdict(list)
    for mesh in designs(rng):
        good = [scan(mesh, "good", options, rng)[0] for _ in range(GOOD_PARTS)]
        start = time.process_time()
        standard = learn(GoodParts.of_arrays(good))
        seconds["learning"].append(time.process_time() - start)
        tree = Tree(np.concatenate([in_unit_frame(one) for one in good[:TREE_PARTS]]))
        scores = defaultdict(list)
        for kind in np.repeat(list(SCANS), list(SCANS.values())):
            points, is_defect = scan(mesh, kind, options, rng)
            start = time.process_time()
            findings = standard.inspect(points)
            seconds["one scan"].append(time.process_time() - start)
            failed[kind].append(not findings.passed)
            distances = tree.nearest(in_unit_frame(points))[0][:, 0]
            scores[kind].append((findings.score, distances.max()))
            if is_defect.any():
                by_point[kind].append(
                    [auroc(v[~is_defect], v[is_defect]) for v in (abs(findings.errors), distances)]
                )
        for kind in list(SCANS)[1:]:
            sides = zip(np.transpose(scores["good"]), np.transpose(scores[kind]), strict=True)
            by_part[kind].append([auroc(*pair) for pair in sides])

    print("defect: failed, AUROC by part [tfpcd, KD-tree], by point [tfpcd, KD-tree]")
    for kind, verdicts in failed.items():
        means = [np.mean(table[kind], 0).round(3) for table in (by_part, by_point) if kind in table]
        print(f"{kind}: {sum(verdicts)} of {len(verdicts)}", *means)
    print(
        "Median CPU seconds:", {name: round(float(np.median(values)), 2) for name, values in seconds.items()}
    )


def family(options):
    dataset = load_dataset(options.data)
    split = dataset.split()
    rng = np.random.default_rng(0)
    is_familiar = np.isin(np.array(dataset.classes)[dataset.labels], options.classes)
    good = [
        dataset.cloud(row)[:, :3] for row in np.union1d(split.train, split.validation) if is_familiar[row]
    ]
    sides = [
        rng.permutation(split.test[is_familiar[split.test] == side])[:SHAPES_A_SIDE] for side in (True, False)
    ]
    standard = learn(GoodParts.of_arrays(good))
    scores = [
        np.array([standard.inspect(dataset.cloud(row)[:, :3], False).score for row in side]) for side in sides
    ]
    print(f"{len(good):,} good parts, method {standard.method}. AUROC {auroc(*scores):.3f}")
    for name, values in zip(("familiar", "unfamiliar"), scores, strict=True):
        print(f"{np.count_nonzero(values > 1)} of {len(values)} {name} test shapes fail")


def auroc(good, bad):
    return roc_auc_score(np.repeat([0, 1], [len(good), len(bad)]), np.concatenate([good, bad]))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    command = commands.add_parser("copies")
    for name, default in (("points", 100_000), ("width", 0.03), ("noise", 0.002), ("seed", 0)):
        command.add_argument(f"--{name}", type=type(default), default=default)
    command.set_defaults(run=copies)
    command = commands.add_parser("family")
    command.add_argument("data")
    command.add_argument("--classes", nargs="+", default=["bed", "chair", "sofa", "toilet"])
    command.set_defaults(run=family)
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
