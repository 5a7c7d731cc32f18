"""The metric frame: coordinates with one unit on all axes and z up, and the way back to a file's own."""

from dataclasses import dataclass
from math import isclose

import numpy as np

from tfpcd.errors import UserError
from tfpcd.geometry.cloud import Cloud, Mesh, coordinates_of
from tfpcd.geometry.crs import METRE, crs_of
from tfpcd.geometry.degrees import in_range_of_degrees, is_plainly_degrees, sample_of

# The WGS 84 ellipsoid. Those of other datums differ from it by about a ten-thousandth at most.
_EQUATOR_RADIUS, _ECCENTRICITY_SQUARED = 6_378_137.0, 0.00669437999014
_FULL_TURN = 360.0


@dataclass(frozen=True, eq=False)
class MetricFrame:
    """The map `(points - origin) * scale @ rotation.T`. Without an origin it returns its argument itself.

    Attributes:
        unit: The name of the metric coordinates' unit, such as `metre` or `foot`, if the file states it.
        origin: The place, in the file's coordinates, that becomes (0, 0, 0).
        scale: The metric length of one unit along each of the file's axes.
        rotation: Its rows are east, north and up, for a file whose axes pass through the Earth's centre.
        meridian: If x is longitude, the middle of its range: 0 for -180 to 180, and 180 for 0 to 360.
    """

    unit: str | None = None
    origin: np.ndarray | None = None
    scale: np.ndarray | float = 1.0
    rotation: np.ndarray | None = None
    meridian: float | None = None

    def to_metric(self, points: np.ndarray) -> np.ndarray:
        """`(..., 3)` coordinates of the file, in the metric frame."""
        if self.origin is None:
            return points
        offsets = np.asarray(points, np.float64) - self.origin
        if self.meridian is not None:
            _wrap(offsets[..., 0], around=0)
        offsets *= self.scale
        return offsets if self.rotation is None else offsets @ self.rotation.T

    def from_metric(self, points: np.ndarray) -> np.ndarray:
        """The inverse of `to_metric`, to the precision of float64."""
        if self.origin is None:
            return points
        result = self.directions_from_metric(np.asarray(points, np.float64)) / self.scale + self.origin
        if self.meridian is not None:
            _wrap(result[..., 0], around=self.meridian)
        return result

    def directions_from_metric(self, directions: np.ndarray) -> np.ndarray:
        """Unit vectors along the file's axes. They keep their true angles, whatever units those axes have."""
        return directions if self.rotation is None else directions @ self.rotation


def metric_frame(shape: Cloud | Mesh) -> MetricFrame:
    """The frame in which a shape's distances and angles are true.

    Longitude and latitude become metres east and north of the shape's middle, by the equirectangular
    projection (Snyder 1987, Map Projections: A Working Manual, chapter 12). Earth-centred coordinates are
    turned so that z is up. Heights in another unit than x and y are converted to that of x and y.

    Raises:
        UserError: The shape has no CRS, but its x and y are plainly degrees.
    """
    points = sample_of(coordinates_of(shape))
    crs = crs_of(shape)
    if not len(points):
        return MetricFrame()
    if crs is None or crs.horizontal_unit is None or crs.vertical_unit is None:
        if is_plainly_degrees(points):
            raise UserError(
                "Its x and y look like longitude and latitude, but it does not say so. In a text file, name "
                "the columns lon, lat and z, in a header line or with --columns. In Python, set "
                'cloud.metadata["crs"] = "EPSG:4326". Or project it to metres first. If it is not in '
                "degrees, move it to the origin."
            )
        return MetricFrame()

    horizontal, vertical = crs.horizontal_unit, crs.vertical_unit
    if crs.kind == "geographic":
        # Some writers put a geographic CRS on any coordinates.
        is_true = in_range_of_degrees(points * horizontal.size)
        return _geographic(points, horizontal.size, vertical.size) if is_true else MetricFrame()
    if crs.kind == "geocentric":
        return _geocentric(points, horizontal.name)
    if isclose(horizontal.size, vertical.size):
        return MetricFrame(horizontal.name)
    return MetricFrame(horizontal.name, np.zeros(3), np.array([1, 1, vertical.size / horizontal.size]))


def _geographic(points: np.ndarray, degrees_per_unit: float, metres_per_height: float) -> MetricFrame:
    # A point of the shape itself, since the mean of longitudes across the date line is on the far side.
    origin = np.quantile(points, 0.5, axis=0, method="lower") * [1, 1, 0]
    latitude = np.radians(origin[1] * degrees_per_unit)
    # The radii of the parallel and of the meridian (Snyder 1987, chapter 4).
    shrink = 1 - _ECCENTRICITY_SQUARED * np.sin(latitude) ** 2
    radii = _EQUATOR_RADIUS * np.array([np.cos(latitude), (1 - _ECCENTRICITY_SQUARED) / shrink]) / shrink**0.5
    scale = np.append(radii * np.radians(degrees_per_unit), metres_per_height)
    meridian = 180.0 if np.any((points[:, 0] > 180) & (points[:, 0] <= _FULL_TURN)) else 0.0
    return MetricFrame(METRE.name, origin, scale, meridian=meridian if isclose(degrees_per_unit, 1) else None)


def _geocentric(points: np.ndarray, unit: str) -> MetricFrame:
    x, y, z = origin = np.median(points, axis=0)
    longitude = np.arctan2(y, x)
    latitude = np.arctan2(z, (1 - _ECCENTRICITY_SQUARED) * np.hypot(x, y))
    east = np.array([-np.sin(longitude), np.cos(longitude), 0])
    up = np.append(np.cos(latitude) * np.array([np.cos(longitude), np.sin(longitude)]), np.sin(latitude))
    return MetricFrame(unit, origin, rotation=np.stack([east, np.cross(up, east), up]))


def _wrap(longitudes: np.ndarray, around: float) -> None:
    """Brings longitudes within half a turn of `around`, in place. No-data values far beyond stay."""
    turns = np.rint((longitudes - around) / _FULL_TURN)
    longitudes -= np.where(np.abs(turns) == 1, turns * _FULL_TURN, 0)
