"""The coordinate reference system in a LAS file's records."""

import laspy
import numpy as np

from tfpcd.geometry.crs import Crs

_WKT, _GEO_KEYS, _GEO_DOUBLES = 2112, 34735, 34736


def read_crs(header: laspy.LasHeader) -> Crs | None:
    """What the header's WKT and GeoKeys state, unparsed."""
    data = {record.record_id: record.record_data_bytes() for record in _projection_records(header)}
    text = data.get(_WKT, b"").decode(errors="replace").strip("\0 \r\n")
    doubles = _array(data.get(_GEO_DOUBLES, b""), np.dtype("<f8"))
    keys = {}
    # After a row of versions, each row is a key, where its value is, their count, and the value or its index.
    for key, place, _, value in _array(data.get(_GEO_KEYS, b""), np.dtype(("<u2", 4)))[1:].tolist():
        if key and place == 0:
            keys[key] = value
        elif place == _GEO_DOUBLES and value < len(doubles):
            keys[key] = float(doubles[value])
    return Crs(text, keys) if text or keys else None


def write_crs(header: laspy.LasHeader, crs: Crs | None) -> None:
    """Makes the header state `crs`, unless it does already."""
    for record in header.vlrs.get("GeoKeyDirectoryVlr"):
        # laspy counts a directory's padding as a key, and other programs then reject them all.
        record.geo_keys = [key for key in record.geo_keys if key.id]
        record.geo_keys_header.number_of_keys = len(record.geo_keys)
    if crs and crs.text and crs != read_crs(header):
        import pyproj

        try:
            header.add_crs(pyproj.CRS(crs.text), keep_compatibility=False)
        except RuntimeError as error:
            raise ValueError(f"LAS {header.version} cannot hold its CRS ({error})") from error


def _projection_records(header: laspy.LasHeader) -> list[laspy.VLR]:
    return [record for record in (*header.vlrs, *(header.evlrs or ())) if record.user_id == "LASF_Projection"]


def _array(data: bytes, dtype: np.dtype) -> np.ndarray:
    return np.frombuffer(data, dtype, len(data) // dtype.itemsize)
