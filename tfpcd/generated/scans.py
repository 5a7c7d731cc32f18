"""A simulated scan, with all that is true of it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from tfpcd.generated.draws import Rng
from tfpcd.generated.parts import join
from tfpcd.geometry.cloud import Mesh


class Kind(IntEnum):
    """What a point was measured on. `LOOSE` points, such as leaves and dust, belong to no surface."""

    SURFACE = 0
    WIRE = 1
    LOOSE = 2


class Truth(NamedTuple):
    """Dense `(T, 3)` points on what was scanned, and the `(T,)` area that each stands for."""

    points: np.ndarray
    areas: np.ndarray


@dataclass(frozen=True)
class Scan:
    """What a sensor made of a mesh.

    Attributes:
        points: `(N, 3)`, as measured.
        clean: `(N, 3)`, where they would lie without noise.
        normals: `(N, 3)` of the surface there.
        kinds: `(N,)` values of `Kind`.
        mesh: What was scanned.
        truth: Draws about so many points on the part of it that the sensor saw.
        in_lines: Whether the points lie in regular rows, which may be far apart.
        coherence: How many neighbouring points share one error.
        in_rings: Whether a LiDAR at the origin made it, spinning about z.
    """

    points: np.ndarray
    clean: np.ndarray
    normals: np.ndarray
    kinds: np.ndarray
    mesh: Mesh
    truth: Callable[[int], Truth]
    in_lines: bool = False
    coherence: float = 1.0
    in_rings: bool = False


def combined(scans: list[Scan], mesh: Mesh | None = None) -> Scan:
    """Scans of separate things as one. Without a `mesh`, theirs are joined."""
    points, clean, normals, kinds = (
        np.concatenate([getattr(scan, name) for scan in scans])
        for name in ("points", "clean", "normals", "kinds")
    )

    def truth(count: int) -> Truth:
        parts = [scan.truth(count * len(scan.points) // len(points) + 1) for scan in scans]
        return Truth(*map(np.concatenate, zip(*parts, strict=True)))

    mesh = mesh or join([scan.mesh for scan in scans])
    return replace(scans[0], points=points, clean=clean, normals=normals, kinds=kinds, mesh=mesh, truth=truth)


def with_outliers(scan: Scan, reach: float, rng: Rng) -> Scan:
    """Throws a few points off by about `reach`."""
    thrown = rng.random((len(scan.points), 1)) < rng.choice([0.002, 0.01, 0.04])
    return replace(scan, points=scan.points + thrown * rng.normal(0, reach, scan.points.shape))
