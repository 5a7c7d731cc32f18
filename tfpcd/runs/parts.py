"""What a run records of the user's own parts, and whether other parts are the same.

A part is known by what it computes, not by its source, so it may be moved, renamed or tidied. Its record is
`{"name": ..., "responses": {kind: numbers}}`, as `tfpcd.probing` makes it.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

Records = Mapping[str, Mapping[str, Any]]
# How far responses may differ, as a part of their size: by a GPU's shortened products, and by bfloat16's.
_TOLERANCE, _MIXED_TOLERANCE = 5e-3, 5e-2


def changed_part(recorded: Records, given: Records, mixed_precision: bool) -> str | None:
    """In what way the `given` parts are not the `recorded` ones, or None if they are."""
    tolerance = _MIXED_TOLERANCE if mixed_precision else _TOLERANCE
    for role in {**recorded, **given}:
        if role not in recorded:
            return f"was trained without a custom {role}"
        name = recorded[role]["name"]
        if role not in given:
            return f"was trained with the {role} {name}, which is not given"
        old, new = recorded[role]["responses"], given[role]["responses"]
        for kind in old.keys() & new.keys():
            if not _agree(np.array(old[kind]), np.array(new[kind]), tolerance):
                return f"was trained with another {role}, {name} as it was then: its {kind} differs"
    return None


def _agree(old: np.ndarray, new: np.ndarray, tolerance: float) -> bool:
    return old.shape == new.shape and np.abs(old - new).max() <= tolerance * np.abs(old).max()
