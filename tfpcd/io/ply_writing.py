"""Writing PLY files, in little-endian binary."""

from pathlib import Path

import numpy as np

from tfpcd.geometry.cloud import Cloud
from tfpcd.io import records
from tfpcd.io.attributes import flatten, only_numbers, with_8_bit_color
from tfpcd.io.names import AXES
from tfpcd.io.ply import TYPE_NAMES
from tfpcd.io.precision import coordinate_type


def write(path: Path, cloud: Cloud, faces: np.ndarray | None = None) -> list[str]:
    notes: list[str] = []
    attributes = only_numbers(cloud.attributes, notes)
    if cloud.metadata.get("format") != ".ply":  # Most viewers show only 8-bit colours.
        attributes = with_8_bit_color(attributes, notes)
    extras = records.one_word_names(flatten(attributes), notes)
    axes = dict(zip(AXES, cloud.points.T, strict=True))
    axis_type = coordinate_type(cloud)
    types = dict.fromkeys(axes, axis_type) | {name: records.storage_type(v) for name, v in extras.items()}
    types = {name: dtype if dtype.str[1:] in TYPE_NAMES else np.dtype("<f8") for name, dtype in types.items()}
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(cloud)}"]
    header += [f"property {TYPE_NAMES[dtype.str[1:]]} {name}" for name, dtype in types.items()]
    if faces is not None:
        header += [f"element face {len(faces)}", "property list uchar int vertex_indices"]
    with path.open("wb") as file:
        file.write("\n".join([*header, "end_header\n"]).encode())
        records.write_records(file, axes | extras, types)
        if faces is not None:
            columns = {"length": np.broadcast_to(3, len(faces)), "corners": faces}
            records.write_records(file, columns, {"length": np.dtype("u1"), "corners": np.dtype("<i4")})
    return notes + records.rounding_notes(extras)
