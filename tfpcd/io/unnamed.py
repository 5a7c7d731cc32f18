"""Naming the columns of a text file or an array that has no header."""

import numpy as np

from tfpcd.io.attributes import Columns, fits, is_number
from tfpcd.io.names import AXES, GROUPS

# A wider table is more likely a grid of heights, or points that were saved as columns.
MAX_UNNAMED = 32
_SAMPLE_ROWS = 10_000
# Return numbers and classes are whole and under 256 like colours, but they stay this small.
_LARGEST_CLASS = 31


def name_columns(columns: list[np.ndarray], pts: bool = False) -> Columns:
    """Names the first three columns x, y and z, and the others by their values.

    Three columns of unit length are normals. Three that spread over 0 to 255 are colours, if nothing
    else is left but the intensity of PTS. The rest are `column_4`, `column_5` and so on.
    """
    names = [*AXES, *(f"column_{place}" for place in range(4, len(columns) + 1))]
    rest = list(range(3, len(columns)))
    for start in rest[:-2]:
        if _are_normals(columns[start : start + 3]):
            names[start : start + 3] = GROUPS["normal"]
            rest = [index for index in rest if not start <= index < start + 3]
            break
    if pts and len(rest) in (1, 4) and rest[0] == 3:
        names[rest.pop(0)] = "intensity"
    channels = [columns[index] for index in rest]
    if len(rest) == 3 and all(fits(c, 0, 255) and (pts or c.max() > _LARGEST_CLASS) for c in channels):
        for index, name in zip(rest, GROUPS["color"], strict=True):
            names[index] = name
    return dict(zip(names, columns, strict=True))


def may_start_with_ids(columns: Columns) -> bool:
    """Whether the first of the columns from `name_columns` could as well be ids, with x, y and z after it."""
    names = list(columns)
    if len(names) < 4 or names[3] in ("red", "nx") or not is_number(columns[names[3]]):
        return False
    first, *others = (values[:_SAMPLE_ROWS] for values in list(columns.values())[:4])
    if not _is_whole(first):
        return False
    counts_up = len(first) > 3 and (np.diff(columns["x"]) > 0).all()
    are_distinct = len(first) > 1 and len(np.unique(first)) == len(first)
    return bool(counts_up or (are_distinct and not _is_whole(others[0])) or not any(map(_is_whole, others)))


def _is_whole(values: np.ndarray) -> bool:
    return not (np.abs(values - np.rint(values)) > 0).any()


def _are_normals(parts: list[np.ndarray]) -> bool:
    if not all(is_number(part) for part in parts):
        return False
    sample = np.stack([part[:: len(part) // _SAMPLE_ROWS + 1] for part in parts], axis=1).astype(np.float64)
    sample = sample[np.isfinite(sample).all(axis=1) & sample.any(axis=1)]
    if np.isin(sample, (0, 1)).all():  # These could be pure colours or one-hot labels.
        return False
    return bool((np.abs(np.linalg.norm(sample, axis=1) - 1) < 0.01).all())
