"""One shape of a raw source, not yet read."""

from collections.abc import Callable
from dataclasses import dataclass

from tfpcd.geometry.cloud import Cloud, Mesh

# The attributes of a loaded cloud that a dataset can keep: `(N, 3)` and `(N, C)`.
NORMALS = "normal"
FEATURES = "features"


@dataclass(frozen=True, eq=False)
class Entry:
    """One shape of a raw source.

    Attributes:
        name: Its path within the source, and its row if the file holds many.
        label: Its class.
        split: "train" or "test" if the source says which, and otherwise None.
        load: Reads it, in its own coordinates. Raises `UserError` if the file is bad.
        parse_bytes: How much must be parsed to read it.
    """

    name: str
    label: str
    split: str | None
    load: Callable[[], Mesh | Cloud]
    parse_bytes: int = 0
