"""Coordinate reference systems: what their axes measure, and whether two of them agree."""

from dataclasses import dataclass, field
from functools import cached_property
from math import degrees, isclose
from typing import TYPE_CHECKING, Literal, NamedTuple

from tfpcd.errors import UserError
from tfpcd.geometry.cloud import Cloud, Mesh

if TYPE_CHECKING:
    import pyproj

# Keys and codes of OGC GeoTIFF 1.1 (OGC 19-008r4), which LAS files before version 1.4 use.
_MODEL_KEY, _PROJECTED_MODEL, _GEOGRAPHIC_MODEL, _GEOCENTRIC_MODEL = 1024, 1, 2, 3
_GEOGRAPHIC_KEY, _PROJECTED_KEY, _VERTICAL_KEY = 2048, 3072, 4096
_LINEAR_UNIT_KEY, _VERTICAL_UNIT_KEY = 3076, 4099
_PROJECTION_KEYS = range(3074, 3097)
_EPSG_CODES = range(1024, 32767)


class Unit(NamedTuple):
    """A unit's name, and its size in metres or, for an angle, in degrees."""

    name: str
    size: float


METRE, DEGREE = Unit("metre", 1.0), Unit("degree", 1.0)
_UNIT_CODES = {9001: METRE, 9002: Unit("foot", 0.3048), 9003: Unit("US survey foot", 1200 / 3937)}


@dataclass
class Crs:
    """A CRS as a file states it. It is parsed on first use, so that reading a file does not load pyproj.

    Attributes:
        text: WKT, or anything else that pyproj takes, such as `EPSG:4326`.
        geo_keys: The numbers among a LAS file's GeoKeys. They count for what `text` does not say.
    """

    text: str = ""
    geo_keys: dict[int, float] = field(default_factory=dict)

    @cached_property
    def kind(self) -> Literal["geographic", "geocentric", "flat"]:
        """Whether x and y are longitude and latitude, axes through the Earth's centre, or on a map."""
        if self._horizontal:
            geographic, geocentric = self._horizontal.is_geographic, self._horizontal.is_geocentric
        else:
            model = self.geo_keys.get(_MODEL_KEY)
            geographic, geocentric = model == _GEOGRAPHIC_MODEL, model == _GEOCENTRIC_MODEL
        return "geographic" if geographic else "geocentric" if geocentric else "flat"

    @cached_property
    def horizontal_unit(self) -> Unit | None:
        """The unit of x and y, if the file states it."""
        axis = self._horizontal.axis_info[0] if self._horizontal else None
        if self.kind == "geographic":
            return Unit(axis.unit_name, degrees(axis.unit_conversion_factor)) if axis else DEGREE
        # Files in feet often name a projection in metres, and correct it with the unit's own key.
        if not self._from_text and (unit := self._keyed_unit(_LINEAR_UNIT_KEY)):
            return unit
        return Unit(axis.unit_name, axis.unit_conversion_factor) if axis else None

    @cached_property
    def vertical_unit(self) -> Unit | None:
        """The unit of z. Unless the file states it, it is that of x and y, or metres beside degrees."""
        stated = _height_unit(self._from_text) or self._keyed_unit(_VERTICAL_UNIT_KEY)
        implied = METRE if self.kind == "geographic" else self.horizontal_unit
        return stated or _height_unit(self._vertical) or implied

    @property
    def name(self) -> str:
        """A name for messages."""
        names = [part.name for part in (self._horizontal, self._vertical) if part]
        units = dict.fromkeys(unit.name for unit in (self.horizontal_unit, self.vertical_unit) if unit)
        return (" + ".join(names) or "a CRS of its own") + (f" ({', '.join(units)})" if units else "")

    def agrees_with(self, other: "Crs") -> bool:
        """Whether nothing that both state differs: the units, the horizontal system and the heights' zero."""
        units = [(self.horizontal_unit, other.horizontal_unit), (self.vertical_unit, other.vertical_unit)]
        if self.kind != other.kind or any(a and b and not isclose(a.size, b.size) for a, b in units):
            return False
        if self._vertical and other._vertical and self._vertical.datum != other._vertical.datum:
            return False
        if self._horizontal and other._horizontal:
            return _same_system(self._horizontal, other._horizontal)
        shared = [key for key in _PROJECTION_KEYS if key in self.geo_keys and key in other.geo_keys]
        return all(isclose(self.geo_keys[key], other.geo_keys[key]) for key in shared)

    @cached_property
    def _from_text(self) -> "pyproj.CRS | None":
        return _parse(self.text) if self.text else None

    @cached_property
    def _horizontal(self) -> "pyproj.CRS | None":
        if self._from_text:
            return next((part for part in _parts(self._from_text) if not part.is_vertical), None)
        # A projection that has no code still names the geographic system that it starts from.
        model = self.geo_keys.get(_MODEL_KEY)
        is_projected = model == _PROJECTED_MODEL if model else _PROJECTED_KEY in self.geo_keys
        return self._keyed_system(_PROJECTED_KEY if is_projected else _GEOGRAPHIC_KEY)

    @cached_property
    def _vertical(self) -> "pyproj.CRS | None":
        parts = _parts(self._from_text) if self._from_text else []
        candidates = [*parts, self._keyed_system(_VERTICAL_KEY)]
        return next((part for part in candidates if part and part.is_vertical), None)

    def _keyed_system(self, key: int) -> "pyproj.CRS | None":
        code = int(self.geo_keys.get(key, 0))
        return _parse(f"EPSG:{code}") if code in _EPSG_CODES else None

    def _keyed_unit(self, key: int) -> Unit | None:
        return _UNIT_CODES.get(int(self.geo_keys.get(key, 0)))


