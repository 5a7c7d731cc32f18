"""LAS and LAZ files, through laspy."""

import copy
from pathlib import Path

import laspy
import numpy as np
from laspy.point.dims import COMPOSED_FIELDS

from tfpcd.geometry.cloud import Cloud
from tfpcd.io import records
from tfpcd.io.attributes import (
    AXES,
    GROUPS,
    Columns,
    fits,
    flatten,
    free_name,
    has_color,
    has_group,
    only_numbers,
    standard_names,
    stretched,
)
from tfpcd.io.formats import Contents
from tfpcd.io.las_checks import check_chunks, check_counts, chunk_points
from tfpcd.io.las_crs import read_crs
from tfpcd.io.las_grid import choose_grid

_FLAGS = ("synthetic", "key_point", "withheld", "overlap")
_WITH_COLOR = {0: 2, 1: 3, 4: 5, 6: 7, 9: 10}
_CHUNK_POINTS = 1_000_000


def read(path: Path) -> Contents:
    check_counts(path)
    try:
        with laspy.open(path) as reader:
            header, array = reader.header, _read_points(reader, path)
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
    dtype, count = header.point_format.dtype(), header.point_count
    if not header.are_points_compressed:
        with path.open("rb") as file:
            file.seek(header.offset_to_point_data)
            return records.read_records(file, dtype, count)
    check_chunks(header, path)
    if chunk_points(header) > 10 * _CHUNK_POINTS:
        reader.laz_backend = laspy.LazBackend.Lazrs  # This one does not hold a whole chunk.
    data = bytearray()  # It grows as points arrive, so a false count allocates nothing.
    for chunk in reader.chunk_iterator(min(_CHUNK_POINTS, (1 << 27) // dtype.itemsize)):
        data += chunk.array.view(np.uint8).data
    if len(data) < count * dtype.itemsize:
        raise records.cut_off(count, len(data) // dtype.itemsize)
    return np.frombuffer(data, dtype)


def _columns(array: np.ndarray, point_format: laspy.PointFormat) -> Columns:
    """Views of the records' fields, with bit fields unpacked and scaled extra bytes scaled."""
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
        if extra.is_scaled:
            columns[extra.name] = columns[extra.name] * _or(extra.scales, 1) + _or(extra.offsets, 0)
    return {name: columns[name] for name in list(point_format.dimension_names)[3:]}


def _or(values: np.ndarray | None, default: float) -> np.ndarray | float:
    return default if values is None else values


def write(path: Path, cloud: Cloud) -> list[str]:
    notes: list[str] = []
    attributes = only_numbers(cloud.attributes, notes)
    source = cloud.metadata.get("las_header")
    header = _header(source, attributes)
    if source and source.point_format.has_waveform_packet:
        notes.append("the points keep their waveform fields, but the waveforms themselves were not copied")
    grid = (source.scales, source.offsets) if source else None
    header.scales, header.offsets = scales, offsets = choose_grid(cloud.points, grid)
    if (scales > (np.maximum(grid[0], 1e-3) if grid else 1e-3)).any():
        notes.append(f"the cloud is so wide that LAS holds its coordinates only to {scales.max():g}")
    # Programs that filter by return skip points whose return number is 0.
    single = np.broadcast_to(np.uint8(1), len(cloud))
    columns = {"return_number": single, "number_of_returns": single} | _assign_fields(
        header, attributes, notes
    )
    # 8-bit colours fill the 16 bits, unless they came from a LAS file that held them as they are.
    widen = has_color(attributes) and attributes["color"].dtype == np.uint8
    factor = np.uint16(257 if widen and not cloud.metadata.get("las_8_bit_color") else 1)

    try:
        with laspy.open(path, "w", header=header, do_compress=path.suffix.lower() == ".laz") as writer:
            for rows in records.chunks(len(cloud), _CHUNK_POINTS // 5):
                chunk = laspy.ScaleAwarePointRecord.zeros(rows.stop - rows.start, header=header)
                for axis, name in enumerate("XYZ"):
                    chunk.array[name] = np.rint((cloud.points[rows, axis] - offsets[axis]) / scales[axis])
                for name, values in columns.items():
                    chunk[name] = values[rows] * factor if widen and name in GROUPS["color"] else values[rows]
                writer.write_points(chunk)
            if header.evlrs:
                writer.write_evlrs(header.evlrs)
    except (laspy.LaspyException, OverflowError) as error:
        raise ValueError(str(error)) from error
    return notes


def _header(source: laspy.LasHeader | None, attributes: Columns) -> laspy.LasHeader:
    """A copy of the source's header, or a new one of LAS 1.4, in a point format that has room for colours."""
    if source is None:
        header = laspy.LasHeader(version="1.4", point_format=8 if "nir" in attributes else 6)
        header.global_encoding.wkt = True
    else:
        header = copy.deepcopy(source)
        # The COPC index describes the source's points only.
        for vlrs in (header.vlrs, header.evlrs or []):
            vlrs[:] = [vlr for vlr in vlrs if vlr.user_id != "copc"]
        header.version = max(header.version, laspy.header.Version(1, 1))  # laspy cannot write LAS 1.0.
    if has_color(attributes) and header.point_format.id in _WITH_COLOR:
        point_format = laspy.PointFormat(_WITH_COLOR[header.point_format.id])
        point_format.dimensions.extend(header.point_format.extra_dimensions)
        header.set_version_and_point_format(max(header.version, laspy.header.Version(1, 2)), point_format)
    header.generating_software = "tfpcd"
    return header


def _assign_fields(header: laspy.LasHeader, attributes: Columns, notes: list[str]) -> Columns:
    """The values for each LAS field. What has no field, or does not fit its field, gets extra bytes."""
    names = list(header.point_format.dimension_names)[3:]
    fields = dict(zip(standard_names(names, taken=AXES), names, strict=True))
    wide = {
        n: v
        for n, v in attributes.items()
        if n in fields and v.ndim > 1 and not (n in GROUPS and has_group(attributes, n))
    }
    values_of = wide | flatten({name: values for name, values in attributes.items() if name not in wide})
    columns: Columns = {}
    for name, values in values_of.items():
        if name in fields:
            field = header.point_format.dimension_by_name(fields[name])
            if _fits_field(values, field):
                whole = (
                    values.dtype.kind == "f" and field.kind.name != "FloatingPoint" and not field.is_scaled
                )
                columns[field.name] = values.astype(field.dtype or np.uint8) if whole else values
                continue
            notes.append(f"{name} does not fit its LAS field, so its exact values are in {name}_exact")
            if name == "intensity" and values.ndim == 1:
                columns[field.name] = np.rint(stretched(values) * 65535).astype(np.uint16)
            name += "_exact"
        for part, column in flatten({name: values}).items():
            taken = [*header.point_format.dtype().names, *header.point_format.dimension_names, *AXES]
            short = free_name(
                part.encode("ascii", "replace")[: 32 if part not in taken else 28].decode(), taken
            )
            if len(short) > 32:
                short = f"{short[:27]}_{len(taken)}"
            if short != part:
                notes.append(f"{part} is named {short} in the file")
            header.add_extra_dim(laspy.ExtraBytesParams(short, records.storage_type(column)))
            columns[short] = column
    return columns


def _fits_field(values: np.ndarray, field: laspy.DimensionInfo) -> bool:
    if values.shape[1:] != ((field.num_elements,) if field.num_elements > 1 else ()):
        return False
    if field.dtype is not None and field.dtype.base == values.dtype and not field.is_scaled:
        return True
    if field.is_scaled:
        steps = np.rint((values - _or(field.offsets, 0)) / _or(field.scales, 1))
        return bool(field.min <= steps.min() and steps.max() <= field.max)
    return field.kind.name == "FloatingPoint" or fits(values, field.min, field.max)
