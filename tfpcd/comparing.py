"""The stages of `compare`: bringing two files into one frame, and measuring each against the other."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from tfpcd import alignment, io, metrics
from tfpcd.errors import UserError
from tfpcd.geometry.cloud import Cloud, Mesh, coordinates_of
from tfpcd.geometry.crs import crs_of, same_crs
from tfpcd.geometry.metric import MetricFrame, metric_frame
from tfpcd.geometry.sampling import sample_surface

_RADIUS_SHARE = 0.01


@dataclass(frozen=True)
class Side:
    """One of the two files.

    Attributes:
        path: Where it was read from.
        shape: What it holds, in its own coordinates.
        frame: The map from those to metric coordinates.
        points: `(N, 3)` metric coordinates of its points or vertices.
    """

    path: str
    shape: Cloud | Mesh
    frame: MetricFrame
    points: np.ndarray

    @property
    def is_mesh(self) -> bool:
        return isinstance(self.shape, Mesh)

    @property
    def geometry(self) -> np.ndarray | Mesh:
        """The points, or the mesh, in metric coordinates."""
        return Mesh(self.points, self.shape.faces) if isinstance(self.shape, Mesh) else self.points

    def distances_from(self, points: np.ndarray, signed: bool = False) -> np.ndarray:
        """The distance from each of `points[N, 3]`. It is exact for a mesh, and can then be `signed`."""
        if isinstance(geometry := self.geometry, Mesh):
            return metrics.surface_distances(points, geometry, signed=signed)
        return metrics.cloud_distances(points, geometry)

    def sample(self, count: int, seed: int) -> np.ndarray:
        """`count` random points of a mesh, or all the points of a cloud."""
        if isinstance(geometry := self.geometry, Mesh):
            return sample_surface(geometry, count, np.random.default_rng(seed))[0]
        return geometry

    def default_radius(self) -> float:
        """A hundredth of the longest side of the bounding box."""
        points = self.points
        if isinstance(self.shape, Mesh):
            points = points[np.bincount(self.shape.faces.ravel()).nonzero()]
        if not (longest := float(np.ptp(points, axis=0).max())):
            raise UserError(f"{self.path} is a single point, so it gives no default radius. Pass --radius.")
        return _RADIUS_SHARE * longest


class Pair(NamedTuple):
    """The file that is `judged`, its `reference`, and the metric `motion` that the first has been given."""

    judged: Side
    reference: Side
    motion: np.ndarray | None = None

    def aligned(self, seed: int) -> "Pair":
        """The pair with the judged points laid on the reference."""
        try:
            motion = alignment.align(self.judged.geometry, self.reference.geometry, seed)
        except UserError as error:
            raise UserError(f"Cannot align {self.judged.path} to {self.reference.path}: {error}") from error
        moved = replace(self.judged, points=alignment.move(self.judged.points, motion))
        return Pair(moved, self.reference, motion)

    def describe_motion(self) -> dict[str, Any]:
        """The angle of the turn, how far the centre moved, and the matrix between the files' coordinates."""
        from scipy.spatial.transform import Rotation

        if self.motion is None:
            return {}
        centre = self.judged.points.mean(0)
        start = alignment.move(centre[None], np.linalg.inv(self.motion))[0]
        matrix = np.linalg.inv(_matrix(self.reference.frame)) @ self.motion @ _matrix(self.judged.frame)
        return {
            "turn_degrees": float(np.degrees(Rotation.from_matrix(self.motion[:3, :3]).magnitude())),
            "shift": float(np.linalg.norm(centre - start)),
            "motion": matrix.tolist(),
        }

    def judged_cloud(self) -> Cloud:
        """The judged file as a cloud. If it was aligned, it is in the reference's coordinates."""
        judged, reference, motion = self
        cloud = judged.shape if isinstance(judged.shape, Cloud) else io.read_cloud(judged.path)
        if motion is None:
            return cloud
        attributes, metadata = dict(cloud.attributes), dict(cloud.metadata)
        if "normal" in attributes:
            attributes["normal"] = attributes["normal"] @ motion[:3, :3].T
        if (crs_of(cloud) is None) != (crs_of(reference.shape) is None):
            metadata = {"crs": crs} if (crs := crs_of(reference.shape)) else {}
        if (sensors := cloud.metadata.get("sensors")) is not None:
            moved = alignment.move(judged.frame.to_metric(sensors), motion)
            metadata["sensors"] = reference.frame.from_metric(moved)
        return Cloud(reference.frame.from_metric(judged.points), attributes, metadata)


