"""Reading and writing cloud and mesh files. `docs/formats.md` describes the formats."""

from tfpcd.io.formats import MESH_WRITABLE, READABLE, WRITABLE
from tfpcd.io.mesh_writing import check_mesh_precision, write_mesh
from tfpcd.io.paths import check_writable, list_files, list_inputs, pair_outputs
from tfpcd.io.reading import promised_points, read_cloud, read_shape
from tfpcd.io.writing import write_cloud

__all__ = [
    "MESH_WRITABLE",
    "READABLE",
    "WRITABLE",
    "check_mesh_precision",
    "check_writable",
    "list_files",
    "list_inputs",
    "pair_outputs",
    "promised_points",
    "read_cloud",
    "read_shape",
    "write_cloud",
    "write_mesh",
]
