"""The centre and scale that bring a cloud to unit size."""

import numpy as np

from tfpcd.errors import UserError

FRAMES = ("sphere", "box")


def unit_frame(points: np.ndarray, kind: str = "sphere") -> tuple[np.ndarray, np.ndarray]:
    """The frame in which `(points - center) / scale` has unit size.

    Args:
        points: `[..., N, 3]` coordinates.
        kind: "sphere" centres on the mean and puts the farthest point at distance 1. "box" centres on
            the bounding box and makes its longest side 1.

    Returns:
        `center [..., 3]` and `scale [...]`, in float64. The scale is 1 where all points coincide.
    """
    if kind not in FRAMES:
        raise UserError(f"frame must be one of {', '.join(FRAMES)}, not {kind!r}.")
    if np.ndim(points) < 2 or np.shape(points)[-1] != 3 or np.shape(points)[-2] == 0:
        raise UserError(f"points must have shape [..., N, 3] with N at least 1, not {np.shape(points)}.")
    # NumPy reduces far faster along a long last axis.
    axes = np.ascontiguousarray(np.swapaxes(points, -1, -2), dtype=np.float64)
    low, high = axes.min(-1), axes.max(-1)
    side = (high - low).max(-1)
    if kind == "box":
        center, scale = (low + high) / 2, side
    else:
        center = axes.mean(-1)
        scale = np.sqrt(np.square(axes - center[..., None]).sum(-2).max(-1))
    return center, np.where(side == 0, 1.0, scale)
