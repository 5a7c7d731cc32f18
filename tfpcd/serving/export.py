"""Writing SavedModels."""

from pathlib import Path

import tensorflow as tf

from tfpcd.files import atomic
from tfpcd.runs.trained import TrainedAutoEncoder, TrainedUpsampler
from tfpcd.serving.signatures import Limits, autoencoder_signatures


def export_model(
    model: TrainedAutoEncoder | TrainedUpsampler, folder: Path, limits: Limits | None = None
) -> Path:
    """Writes the next numbered version in `folder`, and returns its path."""
    signatures = autoencoder_signatures(model.network, limits or Limits())
    module = tf.Module()
    module.weights = [weight.value for weight in model.network.weights]
    versions = [int(path.name) for path in folder.glob("*") if path.name.isdecimal()]
    target = folder / str(max(versions, default=0) + 1)
    with atomic(target) as draft:
        tf.saved_model.save(module, str(draft), signatures)
    return target
