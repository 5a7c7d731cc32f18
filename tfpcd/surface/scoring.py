"""An upsampler's scores on meshes, beside midpoint interpolation."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tfpcd import metrics
from tfpcd.figures import draw_clouds
from tfpcd.generated.samplers import even_sample
from tfpcd.geometry.baselines import midpoint_upsample
from tfpcd.geometry.cloud import Mesh
from tfpcd.geometry.frames import unit_frame
from tfpcd.geometry.sampling import sample_surface
from tfpcd.progress import track
from tfpcd.surface.own_shapes import Subject

if TYPE_CHECKING:
    from tfpcd.surface.trained import TrainedUpsampler

MESHES_SCORED = 16
_INPUTS, _OUTPUTS, _NOISE = 2048, 8192, 0.01


def scan_scores(output: np.ndarray, truth: np.ndarray, mesh: Mesh) -> dict[str, float]:
    """`chamfer` and `hd` against the truth, and the mean distance to the `surface`."""
    scores = metrics.compare_clouds(output, truth, 0.03)
    surface = float(metrics.surface_distances(output, mesh).mean())
    return {"chamfer": scores["chamfer"], "hd": scores["hd"], "surface": surface}


def scans_of(subject: Subject, rng: np.random.Generator) -> tuple[Mesh, dict[str, np.ndarray], np.ndarray]:
    """The mesh in the unit sphere, three simulated scans of it and any real one, and a dense even sample."""
    mesh = subject.mesh
    center, scale = unit_frame(sample_surface(mesh, _OUTPUTS, rng)[0])
    mesh = Mesh((mesh.vertices - center) / scale, mesh.faces)
    even = even_sample(mesh, _INPUTS, rng)
    random = sample_surface(mesh, _INPUTS, rng)[0]
    scans = {"even": even, "random": random, "noisy": even + rng.normal(0, _NOISE, even.shape)}
    if subject.scan is not None:
        scans["given"] = (subject.scan - center) / scale
    return mesh, scans, even_sample(mesh, _OUTPUTS, rng)


def score_scans(
    model: "TrainedUpsampler", subjects: Sequence[Subject], picture: Path | None = None
) -> dict[str, Any]:
    """Mean scores for each kind of scan and each method, and the model's mean `chamfer` over all."""
    scores: dict[tuple[str, str], list[dict[str, float]]] = {}
    shown = []
    for number, subject in enumerate(track(subjects, "Evaluating", len(subjects))):
        mesh, scans, truth = scans_of(subject, np.random.default_rng(number))
        for kind, scan in scans.items():
            count = max(_OUTPUTS, len(scan))
            outputs = {
                "model": model.upsample(scan, count).points,
                "midpoint": midpoint_upsample(scan, count),
            }
            for method, output in outputs.items():
                scores.setdefault((kind, method), []).append(scan_scores(output, truth, mesh))
            if number < 3 and kind == list(scans)[number]:
                shown.append([scan, outputs["model"], truth])
    if picture:
        draw_clouds(picture, shown, titles=["input", "output", "truth"], row_labels=list(scans)[: len(shown)])
    means = {
        key: {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}
        for key, rows in scores.items()
    }
    table = [{"input": kind, "method": method, **row} for (kind, method), row in means.items()]
    chamfer = float(np.mean([row["chamfer"] for (_, method), row in means.items() if method == "model"]))
    return {"scans": table, "shapes": len(subjects), "chamfer": chamfer}
