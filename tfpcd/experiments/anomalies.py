"""How badly an auto-encoder reconstructs a shape."""

import numpy as np

from tfpcd.figures.views import thinned
from tfpcd.metrics import cloud_distances
from tfpcd.runs.inputs import input_size
from tfpcd.runs.trained import TrainedAutoEncoder

# So dense that a point's error is its distance to the decoded surface, and not to the next sample.
_DENSE = 8192


def reconstruction_error(model: TrainedAutoEncoder, points: np.ndarray) -> tuple[float, np.ndarray]:
    """A score of `(N, C)` points that depends neither on their units nor on their number.

    Returns:
        The mean squared distance from the points to their reconstruction, in the unit frame; and each
        point's distance, in its own units.
    """
    # Max-pooled features grow with the number of points, so every shape is encoded from equally many.
    latent, center, scale = model.encode(thinned(points, input_size(model.run.config.data)))
    surface = model.decode(latent, None if model.network.decoder.fixed_count else _DENSE)
    errors = cloud_distances((points[:, :3] - center) / scale, surface)
    return float(np.square(errors).mean()), errors * scale
