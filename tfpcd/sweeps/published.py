"""The figures that a paper prints, for a report to show beside its own."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from tfpcd.errors import UserError

TEST_CLASS = "test_class"


@dataclass(frozen=True)
class Published:
    """The `paper` section of a sweep.

    Attributes:
        source: A sentence on where the figures are from, and what they were measured on.
        axes: The axes that lead to a figure, the outermost first. They may include `test_class`.
        evaluation: The name of the sweep's evaluation that they go with. Without it, the test scores.
        chamfer: Mappings within mappings, one level an axis, down to the figure as a table shows it.
        accuracy: Likewise.
        coverage: Likewise.
    """

    source: str = ""
    axes: list[str] = field(default_factory=list)
    evaluation: str | None = None
    chamfer: dict[Any, Any] = field(default_factory=dict)
    accuracy: dict[Any, Any] = field(default_factory=dict)
    coverage: dict[Any, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, section: Mapping[str, Any]) -> "Published":
        known = [key.name for key in fields(cls)]
        for key in section:
            if key not in known:
                raise UserError(f"paper.{key} is not one of: {', '.join(known)}.")
        return cls(**section)

    def figure(self, measure: str, place: Mapping[str, Any]) -> float | None:
        """The paper's figure at this place on the axes, if it has one.

        A figure for one test class is not given for all classes together, nor the other way round.
        """
        if (TEST_CLASS in place) != (TEST_CLASS in self.axes):
            return None
        found: Any = getattr(self, measure, None)
        for axis in self.axes:
            if not isinstance(found, Mapping):
                return None
            found = {str(label): value for label, value in found.items()}.get(str(place.get(axis)))
        return found if isinstance(found, int | float) else None
