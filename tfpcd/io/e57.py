"""E57 scans, through the optional pye57. All scans make one cloud, each placed by its pose."""

from pathlib import Path
from typing import Any

import numpy as np

from tfpcd.io.formats import Contents

_FIELDS = {"intensity": "intensity", "colorRed": "red", "colorGreen": "green", "colorBlue": "blue"}


def read(path: Path) -> Contents:
    try:
        import pye57
    except ImportError as error:
        raise ValueError("E57 needs the e57 extra. Install it with: pip install pye57") from error

    class Reader(pye57.E57):
        def make_buffer(self, name: str, capacity: int, *args: Any, **kwargs: Any) -> tuple[np.ndarray, Any]:
            """pye57's own buffers are too narrow for 16-bit colours."""
            if not name.startswith("color"):
                return super().make_buffer(name, capacity, *args, **kwargs)
            array = np.empty(capacity, np.uint16)
            return array, pye57.libe57.SourceDestBuffer(self.image_file, name, array, capacity, True, True)

    try:
        with Reader(str(path)) as file:
            scans = [
                file.read_scan(index, intensity=True, colors=True, ignore_missing_fields=True)
                for index in range(file.scan_count)
                if file.get_header(index).point_count
            ]
    except Exception as error:  # pye57 raises plain exceptions too.
        raise ValueError(f"it is not a whole E57 file ({str(error).strip().splitlines()[0]})") from error
    if not scans:
        return Contents(np.empty((0, 3)))

    sizes = [len(scan["cartesianX"]) for scan in scans]
    points = np.stack(
        [np.concatenate([scan[f"cartesian{axis}"] for scan in scans]) for axis in "XYZ"], axis=1
    )
    columns = {
        name: np.concatenate([s.get(field, np.zeros(n, np.uint8)) for s, n in zip(scans, sizes, strict=True)])
        for field, name in _FIELDS.items()
        if any(field in scan for scan in scans)
    }
    if len(scans) > 1:
        columns["scan"] = np.repeat(np.arange(len(scans), dtype=np.int32), sizes)
    return Contents(points, columns)
