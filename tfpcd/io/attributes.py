"""One set of attribute names and ranges, whatever the file calls them."""

import re
from collections.abc import Iterable

import numpy as np

Columns = dict[str, np.ndarray]

AXES = ("x", "y", "z")
GROUPS = {"color": ("red", "green", "blue"), "normal": ("nx", "ny", "nz")}

_PIECE_ROWS = 1 << 13
_SPELLINGS = {
    "x": "easting east posx positionx coordx xcoord points0",
    "y": "northing north posy positiony coordy ycoord points1",
    "z": "posz positionz coordz zcoord points2",
    "red": "diffusered colorred",
    "green": "diffusegreen colorgreen",
    "blue": "diffuseblue colorblue",
    "nx": "normalx normals0",
    "ny": "normaly normals1",
    "nz": "normalz normals2",
}
_PLAIN = """alpha intensity classification synthetic key_point withheld overlap return_number
    number_of_returns scan_direction_flag edge_of_flight_line scan_angle_rank scan_angle scanner_channel
    user_data point_source_id gps_time nir"""
_NAMES = {name.replace("_", ""): name for name in _PLAIN.split()} | {
    spelling: name for name, spellings in _SPELLINGS.items() for spelling in (name, *spellings.split())
}
# These letters and words have other meanings too, so they count only beside their partners.
_IN_COMPANY = [
    {"r": "red", "g": "green", "b": "blue"},
    {"rf": "red", "gf": "green", "bf": "blue"},
    {"e": "x", "n": "y"},
    *({word: "z"} for word in ("elevation", "elev", "altitude", "height", "h")),
]
_PLURALS = {"colors": "color", "rgb": "color", "normals": "normal"}


def _key(name: str) -> str:
    """Drops case, punctuation, a unit such as `(m)`, and CloudCompare's `scalar_`."""
    return re.sub(r"^scalar_|[(\[][a-z ]*[)\]]$|_(m|mm|ft)$|[\W_]", "", name.strip().lower())


def standard_names(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """The standard spelling of each name that has one, unless another column has that name already."""
    result = list(names)
    keys = [_key(name) for name in result]
    for known in [_NAMES, *(group for group in _IN_COMPANY if set(group) <= set(keys))]:
        for index, key in enumerate(keys):
            if key in known and known[key] not in (*result, *taken):
                result[index] = known[key]
    return result


def standardize(columns: Columns) -> Columns:
    """Renames columns, and gathers the channels of `color` and `normal` where the first of them stood."""
    result = dict(zip(standard_names(columns, taken=AXES), columns.values(), strict=True))
    for plural, name in _PLURALS.items():
        if plural in result and name not in result and result[plural].shape[1:] == (3,):
            result = {name if key == plural else key: values for key, values in result.items()}
    for name, parts in GROUPS.items():
        if name in result or not all(part in result and _is_number(result[part]) for part in parts):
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
    if flag is not None and _is_number(flag) and ((flag == 0) | (flag == 1)).all():
        result["synthetic"] = flag.astype(bool)
    return result


def side_by_side(columns: list[np.ndarray], dtype: type | None = None) -> np.ndarray:
    """`np.stack(columns, axis=1)`, a cache-sized piece at a time, which is quicker on fields of records."""
    result = np.empty((len(columns[0]), len(columns)), dtype or np.result_type(*columns))
    for start in range(0, len(result), _PIECE_ROWS):
        for index, column in enumerate(columns):
            result[start : start + _PIECE_ROWS, index] = column[start : start + _PIECE_ROWS]
    return result


def _is_number(values: np.ndarray) -> bool:
    return values.ndim == 1 and values.dtype.kind in "iuf"


def has_group(attributes: Columns, name: str) -> bool:
    """Whether `color` or `normal` is there, as three numbers a point."""
    return name in attributes and attributes[name].shape[1:] == (3,) and attributes[name].dtype.kind in "iuf"


def has_color(attributes: Columns) -> bool:
    """Whether there are colours in one of the two standard ranges."""
    return has_group(attributes, "color") and attributes["color"].dtype in (np.uint8, np.uint16)


def _color(values: np.ndarray) -> np.ndarray:
    """Colours as uint8 or uint16. Values that fit no range of colours stay as they are."""
    if values.dtype in (np.uint8, np.uint16) or not 0 <= values.min() <= values.max() <= 65535:
        return values
    if values.dtype.kind == "f":
        values = np.rint(values * 255 if values.max() <= 1 else values)
    return values.astype(np.uint8 if values.max() <= 255 else np.uint16)


def with_8_bit_color(attributes: Columns, notes: list[str]) -> Columns:
    """Reduces 16-bit colours, and adds a note if that loses anything."""
    if not has_color(attributes) or attributes["color"].dtype == np.uint8:
        return attributes
    pairs = np.ascontiguousarray(attributes["color"], "<u2").view(np.uint8)
    low, high = pairs[:, ::2], pairs[:, 1::2]
    if low.any() and not np.array_equal(low, high):
        notes.append("colours were reduced from 16 to 8 bits")
    return attributes | {"color": high}


def flatten(attributes: Columns) -> Columns:
    """One column a value: `red`, `green`, `blue`, `nx`, `ny`, `nz`, and `name_0`, `name_1` for the rest."""
    columns: Columns = {}
    for name, values in attributes.items():
        rows = values.reshape(len(values), -1)
        parts = [name] if values.ndim == 1 else [f"{name}_{i}" for i in range(rows.shape[1])]
        if name in GROUPS and has_group(attributes, name):
            parts = list(GROUPS[name])
        for part, column in zip(parts, rows.T, strict=True):
            columns[free_name(part, (*AXES, *columns))] = column
    return columns


def free_name(name: str, taken: Iterable[str]) -> str:
    """`name`, with underscores added until it is not taken."""
    taken = set(taken)
    while name in taken:
        name += "_"
    return name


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


def name_unnamed(extras: list[np.ndarray], pts: bool = False) -> Columns:
    """Names the columns that follow x, y and z in a file without a header.

    Three columns of unit length are normals. Three that spread over 0 to 255 are colours, if nothing
    else is left but the intensity of PTS. The rest are `column_4`, `column_5` and so on.
    """
    names = [f"column_{index + 4}" for index in range(len(extras))]
    rest = list(range(len(extras)))
    for start in rest[:-2]:
        if _are_normals(extras[start : start + 3]):
            names[start : start + 3] = GROUPS["normal"]
            del rest[start : start + 3]
            break
    if pts and len(rest) in (1, 4) and rest[0] == 0:
        names[rest.pop(0)] = "intensity"
    # Return numbers and classes are whole and under 256 as well, but they stay small.
    if len(rest) == 3 and all(fits(extras[i], 0, 255) and (pts or extras[i].max() > 31) for i in rest):
        for index, name in zip(rest, GROUPS["color"], strict=True):
            names[index] = name
    return dict(zip(names, extras, strict=True))


def _are_normals(parts: list[np.ndarray]) -> bool:
    if not all(_is_number(part) for part in parts):
        return False
    sample = np.stack([part[:: len(part) // 10_000 + 1] for part in parts], axis=1).astype(np.float64)
    sample = sample[np.isfinite(sample).all(axis=1) & sample.any(axis=1)]
    if np.isin(sample, (0, 1)).all():  # These could be pure colours or one-hot labels.
        return False
    return bool((np.abs(np.linalg.norm(sample, axis=1) - 1) < 0.01).all())
