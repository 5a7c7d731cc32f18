"""One set of names for columns, whatever the file calls them."""

import re
from collections.abc import Iterable, Sequence

AXES = ("x", "y", "z")
GROUPS = {"color": ("red", "green", "blue"), "normal": ("nx", "ny", "nz")}
HOW_TO_NAME = "Name the columns in a header line, or as in --columns id,x,y,z (columns= in Python)"

_SPELLINGS = {
    "x": "easting east posx positionx coordx xcoord points0 pointsmxyz0",
    "y": "northing north posy positiony coordy ycoord points1 pointsmxyz1",
    "z": "posz positionz coordz zcoord points2 pointsmxyz2",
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
_LONGITUDES, _LATITUDES = ("longitude", "lon", "long", "lng"), ("latitude", "lat")
# These letters and words have other meanings too, so they count only beside their partners.
_IN_COMPANY = [
    {"r": "red", "g": "green", "b": "blue"},
    {"rf": "red", "gf": "green", "bf": "blue"},
    {"e": "x", "n": "y"},
    *({longitude: "x", latitude: "y"} for longitude in _LONGITUDES for latitude in _LATITUDES),
    *({word: "z"} for word in ("elevation", "elev", "altitude", "alt", "height", "h")),
]
_UNIT = re.compile(r"[(\[]([a-z°. ]*)[)\]]$|_(m|cm|mm|ft|deg)$")
_LENGTHS = {
    "mm": "mm|milli.*",
    "cm": "cm|centi.*",
    "km": "km|kilo.*",
    "m": "m|met(er|re)s?",
    "in": "in|inch.*",
    "ft": ".*(ft|feet|foot).*",
}
_LABEL = re.compile(r"id$|^(pt|no|nr|point)$|name|number|code|label|class|type|kind|desc|note|comment|remark")


def _key(name: str) -> str:
    """Drops case, punctuation, a unit such as `(m)`, and CloudCompare's `scalar_`."""
    return re.sub(r"^scalar_|[\W_]", "", _UNIT.sub("", name.strip("\"' ").lower()))


def standard_names(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """The standard spelling of each name that has one, unless another column has that name already."""
    result = list(names)
    keys = [_key(name) for name in result]
    for known in [_NAMES, *(group for group in _IN_COMPANY if set(group) <= set(keys))]:
        for index, key in enumerate(keys):
            if key in known and known[key] not in (*result, *taken):
                result[index] = known[key]
    return result


def names_axes(names: Iterable[str]) -> bool:
    """Whether x, y and z are among the names, in any spelling."""
    return set(AXES) <= set(standard_names(names))


def is_longitude(name: str) -> bool:
    return _key(name) in _LONGITUDES


def is_label(name: str) -> bool:
    """Whether the name is that of ids, codes or remarks, in which numbers and words may mix."""
    return bool(_LABEL.search(_key(name)))


def length_unit(name: str) -> str | None:
    """The unit of length that ends a name such as `z (ft)` or `z_m`."""
    match = _UNIT.search(name.strip().lower())
    word = (match[1] or match[2] or "").strip(" .") if match else ""
    return next((unit for unit, spelling in _LENGTHS.items() if re.fullmatch(spelling, word)), None)


def free_name(name: str, taken: Iterable[str]) -> str:
    """`name`, with underscores added until it is not taken."""
    taken = set(taken)
    while name in taken:
        name += "_"
    return name


def parse_names(columns: str | Sequence[str]) -> list[str]:
    """The names in a caller's `columns`: a list, or text with commas or spaces between them."""
    if isinstance(columns, str):
        columns = columns.strip().removeprefix("[").removesuffix("]").split("," if "," in columns else None)
    names = [str(name).strip("\"' ") for name in columns]
    if not names_axes(names):
        raise ValueError(f"the given columns ({', '.join(names)}) must include x, y and z")
    return names


def complete_names(names: Sequence[str], width: int) -> list[str]:
    """A distinct name for each of `width` columns. Those that have none are named by their place."""
    if len(names) > width or not names_axes(names):
        raise ValueError(f"the names {', '.join(names)} do not fit its {width} columns")
    result: list[str] = []
    for place, name in enumerate([*names, *[""] * (width - len(names))], 1):
        result.append(free_name(name or f"column_{place}", result))
    return result
