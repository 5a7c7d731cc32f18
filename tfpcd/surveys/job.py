"""The contract between a command and the loop over its files."""

from pathlib import Path
from typing import Any, Protocol

from tfpcd.each_file import Row
from tfpcd.geometry.cloud import Cloud


class Job(Protocol):
    """What is done to each file. It is pickled for a cluster's workers, so it holds no model or points."""

    @property
    def verb(self) -> str:
        """As in "Cannot upsample scan.laz."."""

    @property
    def settings(self) -> dict[str, Any]:
        """All that decides an output besides its input, as values that JSON can hold."""

    def read(self, source: Path) -> Cloud:
        """The scan in a file."""

    def write(self, scan: Cloud, margin: Cloud | None, target: Path) -> Row:
        """Writes what becomes of `scan`, and describes it. The `margin` is its neighbours' nearest points."""
