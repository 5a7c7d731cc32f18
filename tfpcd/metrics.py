"""Distances between clouds, and from a cloud to a mesh. All are computed in float64."""

import numpy as np

from tfpcd.errors import UserError
from tfpcd.geometry.closest import closest_on_mesh
from tfpcd.geometry.cloud import Mesh, finite_points
from tfpcd.geometry.neighbours import distinct, nearest, nearest_one
from tfpcd.geometry.sides import signed_distances

EMD_LIMIT = 8192


def compare_clouds(prediction: np.ndarray, truth: np.ndarray, radius: float) -> dict[str, float]:
    """The nearest-neighbour scores of `prediction[N, 3]` against `truth[M, 3]`.

    Returns:
        `chamfer`: The mean squared distance from each cloud to the other, the two directions summed.
        `hausdorff`: The largest distance in either direction, unsquared.
        `hd`: The two directions' largest squared distances, summed, as PU-GCN reports it.
        `accuracy`: The fraction of the prediction within `radius` of the truth.
        `coverage`: The fraction of the truth within `radius` of the prediction.
        `f_score`: The harmonic mean of those two.
    """
    prediction = finite_points(prediction, "prediction", fewest=1)
    truth = finite_points(truth, "truth", fewest=1)
    return score_distances(cloud_distances(prediction, truth), cloud_distances(truth, prediction), radius)


def score_distances(to_truth: np.ndarray, to_prediction: np.ndarray, radius: float) -> dict[str, float]:
    """The scores of `compare_clouds`, from each point's distance to the other cloud."""
    check_radius(radius)
    accuracy, coverage = float(np.mean(to_truth <= radius)), float(np.mean(to_prediction <= radius))
    return {
        "chamfer": float(np.square(to_truth).mean() + np.square(to_prediction).mean()),
        "hausdorff": float(max(to_truth.max(), to_prediction.max())),
        "hd": float(to_truth.max() ** 2 + to_prediction.max() ** 2),
        "accuracy": accuracy,
        "coverage": coverage,
        "f_score": 2 * accuracy * coverage / (accuracy + coverage) if accuracy + coverage else 0.0,
    }


def check_radius(radius: float) -> None:
    """Refuses a radius that cannot be a distance."""
    if not 0 < radius < np.inf:
        raise UserError(f"radius must be a positive distance, not {radius}.")


def cloud_distances(points: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The `(N,)` distance from each of `points[N, 3]` to the nearest of `other[M, 3]`."""
    other, points = finite_points(other, "other", fewest=1), finite_points(points, "points", fewest=1)
    return nearest_one(other, points)[0]


def surface_distances(points: np.ndarray, mesh: Mesh, *, signed: bool = False) -> np.ndarray:
    """The exact `(N,)` distance from each of `points[N, 3]` to the mesh's triangles.

    If `signed`, it is negative inside a closed mesh, and behind the faces of an open one.
    """
    points = finite_points(points, "points", fewest=1)
    if signed:
        return signed_distances(points, mesh)
    return np.linalg.norm(points - closest_on_mesh(mesh, points).points, axis=1)


def distance_statistics(distances: np.ndarray) -> dict[str, float]:
    """The `mean`, root mean square (`rms`), `median`, 95th percentile (`p95`) and `max` of `distances[N]`."""
    median, p95, most = np.quantile(distances, [0.5, 0.95, 1]).tolist()
    rms = float(np.sqrt(np.square(distances).mean()))
    return {"mean": float(distances.mean()), "rms": rms, "median": median, "p95": p95, "max": most}


def earth_movers(a: np.ndarray, b: np.ndarray) -> float:
    """The exact Earth Mover's distance: the mean unsquared distance under the best one-to-one matching.

    Raises:
        UserError: If the clouds differ in size, or have more than `EMD_LIMIT` points. Time grows with the
            cube of the size, and memory with its square.
    """
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    a, b = finite_points(a, "a", fewest=1), finite_points(b, "b", fewest=1)
    if len(a) != len(b):
        raise UserError(
            f"The Earth Mover's distance needs clouds of one size, not {len(a):,} and {len(b):,}."
        )
    if len(a) > EMD_LIMIT:
        raise UserError(f"The Earth Mover's distance takes at most {EMD_LIMIT:,} points, not {len(a):,}.")
    costs = cdist(a, b)
    return float(costs[linear_sum_assignment(costs)].mean())


def resampling_floor(points: np.ndarray) -> float:
    """Estimates the Chamfer distance between `points[N, 3]` and a second random sample of their surface.

    It is twice the mean squared distance from each distinct point to its nearest other point. That holds
    for independent samples; for evenly spread points it is too high.
    """
    points = finite_points(points, "points", fewest=1)
    points = points[distinct(points)[0]]
    if len(points) < 2:
        return 0.0
    return float(2 * np.square(nearest(points, points, 2)[0][:, 1]).mean())
