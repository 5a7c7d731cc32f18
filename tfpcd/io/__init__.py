"""Reading and writing cloud and mesh files. `docs/formats.md` describes the formats."""

from tfpcd.io.formats import READABLE, WRITABLE
from tfpcd.io.paths import check_writable, list_files, list_inputs, pair_outputs
from tfpcd.io.reading import promised_points, read_cloud, read_shape
from tfpcd.io.writing import write_cloud

__all__ = [
    "READABLE",
    "WRITABLE",
    "check_writable",
    "list_files",
    "list_inputs",
    "pair_outputs",
    "promised_points",
    "read_cloud",
    "read_shape",
    "write_cloud",
]
