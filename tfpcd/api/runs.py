"""`evaluate` and `reconstruct`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from tfpcd.errors import UserError
from tfpcd.files import check_output


def evaluate(
    run: str,
    overrides: Mapping[str, Any] | None = None,
    *,
    split: Literal["test", "validation", "train"] = "test",
    radius: float = 0.03,
    emd: bool = False,
    baselines: bool = False,
    picture: str | None = None,
    clouds: str | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Scores a run on its test shapes, class by class.

    Args:
        run: The run folder.
        overrides: Data settings that differ from the run's, such as `{"data.path": "other"}`.
        split: The shapes to score.
        radius: The distance within which a point counts for accuracy and coverage.
        emd: Also compute the exact Earth Mover's distance, which is slow.
        baselines: Also score midpoint interpolation and the shipped upsampler, on the same inputs.
        picture: Draw some of the shapes to this PNG, coloured by error.
        clouds: Save those shapes' inputs, outputs and targets to this .npz file.
        overwrite: Replace those files if they exist.

    Returns:
        Each score's mean over the shapes, and under `classes` the same for each class. `std_chamfer` is the
        standard deviation over shapes. With baselines, `methods` has a row for each and for the run.
    """
    from tfpcd.metrics import check_radius

    check_radius(radius)
    for path, suffix in ((picture, ".png"), (clouds, ".npz")):
        if path:
            check_output(path, (suffix,), overwrite)

    from tfpcd.autoencoder.inputs import input_size
    from tfpcd.autoencoder.scoring import baseline_methods, compare_methods, score_shapes
    from tfpcd.evaluation.data import examples_for
    from tfpcd.evaluation.runs import evaluate_model
    from tfpcd.tasks import as_model, load_autoencoder

    model = load_autoencoder(run) if baselines or clouds else as_model(run)
    examples = examples_for(model.run, overrides)
    if baselines and input_size(examples.config) == examples.config.num_points:
        raise UserError("The baselines upsample, so they need data.input_points under data.num_points.")
    if not (baselines or clouds):
        return evaluate_model(model, examples, split, Path(picture) if picture else None, radius, emd)

    shapes = getattr(examples.split, split)
    methods = {"run": load_autoencoder(model).reconstruct, **(baseline_methods() if baselines else {})}
    scores = {name: score_shapes(predict, examples, shapes, radius, emd) for name, predict in methods.items()}
    comparison = compare_methods(methods, examples, shapes)
    if picture:
        comparison.draw(picture)
    if clouds:
        comparison.save(clouds)
    rows = [
        {"method": name, **{key: value for key, value in score.items() if key not in ("classes", "radius")}}
        for name, score in scores.items()
    ]
    return scores["run"] | ({"methods": rows} if baselines else {})


def reconstruct(
    inputs: list[str],
    *,
    model: str,
    output: str,
    num_points: int | None = None,
    seed: int = 0,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Auto-encodes files to any number of points, each in its own frame.

    Args:
        inputs: Clouds, meshes or folders of them. A mesh is sampled by area.
        model: The run folder.
        output: A file for one input, or a folder.
        num_points: Points in each output. Without it, as many as in training.
        seed: Seed of the decoder's noise.
        overwrite: Replace outputs that exist.
    """
    from tfpcd.io import pair_outputs, write_cloud
    from tfpcd.progress import track

    pairs = pair_outputs(inputs, output, overwrite)

    from tfpcd.autoencoder.inputs import read_input
    from tfpcd.geometry.cloud import Cloud
    from tfpcd.tasks import load_autoencoder

    trained, files = load_autoencoder(model), []
    for source, target in track(pairs, "Reconstructing", len(pairs)):
        points, cloud = read_input(source, trained.run)
        decoded = trained.reconstruct(points, num_points, seed)
        write_cloud(target, Cloud(decoded, metadata=cloud.metadata), overwrite=overwrite)
        files.append({"input": str(source), "output": str(target), "points": len(decoded)})
    return {"files": files}
