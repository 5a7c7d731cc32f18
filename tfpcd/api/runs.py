"""`evaluate` and `reconstruct`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from tfpcd.config import load_config
from tfpcd.errors import UserError
from tfpcd.files import check_free


def evaluate(
    run: str,
    overrides: Mapping[str, Any] | None = None,
    *,
    split: Literal["test", "validation", "train"] = "test",
    radius: float = 0.03,
    emd: bool = False,
    picture: str | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Scores a run on its test shapes, class by class.

    Args:
        run: The run folder.
        overrides: Data settings that differ from the run's, such as `{"data.path": "other"}`.
        split: The shapes to score.
        radius: The distance within which a point counts for accuracy and coverage.
        emd: Also compute the exact Earth Mover's distance, which is slow.
        picture: Draw some of the shapes to this PNG, coloured by error.
        overwrite: Replace the picture if it exists.
    """
    from tfpcd.evaluation.runs import evaluate_model
    from tfpcd.pipelines.loading import load_examples
    from tfpcd.runs.loading import as_model

    if picture:
        check_free(picture, overwrite)
    model = as_model(run)
    examples = load_examples(load_config(model.run.config, overrides))
    if examples.channels != model.run.channels:
        raise UserError(
            f"The data has {examples.channels} channels a point, and {run} takes {model.run.channels}."
        )
    return evaluate_model(model, examples, split, Path(picture) if picture else None, radius, emd)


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

    from tfpcd.geometry.cloud import Cloud
    from tfpcd.runs.inputs import read_input
    from tfpcd.runs.loading import load_autoencoder

    trained, files = load_autoencoder(model), []
    for source, target in track(pairs, "Reconstructing", len(pairs)):
        points, metadata = read_input(source, trained.run)
        decoded = trained.reconstruct(points, num_points, seed)
        write_cloud(target, Cloud(decoded, metadata=metadata), overwrite=overwrite)
        files.append({"input": str(source), "output": str(target), "points": len(decoded)})
    return {"files": files}
