"""`evaluate`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from tfpcd.files import check_output, protect_inputs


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
        A run that started from another's weights also gets their `starting_chamfer`, and a `verdict`.
    """
    from tfpcd.metrics import check_radius

    check_radius(radius)
    for path, suffix in ((picture, ".png"), (clouds, ".npz")):
        if path:
            check_output(path, (suffix,), overwrite)

    from tfpcd.evaluation import baseline_methods, evaluate_split
    from tfpcd.task import Scoring
    from tfpcd.tasks import load

    model = load(run)
    protect_inputs(model.run.files, [picture, clouds])
    options = Scoring(
        picture=Path(picture) if picture else None,
        clouds=Path(clouds) if clouds else None,
        radius=radius,
        emd=emd,
        baselines=baseline_methods() if baselines else {},
    )
    return evaluate_split(model, overrides, split, options)
