"""Scoring a trained model of either kind."""

from pathlib import Path
from typing import Any

from tfpcd.autoencoder.scoring import draw_examples, score_shapes
from tfpcd.autoencoder.trained import TrainedAutoEncoder
from tfpcd.surface.scoring import MESHES_SCORED, score_scans
from tfpcd.surface.trained import TrainedUpsampler


def evaluate_model(
    model: TrainedAutoEncoder | TrainedUpsampler,
    examples: Any,
    split: str = "test",
    picture: Path | None = None,
    radius: float = 0.03,
    emd: bool = False,
) -> dict[str, Any]:
    """The model's scores on one split of the examples that its kind learns from."""
    shapes = getattr(examples.split, split)
    if isinstance(model, TrainedUpsampler):
        return score_scans(model, [examples.mesh(index)[0] for index in shapes[:MESHES_SCORED]], picture)
    scores = score_shapes(model.reconstruct, examples, shapes, radius, emd)
    if picture:
        draw_examples(picture, model.reconstruct, examples, shapes)
    return scores
