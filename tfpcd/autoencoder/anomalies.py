"""How badly an auto-encoder reconstructs a shape."""

import numpy as np

from tfpcd.autoencoder.inputs import input_size
from tfpcd.autoencoder.trained import TrainedAutoEncoder
from tfpcd.figures.views import thinned
from tfpcd.metrics import cloud_distances, resampling_floor

# So dense that a point's error is its distance to the decoded surface, and not to the next sample.
_DENSE = 8192


def reconstruction_error(model: TrainedAutoEncoder, points: np.ndarray) -> tuple[float, np.ndarray]:
    """The score of `(N, C)` points, and each one's distance to their reconstruction in their own units.

    The score is their Chamfer distance to the reconstruction in the unit frame, less the part that the gaps
    between the points explain. That part grows with a shape's area, and says nothing about the model's fit.
    """
    # Max-pooled features grow with the number of points, so every shape is encoded from equally many.
    latent, center, scale = model.encode(thinned(points, input_size(model.run.config.data)))
    surface = model.decode(latent, None if model.network.decoder.fixed_count else _DENSE)
    unit = (points[:, :3] - center) / scale
    errors = cloud_distances(unit, surface)
    invented = np.square(cloud_distances(surface, unit)).mean() - resampling_floor(unit) / 2
    return float(np.square(errors).mean() + max(invented, 0)), errors * scale
