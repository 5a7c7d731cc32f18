"""Reading LAS and LAZ files, through laspy."""

from pathlib import Path

import laspy
import numpy as np
from laspy.point.dims import COMPOSED_FIELDS

from tfpcd.io import records
from tfpcd.io.attributes import Columns
from tfpcd.io.formats import Contents
from tfpcd.io.las_checks import check_chunks, check_counts, chunk_points
from tfpcd.io.las_crs import read_crs
from tfpcd.io.las_fields import decode
from tfpcd.io.names import GROUPS

_FLAGS = ("synthetic", "key_point", "withheld", "overlap")
_CHUNK_POINTS = 1_000_000


def read(path: Path) -> Contents:
    check_counts(path)
    try:
        with laspy.open(path) as reader:
            header = reader.header
            array = _read_points(reader, path)
    except (OSError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in lazrs is not an `Exception`.
        raise ValueError(f"it is not a whole LAS or LAZ file ({error})") from error
    if not (header.scales > 0).all():
        raise ValueError(f"its scales {header.scales} are not all positive")

    points = np.empty((len(array), 3))
    for rows in records.chunks(len(array), 1 << 14):
        for axis, name in enumerate("XYZ"):
            points[rows, axis] = array[name][rows] * header.scales[axis] + header.offsets[axis]
    _declare_no_data(header)
    columns = _columns(array, header.point_format)
    is_8_bit = "red" in columns and len(array) and all(columns[c].max() <= 255 for c in GROUPS["color"])
    metadata = {
        "las_header": header,
        "las_8_bit_color": bool(is_8_bit and columns["red"].any()),
    }
    if crs := read_crs(header):
        metadata["crs"] = crs
    return Contents(points, columns, metadata=metadata)


def _read_points(reader: laspy.LasReader, path: Path) -> np.ndarray:
    header = reader.header
    dtype = header.point_format.dtype()
    count = header.point_count
    if not header.are_points_compressed:
        with path.open("rb") as file:
            file.seek(header.offset_to_point_data)
            array = records.read_records(file, dtype, count)
            later = (
                header.start_of_first_evlr,
                header.start_of_waveform_data_packet_record,
                path.stat().st_size,
            )
            end = min(place for place in later if place >= file.tell())
            records.check_no_more(file, dtype, count, end - file.tell())
            return array
    check_chunks(header, path)
    if chunk_points(header) > 10 * _CHUNK_POINTS:
        reader.laz_backend = laspy.LazBackend.Lazrs  # This one does not hold a whole chunk.
    data = bytearray()  # It grows as points arrive, so a false count allocates nothing.
    for chunk in reader.chunk_iterator(min(_CHUNK_POINTS, (1 << 27) // dtype.itemsize)):
        data += chunk.array.view(np.uint8).data
    if len(data) < count * dtype.itemsize:
        raise records.cut_off(count, len(data) // dtype.itemsize)
    return np.frombuffer(data, dtype)


def _declare_no_data(header: laspy.LasHeader) -> None:
    """laspy parses the value that marks missing extra bytes, but does not pass it on to their dimensions."""
    structs = [each for vlr in header.vlrs.get("ExtraBytesVlr") for each in vlr.extra_bytes_structs]
    marks = {each.format_name(): each.no_data for each in structs if each.data_type}
    dimensions = header.point_format.dimensions
    dimensions[:] = [d if d.is_standard else d._replace(no_data=marks.get(d.name)) for d in dimensions]


def _columns(array: np.ndarray, point_format: laspy.PointFormat) -> Columns:
    """Views of the records' fields, with bit fields unpacked and extra bytes decoded."""
    columns = {
        name: values for name, values in records.columns_of(array).items() if name not in ("X", "Y", "Z")
    }
    for parent, fields in COMPOSED_FIELDS[point_format.id].items():
        packed = columns[parent].copy()
        for field in fields:
            bits = packed & field.mask
            bits >>= (field.mask & -field.mask).bit_length() - 1
            columns[field.name] = bits.view(bool) if field.name in _FLAGS else bits
    for extra in point_format.extra_dimensions:
        columns[extra.name] = decode(columns[extra.name], extra)
    return {name: columns[name] for name in list(point_format.dimension_names)[3:]}
