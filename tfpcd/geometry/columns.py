"""Arrays that grow a piece at a time."""

from collections.abc import Mapping

import numpy as np

_GROWTH = 1.3


class GrowingColumns:
    """Named arrays of equally many rows. Unlike joining the pieces at the end, it holds no row twice.

    The first piece decides the columns and their types. Other columns of later pieces are ignored.

    Args:
        expected: The rows to make room for at first.
    """

    def __init__(self, expected: int) -> None:
        self._room, self._length = expected, 0
        self._columns: dict[str, np.ndarray] = {}

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, name: str) -> np.ndarray:
        """A view that is good until the next `append`."""
        return self._columns[name][: self._length]

    def append(self, piece: Mapping[str, np.ndarray]) -> None:
        if not self._columns:
            self._columns = {
                name: np.empty((self._room, *part.shape[1:]), part.dtype) for name, part in piece.items()
            }
        start = self._length
        self._length = self._length + len(next(iter(piece.values())))
        if self._length > self._room:
            self._resize(int(_GROWTH * self._length))
        for name, column in self._columns.items():
            column[start : self._length] = piece[name]

    def finish(self) -> dict[str, np.ndarray]:
        """The columns, cut to their length."""
        self._resize(self._length)
        return self._columns

    def _resize(self, room: int) -> None:
        self._room = room
        for column in self._columns.values():
            column.resize((room, *column.shape[1:]), refcheck=False)
