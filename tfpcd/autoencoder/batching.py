"""Running a network on files a batch at a time. One call for each file would take ten times as long."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tfpcd.autoencoder.inputs import read_input
from tfpcd.geometry.cloud import Cloud
from tfpcd.runs.folder import Run

# A batch is closed when its inputs and outputs have this many points.
_POINTS_AT_ONCE = 2**18


class ReadAhead:
    """Hands out the files' results in their order. A file's error is raised when its turn comes.

    Args:
        files: The files.
        run: Says how they are read.
        columns: That of `read_cloud`.
        compute: Takes `(B, N, C)` points, and gives a result for each of the B shapes.
        output_points: The points in one result.
    """

    def __init__(
        self,
        files: Sequence[Path],
        run: Run,
        columns: str | None,
        compute: Callable[[np.ndarray], Any],
        output_points: int = 0,
    ) -> None:
        self._read = partial(read_input, run=run, columns=columns)
        self._compute, self._output_points = compute, output_points
        self._results = (result for batch in self._batches(files) for result in self._computed(batch))

    def take(self) -> tuple[Cloud, Any]:
        """The next file's cloud, and its result."""
        result = next(self._results)
        if isinstance(result, Exception):
            raise result
        return result

    def _batches(self, files: Sequence[Path]) -> Iterator[list[Any]]:
        """Lists of each file's points and cloud, or of its error."""
        batch: list[Any] = []
        held = 0
        for file in files:
            try:
                points, cloud = self._read(file)
                batch.append((points, cloud))
                held += len(points) + self._output_points
            except Exception as error:
                batch.append(error)
            if held >= _POINTS_AT_ONCE:
                yield batch
                batch, held = [], 0
        yield batch

    def _computed(self, batch: list[Any]) -> list[Any]:
        """The batch with results in place of the points. Shapes of one size are computed together."""
        rows_by_size = defaultdict(list)
        for row, item in enumerate(batch):
            if not isinstance(item, Exception):
                rows_by_size[len(item[0])].append(row)
        results = list(batch)
        for rows in rows_by_size.values():
            try:
                outputs = self._compute(np.stack([batch[row][0] for row in rows]))
                for row, output in zip(rows, outputs, strict=True):
                    results[row] = batch[row][1], output
            except Exception as error:
                for row in rows:  # Alone, only the shape that caused it fails.
                    results[row] = self._computed([batch[row]])[0] if len(rows) > 1 else error
        return results