# What columns named `longitude` and `latitude` say: degrees, on a datum that the file does not name.
LONGITUDE_LATITUDE = Crs(
    'GEOGCS["Longitude and latitude",DATUM["unknown",SPHEROID["WGS 84",6378137,298.257223563]],'
    'PRIMEM["Greenwich",0],UNIT["degree",0.0174532925199433]]'
)


def crs_of(shape: Cloud | Mesh) -> Crs | None:
    """The shape's `metadata["crs"]`, which callers may also give as text, such as `EPSG:4326`."""
    crs = shape.metadata.get("crs")
    if crs is None or isinstance(crs, Crs):
        return crs
    if not (parsed := _parse(str(crs))):
        raise UserError(f'metadata["crs"] is {str(crs)[:60]!r}, which is neither WKT nor a known code.')
    return Crs(parsed.to_wkt())


def same_crs(a: Cloud | Mesh, b: Cloud | Mesh) -> bool:
    """Whether two shapes' coordinates can be compared. A shape without a CRS agrees with any other."""
    first, second = crs_of(a), crs_of(b)
    return first is None or second is None or first == second or first.agrees_with(second)


def _parse(text: str) -> "pyproj.CRS | None":
    import pyproj

    try:
        return pyproj.CRS(text)
    except pyproj.exceptions.CRSError:
        return None


def _parts(system: "pyproj.CRS") -> list["pyproj.CRS"]:
    """The systems of a compound one, without the datum shifts that WKT may bind to them."""
    if system.is_bound and system.source_crs:
        return _parts(system.source_crs)
    return [part for each in system.sub_crs_list for part in _parts(each)] or [system]


def _height_unit(system: "pyproj.CRS | None") -> Unit | None:
    axes = [axis for part in (_parts(system) if system else []) for axis in part.axis_info]
    units = (Unit(a.unit_name, a.unit_conversion_factor) for a in axes if a.direction in ("up", "down"))
    return next(units, None)


def _same_system(a: "pyproj.CRS", b: "pyproj.CRS") -> bool:
    """Programs spell one system in many ways, so this compares the datums and the projections' numbers."""
    if a.equals(b, ignore_axis_order=True):
        return True
    if not (a.geodetic_crs and b.geodetic_crs):
        return False
    datums = [system.geodetic_crs.to_2d() for system in (a, b) if system.geodetic_crs]
    is_unnamed = any(each.datum and "unknown" in each.datum.name.lower() for each in datums)
    same_datum = is_unnamed or datums[0].equals(datums[1], ignore_axis_order=True)
    return same_datum and a.coordinate_operation == b.coordinate_operation
