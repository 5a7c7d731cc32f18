"""E57 scans (ASTM E2807), through the libE57Format of the optional pye57. All scans make one cloud.

pye57's own reader takes a pose's numbers by position, and cuts colours, times and returns to fit its buffers.
"""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tfpcd.io.attributes import Columns, side_by_side
from tfpcd.io.formats import Contents
from tfpcd.io.scans import Scan, join_scans

_CARTESIAN = ("cartesianX", "cartesianY", "cartesianZ")
_SPHERICAL = ("sphericalRange", "sphericalAzimuth", "sphericalElevation")
_CHANNELS = ("colorRed", "colorGreen", "colorBlue")
_NORMALS = ("nor:normalX", "nor:normalY", "nor:normalZ")
_OTHERS = ("intensity", "timeStamp", "returnIndex", "returnCount")
_GPS_ADJUSTMENT = 1e9  # The `gps_time` of LAS is GPS time less this.
_CHUNK_POINTS = 1 << 20


class _Limits(NamedTuple):
    low: float
    high: float

    def fractions(self, values: np.ndarray) -> np.ndarray:
        return np.clip((values - self.low) / ((self.high - self.low) or 1), 0, 1)


def read(path: Path) -> Contents:
    try:
        import pye57
    except ImportError as error:
        raise ValueError("E57 needs the e57 extra. Install it with: pip install pye57") from error
    try:
        with pye57.E57(str(path)) as file:
            nodes = [file.data3d[index] for index in range(file.scan_count)]
            nodes = [node for node in nodes if node["points"].childCount()]
            scans = [_scan(node, _fields(file.image_file, node)) for node in nodes]
            has_poses = any(map(_tells_its_sensor, nodes))
    except MemoryError:
        raise
    except Exception as error:  # pye57 raises plain exceptions too.
        raise ValueError(f"it is not a whole E57 file ({str(error).strip().splitlines()[0]})") from error
    contents = join_scans(scans)
    if not has_poses:
        contents.metadata.pop("sensors", None)
    return contents


def _prototype(node: Any) -> Any:
    from pye57 import libe57

    return libe57.StructureNode(node["points"].prototype())


def _fields(image: Any, node: Any) -> Columns:
    """The fields that we use, of the points that have a position. They grow as points arrive."""
    from pye57 import libe57

    prototype = _prototype(node)
    axes = _CARTESIAN if prototype.isDefined(_CARTESIAN[0]) else _SPHERICAL
    state = "cartesianInvalidState" if axes == _CARTESIAN else "sphericalInvalidState"
    known = {prototype.get(index).elementName() for index in range(prototype.childCount())}
    names = [*axes, *(name for name in (state, *_CHANNELS, *_NORMALS, *_OTHERS) if name in known)]
    size = min(node["points"].childCount(), _CHUNK_POINTS)
    arrays = {name: np.empty(size) for name in names}
    buffers = libe57.VectorSourceDestBuffer()
    for name, array in arrays.items():
        buffers.append(libe57.SourceDestBuffer(image, name, array, size, True, True))
    pieces: dict[str, list[np.ndarray]] = {name: [] for name in names if name != state}
    reader = node["points"].reader(buffers)
    try:
        while count := reader.read():
            rows = np.flatnonzero(arrays[state][:count] == 0) if state in arrays else np.arange(count)
            for name in pieces:
                pieces[name].append(arrays[name][rows])
    finally:
        reader.close()
    return {name: np.concatenate(pieces.pop(name)) for name in list(pieces)}


def _scan(node: Any, fields: Columns) -> Scan:
    from scipy.spatial.transform import Rotation

    if _CARTESIAN[0] in fields:
        points = side_by_side([fields[name] for name in _CARTESIAN])
    else:
        distance, azimuth, elevation = (fields[name] for name in _SPHERICAL)
        level = distance * np.cos(elevation)
        points = side_by_side(
            [level * np.cos(azimuth), level * np.sin(azimuth), distance * np.sin(elevation)]
        )
    quaternion = [_number(node, f"pose/rotation/{part}") or 0 for part in "xyzw"]
    rotation = Rotation.from_quat(quaternion).as_matrix() if any(quaternion) else np.eye(3)

    columns: Columns = {}
    if "intensity" in fields:
        values = fields["intensity"]
        limits = _limits(node, "intensityLimits", "intensity", fields)
        is_fraction = 0 <= limits.low <= limits.high <= 1
        columns["intensity"] = (values if is_fraction else limits.fractions(values)).astype(np.float32)
    if all(name in fields for name in _CHANNELS):
        columns["color"] = _color(node, fields)
    if all(name in fields for name in _NORMALS):
        normals = side_by_side([fields[name] for name in _NORMALS]) @ rotation.T
        columns["normal"] = normals.astype(np.float32)
    if "timeStamp" in fields:  # It counts from the start of the scan, which is in GPS time.
        start = _number(node, "acquisitionStart/dateTimeValue")
        columns["gps_time"] = fields["timeStamp"] + (start - _GPS_ADJUSTMENT if start else 0)
    if "returnIndex" in fields:
        columns["return_number"] = (fields["returnIndex"] + 1).astype(np.uint8)
    if "returnCount" in fields:
        columns["number_of_returns"] = fields["returnCount"].astype(np.uint8)
    return Scan(points @ rotation.T + _position(node), columns, _position(node))


def _color(node: Any, fields: Columns) -> np.ndarray:
    """Colours of 16 bits if the scan has more than 256 levels, and otherwise of 8."""
    limits = {name: _limits(node, "colorLimits", name, fields) for name in _CHANNELS}
    dtype = np.uint16 if any(high - low > 255 for low, high in limits.values()) else np.uint8
    channels = [np.rint(limits[name].fractions(fields[name]) * np.iinfo(dtype).max) for name in _CHANNELS]
    return side_by_side(channels, dtype)


def _limits(node: Any, group: str, name: str, fields: Columns) -> _Limits:
    """The limits that the scan states for a field, or else the smallest usual range that holds it."""
    low, high = _number(node, f"{group}/{name}Minimum"), _number(node, f"{group}/{name}Maximum")
    # Some writers state 0 to 255 for any colours.
    if low is not None and high is not None and low < high and fields[name].max(initial=0) < 2 * high - low:
        return _Limits(low, high)
    field = _prototype(node)[name]
    if type(field).__name__ == "IntegerNode" and field.maximum() < 2**16:
        return _Limits(field.minimum(), field.maximum())
    partners = _CHANNELS if name in _CHANNELS else (name,)
    largest = max(fields[each].max(initial=0) for each in partners)
    return _Limits(
        fields[name].min(initial=0), next((top for top in (1, 255, 65535) if largest <= top), largest)
    )


def _position(node: Any) -> np.ndarray:
    return np.array([_number(node, f"pose/translation/{axis}") or 0.0 for axis in "xyz"])


def _tells_its_sensor(node: Any) -> bool:
    """Merged clouds have a pose of zero too, but not the angles or the grid of a scanner."""
    return bool(_position(node).any()) or any(map(_prototype(node).isDefined, ("rowIndex", _SPHERICAL[0])))


def _number(node: Any, path: str) -> float | None:
    for name in path.split("/"):
        if not node.isDefined(name):
            return None
        node = node[name]
    return float(node.scaledValue() if hasattr(node, "scaledValue") else node.value())
