"""Writing LAS and LAZ files, through laspy, with what it leaves undone of the ASPRS specification."""

import copy
import io
import struct
from pathlib import Path
from typing import BinaryIO

import laspy
import numpy as np
from laspy.header import GpsTimeType, Version

from tfpcd.geometry.cloud import Cloud
from tfpcd.geometry.crs import crs_of
from tfpcd.io import records
from tfpcd.io.attributes import Columns, has_color, only_numbers
from tfpcd.io.las_crs import write_crs
from tfpcd.io.las_fields import assign_fields
from tfpcd.io.las_grid import choose_grid
from tfpcd.io.precision import in_degrees

_CHUNK_POINTS = 200_000
_WITH_COLOR = {0: 2, 1: 3, 4: 5, 6: 7, 9: 10}
_WAVEFORM_FIELDS = ("wavepacket_index", "wavepacket_offset", "wavepacket_size")
_WAVEFORM_RECORD = ("LASF_Spec", 65535)
_SECONDS_A_WEEK = 7 * 24 * 3600
_LEGACY_COUNTS_AT = 107


def write(path: Path, cloud: Cloud) -> list[str]:
    notes: list[str] = []
    attributes = only_numbers(cloud.attributes, notes)
    # 8-bit colours fill the 16 bits, unless they came from a LAS file that held them as they are.
    if has_color(attributes) and attributes["color"].dtype == np.uint8:
        attributes["color"] = attributes["color"] * np.uint16(
            1 if cloud.metadata.get("las_8_bit_color") else 257
        )
    source = cloud.metadata.get("las_header")
    header = _copy_header(source) if source else _new_header(attributes)
    header.generating_software = "tfpcd"
    if has_color(attributes):
        _make_room_for_color(header)
    write_crs(header, crs_of(cloud))
    grid = (source.scales, source.offsets) if source else None
    header.scales, header.offsets = choose_grid(cloud.points, grid, in_degrees(cloud), notes)

    # Programs that filter by return skip points whose return number is 0.
    single = np.broadcast_to(np.uint8(1), len(cloud))
    columns = {"return_number": single, "number_of_returns": single} | assign_fields(
        header, attributes, notes
    )
    if header.point_format.has_waveform_packet:
        columns = {name: values for name, values in columns.items() if name not in _WAVEFORM_FIELDS}
        notes.append("the waveforms were not copied")
    _drop_ranges(header)
    try:
        if path.suffix.lower() == ".laz":
            # lazrs would turn a full disk or an interrupt during a write into an error of its own.
            buffer = io.BytesIO()
            _write_points(buffer, header, cloud.points, columns, compress=True)
            path.write_bytes(buffer.getbuffer())
        else:
            with path.open("w+b") as file:
                _write_points(file, header, cloud.points, columns, compress=False)
    except (laspy.LaspyException, OverflowError) as error:
        raise ValueError(str(error)) from error
    return notes


def _new_header(attributes: Columns) -> laspy.LasHeader:
    header = laspy.LasHeader(version="1.4", point_format=8 if "nir" in attributes else 6)
    header.global_encoding.wkt = True
    times = attributes.get("gps_time", np.zeros(1))
    if ((times < 0) | (times > _SECONDS_A_WEEK)).any():
        header.global_encoding.gps_time_type = GpsTimeType.STANDARD
    return header


def _copy_header(source: laspy.LasHeader) -> laspy.LasHeader:
    """The source's header, without the COPC index and the waveforms, which describe its points only."""
    header = copy.deepcopy(source)
    header.version = max(header.version, Version(1, 1))  # laspy cannot write LAS 1.0.
    header.system_identifier = _ascii(header.system_identifier)
    header.start_of_waveform_data_packet_record = 0
    header.global_encoding.value &= ~(
        header.global_encoding.WAVEFORM_INTERNAL_MASK | header.global_encoding.WAVEFORM_EXTERNAL_MASK
    )
    for vlrs in (header.vlrs, header.evlrs or []):
        vlrs[:] = [v for v in vlrs if v.user_id != "copc" and (v.user_id, v.record_id) != _WAVEFORM_RECORD]
        for vlr in vlrs:
            vlr._user_id, vlr._description = _ascii(vlr.user_id), _ascii(vlr.description)
    return header


def _ascii(text: str | bytes) -> str:
    """Headers hold ASCII, and laspy writes nothing else. Other letters become question marks."""
    return (
        (text if isinstance(text, str) else text.decode(errors="replace")).encode("ascii", "replace").decode()
    )


def _make_room_for_color(header: laspy.LasHeader) -> None:
    if header.point_format.id in _WITH_COLOR:
        point_format = laspy.PointFormat(_WITH_COLOR[header.point_format.id])
        point_format.dimensions.extend(header.point_format.extra_dimensions)
        header.set_version_and_point_format(max(header.version, Version(1, 2)), point_format)


def _drop_ranges(header: laspy.LasHeader) -> None:
    """Extra bytes may state their minimum and maximum. They need not, and laspy gets both wrong."""
    for vlr in header.vlrs.get("ExtraBytesVlr"):
        for each in vlr.extra_bytes_structs:
            if each.data_type:  # For bytes without a type, the options are their count.
                each.options &= ~(each.MIN_BIT_MASK | each.MAX_BIT_MASK)


def _write_points(
    file: BinaryIO, header: laspy.LasHeader, points: np.ndarray, columns: Columns, compress: bool
) -> None:
    with laspy.open(file, "w", header=header, do_compress=compress, closefd=False) as writer:
        for rows in records.chunks(len(points), _CHUNK_POINTS):
            chunk = laspy.PackedPointRecord.zeros(rows.stop - rows.start, writer.header.point_format)
            for axis, name in enumerate("XYZ"):
                chunk.array[name] = np.rint((points[rows, axis] - header.offsets[axis]) / header.scales[axis])
            for name, values in columns.items():
                # Only the fields that share a byte are not in the array, and need laspy to pack them.
                (chunk.array if name in chunk.array.dtype.names else chunk)[name] = values[rows]
            writer.write_points(chunk)
        if header.evlrs:
            writer.write_evlrs(header.evlrs)
    _write_legacy_counts(file, writer.header)


def _write_legacy_counts(file: BinaryIO, header: laspy.LasHeader) -> None:
    """Older programs read the older point formats of LAS 1.4 by these counts, which laspy leaves at 0."""
    if header.version.minor >= 4 and header.point_format.id < 6 and header.point_count < 2**32:
        file.seek(_LEGACY_COUNTS_AT)
        file.write(struct.pack("<6I", header.point_count, *header.number_of_points_by_return[:5]))
