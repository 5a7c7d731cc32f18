"""Joining the scans of an E57 or PTX file into one cloud."""

from typing import NamedTuple

import numpy as np

from tfpcd.io.attributes import Columns
from tfpcd.io.formats import Contents


class Scan(NamedTuple):
    """One scan's points and its sensor's position, both in the file's common frame."""

    points: np.ndarray
    columns: Columns
    sensor: np.ndarray


def join_scans(scans: list[Scan]) -> Contents:
    """A column that a scan lacks is 0 there. With several scans, the column `scan` tells them apart."""
    if not scans:
        return Contents(np.empty((0, 3)))
    metadata = {"sensors": np.array([scan.sensor for scan in scans], np.float64)}
    if len(scans) == 1:
        return Contents(scans[0].points, scans[0].columns, metadata=metadata)

    examples = {name: values for scan in scans for name, values in scan.columns.items()}
    columns = {}
    for name, example in examples.items():
        zero = np.zeros(example.shape[1:], example.dtype)
        parts = [s.columns.get(name, np.broadcast_to(zero, (len(s.points), *zero.shape))) for s in scans]
        if name == "color" and any(part.dtype == np.uint16 for part in parts):
            parts = [part * np.uint16(257) if part.dtype == np.uint8 else part for part in parts]
        columns[name] = np.concatenate(parts)
    columns["scan"] = np.repeat(np.arange(len(scans), dtype=np.int32), [len(scan.points) for scan in scans])
    return Contents(np.concatenate([scan.points for scan in scans]), columns, metadata=metadata)
