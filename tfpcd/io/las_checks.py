"""What a LAS or LAZ file promises, checked before laspy and lazrs act on it."""

import struct
from pathlib import Path
from typing import BinaryIO

import laspy
import lazrs

_VARIABLE_CHUNKS = 2**32 - 1
# A compressor may end a chunk with a few bytes that no point needs, but not with this many.
_SPARE_BYTES = 32
_MAX_CHECKED_POINTS = 1_000_000
# The layers in a compressed chunk of each point format of LAS 1.4. Each extra byte adds one.
_LAYERS = {6: 9, 7: 10, 8: 11, 9: 10, 10: 12}


def point_count(path: Path) -> int:
    """What the header promises."""
    with path.open("rb") as file:
        head = file.read(255).ljust(255, b"\0")
    offset, layout = (247, "<Q") if head[25] >= 4 else (107, "<I")
    return int(struct.unpack_from(layout, head, offset)[0]) if head[:4] == b"LASF" else 0


def check_counts(path: Path) -> None:
    """laspy trusts the header's numbers of records, and would loop over billions of false ones."""
    with path.open("rb") as file:
        head = file.read(247).ljust(247, b"\0")
    if head[:4] != b"LASF":
        raise ValueError("it does not start with LASF, as LAS and LAZ files do")
    if head[24] != 1 or head[25] > 5:
        raise ValueError(f"it claims LAS version {head[24]}.{head[25]}, which does not exist")
    size = path.stat().st_size
    start, vlrs = struct.unpack_from("<II", head, 96)
    evlr_start, evlrs = struct.unpack_from("<QI", head, 235) if head[25] >= 4 else (0, 0)
    if start > size or 54 * vlrs > start or (evlrs and evlr_start + 60 * evlrs > size):
        raise ValueError("its header promises more than the file holds, so it may be cut off")


def chunk_points(header: laspy.LasHeader) -> int:
    """The points in each chunk of a LAZ file, or 0 if that varies."""
    sizes = (int.from_bytes(vlr.record_data[12:16], "little") for vlr in header.vlrs.get("LasZipVlr"))
    return next(sizes, 0) % _VARIABLE_CHUNKS


def check_chunks(header: laspy.LasHeader, path: Path) -> None:
    """lazrs allocates what a LAZ file's chunk sizes promise, and aborts the process if it cannot."""
    size = path.stat().st_size
    start = header.offset_to_point_data + 8
    form = header.point_format
    with path.open("rb") as file:
        file.seek(start - 8)
        table = int.from_bytes(file.read(8), "little", signed=True)
        if table <= 0 or not header.point_count:
            return
        file.seek(min(table + 4, size))
        if table + 8 > size or int.from_bytes(file.read(4), "little") > size:
            raise ValueError("its table of chunks is cut off or damaged")
        file.seek(start - 8)
        compression = lazrs.LazVlr(header.vlrs.get("LasZipVlr")[0].record_data)
        layers = struct.Struct(f"<{_LAYERS[form.id] + form.num_extra_bytes if form.id in _LAYERS else 0}I")
        chunks = lazrs.read_chunk_table(file, compression)
        counted = 0
        for points, length in chunks:
            # A chunk starts with its first point. One in layers goes on with its count and their sizes.
            file.seek(start + form.size)
            start += length
            if start > size:
                raise ValueError("a chunk promises more than the file holds")
            if points and length and layers.size:
                counted += int.from_bytes(file.read(4), "little")
                if sum(layers.unpack(file.read(layers.size))) > length:
                    raise ValueError("a chunk promises more than the file holds")
        if counted > header.point_count or (
            chunks and not layers.size and _has_more(file, header, chunks, start)
        ):
            raise ValueError(f"the header promises {header.point_count:,} points, but the file holds more")


def _has_more(file: BinaryIO, header: laspy.LasHeader, chunks: list[tuple[int, int]], end: int) -> bool:
    """Whether the header's points end before the last chunk does. These chunks do not state their counts."""
    count = header.point_count - sum(points for points, _ in chunks[:-1])
    length = chunks[-1][1]
    is_confirmed = header.number_of_points_by_return.sum() == header.point_count
    if is_confirmed or length <= header.point_format.size + _SPARE_BYTES or count > _MAX_CHECKED_POINTS:
        return False
    if count <= 0:
        return True
    file.seek(end - length)
    shortened = file.read(length - _SPARE_BYTES)
    points = bytearray(count * header.point_format.size)
    try:
        vlr = header.vlrs.get("LasZipVlr")[0].record_data
        lazrs.decompress_points_with_chunk_table(shortened, vlr, points, [(count, len(shortened))])
    except lazrs.LazrsError:
        return False
    return True
