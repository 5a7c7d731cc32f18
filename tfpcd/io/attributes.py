"""One set of attributes and ranges, whatever form the file gives them."""

from collections.abc import Iterable

import numpy as np

from tfpcd.io.names import AXES, GROUPS, free_name, standard_names

Columns = dict[str, np.ndarray]

_PIECE_ROWS = 1 << 13
_PLURALS = {"colors": "color", "rgb": "color", "normals": "normal"}
# Filters and lighting push colours a little past 0 and 1. Fractions within these still mean that range.
_OVERSHOOT = (-1, 8)


def standardize(columns: Columns) -> Columns:
    """Renames columns, and gathers the channels of `color` and `normal` where the first of them stood."""
    result = dict(zip(standard_names(columns, taken=AXES), columns.values(), strict=True))
    for plural, name in _PLURALS.items():
        if plural in result and name not in result and result[plural].shape[1:] == (3,):
            result = {name if key == plural else key: values for key, values in result.items()}
    for name, parts in GROUPS.items():
        if name in result or not all(part in result and is_number(result[part]) for part in parts):
            continue
        channels = [result[part] for part in parts]
        # Many files keep 8-bit colours in wider fields.
        is_8_bit = name == "color" and all(
            values.dtype == np.uint8 or (values.dtype.kind != "f" and fits(values, 0, 255))
            for values in channels
        )
        result[parts[0]] = side_by_side(channels, np.uint8 if is_8_bit else None)
        result = {name if k == parts[0] else k: v for k, v in result.items() if k not in parts[1:]}
    if has_group(result, "color"):
        result["color"] = _color(result["color"])
    if has_group(result, "normal") and result["normal"].dtype.kind != "f":
        result["normal"] = result["normal"].astype(np.float32)
    flag = result.get("synthetic")
    if flag is not None and is_number(flag) and ((flag == 0) | (flag == 1)).all():
        result["synthetic"] = flag.astype(bool)
    return result


def side_by_side(columns: list[np.ndarray], dtype: type | None = None) -> np.ndarray:
    """`np.stack(columns, axis=1)`, a cache-sized piece at a time, which is quicker on fields of records."""
    result = np.empty((len(columns[0]), len(columns)), dtype or np.result_type(*columns))
    for start in range(0, len(result), _PIECE_ROWS):
        for index, column in enumerate(columns):
            result[start : start + _PIECE_ROWS, index] = column[start : start + _PIECE_ROWS]
    return result


def is_number(values: np.ndarray) -> bool:
    return values.ndim == 1 and values.dtype.kind in "iuf"


def has_group(attributes: Columns, name: str) -> bool:
    """Whether `color` or `normal` is there, as three numbers a point."""
    return name in attributes and attributes[name].shape[1:] == (3,) and attributes[name].dtype.kind in "iuf"


def has_color(attributes: Columns) -> bool:
    """Whether there are colours in one of the two standard ranges."""
    return has_group(attributes, "color") and attributes["color"].dtype in (np.uint8, np.uint16)


def _color(values: np.ndarray) -> np.ndarray:
    """Colours as uint8 or uint16. Values that fit no range of colours stay as they are."""
    if values.dtype in (np.uint8, np.uint16):
        return values
    low, high = values.min(), values.max()
    is_near_unit = values.dtype.kind == "f" and _OVERSHOOT[0] < low <= high < _OVERSHOOT[1]
    if is_near_unit and (high <= 1 or not fits(values, *_OVERSHOOT)):
        return np.rint(np.clip(values, 0, 1) * 255).astype(np.uint8)
    if not 0 <= low <= high <= 65535:
        return values
    whole = np.rint(values) if values.dtype.kind == "f" else values
    return whole.astype(np.uint8 if np.rint(high) <= 255 else np.uint16)


def with_8_bit_color(attributes: Columns, notes: list[str]) -> Columns:
    """Reduces 16-bit colours, and adds a note if that loses anything."""
    if not has_color(attributes) or attributes["color"].dtype == np.uint8:
        return attributes
    pairs = np.ascontiguousarray(attributes["color"], "<u2").view(np.uint8)
    low, high = pairs[:, ::2], pairs[:, 1::2]
    if low.any() and not np.array_equal(low, high):
        notes.append("colours were reduced from 16 to 8 bits")
    return attributes | {"color": high}


def flatten(attributes: Columns, taken: Iterable[str] = ()) -> Columns:
    """One column a value: `red`, `green`, `blue`, `nx`, `ny`, `nz`, and `name_0`, `name_1` for the rest."""
    columns: Columns = {}
    for name, values in attributes.items():
        rows = values.reshape(len(values), -1)
        parts = [name] if values.ndim == 1 else [f"{name}_{i}" for i in range(rows.shape[1])]
        if name in GROUPS and has_group(attributes, name):
            parts = list(GROUPS[name])
        for part, column in zip(parts, rows.T, strict=True):
            columns[free_name(part, (*AXES, *taken, *columns))] = column
    return columns


def only_numbers(attributes: Columns, notes: list[str]) -> Columns:
    """Leaves out text attributes, with a note."""
    kept = {name: values for name, values in attributes.items() if values.dtype.kind in "biuf"}
    if len(kept) < len(attributes):
        names = ", ".join(name for name in attributes if name not in kept)
        notes.append(f"the format holds only numbers, so these were left out: {names}")
    return kept


def fits(values: np.ndarray, low: float, high: float) -> bool:
    """Whether all values are whole numbers from `low` to `high`."""
    if values.dtype.kind not in "biuf" or not low <= values.min().item() <= values.max().item() <= high:
        return False
    return values.dtype.kind != "f" or bool((values == np.rint(values)).all())


def stretched(values: np.ndarray) -> np.ndarray:
    """Values from 0 to 1 as they are, and any others with their own range mapped onto that."""
    values = np.nan_to_num(values.astype(np.float64), posinf=0, neginf=0)
    low, high = (0, 1) if 0 <= values.min() <= values.max() <= 1 else (values.min(), values.max())
    return (values - low) / ((high - low) or 1)
