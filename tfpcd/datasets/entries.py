"""One shape of a raw source, not yet read."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, NoReturn

from tfpcd.errors import UserError
from tfpcd.geometry.cloud import Cloud, Mesh

# The attributes of a loaded cloud that a dataset can keep: `(N, 3)` and `(N, C)`.
NORMALS = "normal"
FEATURES = "features"
Role = Literal["input", "target"] | None


@dataclass(frozen=True, eq=False)
class Entry:
    """One shape of a raw source.

    Attributes:
        name: Its path within the source, and its row if the file holds many.
        label: Its class.
        split: "train" or "test" if the source says which, and otherwise None.
        load: Reads it, in its own coordinates. Raises `UserError` if the file is bad.
        parse_bytes: How much must be parsed to read it.
        key: What an input and its target have in common: their folders and their name without a suffix.
        role: Its side of a pair, if the source says which.
        inputs: For a target that has been paired, the shapes that should become it.
    """

    name: str
    label: str
    split: str | None
    load: Callable[[], Mesh | Cloud]
    parse_bytes: int = 0
    key: tuple[str, ...] = ()
    role: Role = None
    inputs: tuple["Entry", ...] = ()

    def failing(self, cause: str) -> "Entry":
        """The same entry, but loading it raises `UserError`."""
        return replace(self, load=partial(fail, f"{self.name}: {cause}"), parse_bytes=0)


def fail(message: str) -> NoReturn:
    raise UserError(message)