class Measured(NamedTuple):
    """A pair's distances.

    Attributes:
        errors: From each judged point to the reference. Behind a mesh they are negative.
        truth: `(M, 3)` points of the reference.
        missed: From each of those to the judged shape.
        scores: The result of `compare`.
    """

    errors: np.ndarray
    truth: np.ndarray
    missed: np.ndarray
    scores: dict[str, Any]


def measure(pair: Pair, radius: float, mesh_points: int | None, seed: int, emd: bool) -> Measured:
    """Measures both ways. `tfpcd.api.compare` describes the arguments."""
    judged, reference = pair.judged, pair.reference
    truth = reference.sample(mesh_points or len(judged.points), seed)
    # This comes first, because it refuses clouds of the wrong sizes.
    earth_movers = {"emd": metrics.earth_movers(judged.points, truth)} if emd else {}
    errors = reference.distances_from(judged.points, signed=True)
    missed = judged.distances_from(truth)

    scores: dict[str, Any] = {"points_a": len(errors), "points_b": len(truth)}
    if unit := reference.frame.unit:
        scores["unit"] = unit
    scores["radius"] = radius
    scores |= metrics.distance_statistics(np.abs(errors))
    if reference.is_mesh:
        scores |= {"signed_min": float(errors.min()), "signed_max": float(errors.max())}
        scores |= {"surface_mean": scores["mean"], "surface_max": scores["max"]}
    scores |= metrics.score_distances(np.abs(errors), missed, radius) | earth_movers | pair.describe_motion()
    return Measured(errors, truth, missed, scores)


def read_pair(a: str, b: str, for_aligning: bool, columns: str | None = None) -> Pair:
    """Reads two files into one metric frame.

    A file without a CRS is taken to share the other's, unless it is about to be aligned from somewhere else.

    Raises:
        UserError: A file cannot be read, a mesh has no area, or the files' CRSs differ.
    """
    paths = (a, b)
    shapes = (io.read_shape(a, columns), io.read_shape(b, columns))
    systems = [crs_of(shape) for shape in shapes]
    if not same_crs(*shapes):
        first, second = (crs.name for crs in systems if crs)
        raise UserError(
            f"{a} and {b} are in different coordinate reference systems: {first}, and {second}. "
            "Reproject one to the other's first."
        )
    leading = 0 if systems[0] and not systems[1] else 1
    frames = [_frame(paths[leading], shapes[leading])] * 2
    if for_aligning and not systems[1 - leading] and _lie_apart(*map(coordinates_of, shapes)):
        frames[1 - leading] = _frame(paths[1 - leading], shapes[1 - leading])

    judged, reference = map(_side, paths, shapes, frames)
    return Pair(judged, reference)


def _side(path: str, shape: Cloud | Mesh, frame: MetricFrame) -> Side:
    side = Side(path, shape, frame, frame.to_metric(coordinates_of(shape)))
    try:
        side.sample(1, seed=0)  # A mesh with no area is refused here, where its name is known.
    except UserError as error:
        raise UserError(f"{path}: {error}.") from error
    return side


def _frame(path: str, shape: Cloud | Mesh) -> MetricFrame:
    try:
        return metric_frame(shape)
    except UserError as error:
        raise UserError(f"{path}: {error}") from error


def _lie_apart(a: np.ndarray, b: np.ndarray) -> bool:
    """Whether the two bounding boxes miss each other on the map."""
    return bool(((a.min(0) > b.max(0)) | (b.min(0) > a.max(0)))[:2].any())


def _matrix(frame: MetricFrame) -> np.ndarray:
    """`frame.to_metric` as a `(4, 4)` matrix."""
    matrix = np.eye(4)
    if frame.origin is not None:
        matrix[:3, :3] = (np.eye(3) if frame.rotation is None else frame.rotation) * frame.scale
        matrix[:3, 3] = -matrix[:3, :3] @ frame.origin
    return matrix
