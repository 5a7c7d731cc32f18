"""The mix of simulated scans that the surface model learns from."""

from typing import TypeVar

from tfpcd.generated import forests, samplers, sensors, voxels
from tfpcd.generated.draws import Rng
from tfpcd.generated.scans import Scan
from tfpcd.generated.solids import random_surface
from tfpcd.geometry.cloud import Mesh

T = TypeVar("T")

# Each way to scan, with its share.
_OF_THINGS = {
    samplers.scan_all_round: 0.52,
    sensors.depth_camera: 0.09,
    sensors.line_scanner: 0.045,
    sensors.overlapping_views: 0.04,
    voxels.scan_voxels: 0.04,
}
_OF_PLACES = {
    sensors.spinning_lidar: 0.09,
    sensors.aerial_lidar: 0.06,
    forests.scan_forest: 0.03,
    forests.scan_tree: 0.02,
    samplers.scan_lone_wires: 0.04,
    samplers.scan_sparsely: 0.025,
    samplers.scan_relief: 0.02,
    samplers.scan_profiles: 0.02,
    samplers.scan_small_things: 0.01,
}
_FEWEST_POINTS, _SHARE_WITH_HAZE = 32, 0.05


def simulate_scan(rng: Rng, thing: Mesh | None = None) -> Scan:
    """A scan of a generated place, or of a thing: the given one, about 2 across, or a generated one."""
    while True:
        if rng.random() < sum(_OF_PLACES.values()):
            scan = _choose(_OF_PLACES, rng)(rng)
        else:
            scan = _choose(_OF_THINGS, rng)(thing or random_surface(rng), rng)
        if len(scan.points) >= _FEWEST_POINTS:
            return samplers.with_haze(scan, rng) if rng.random() < _SHARE_WITH_HAZE else scan


def _choose(shares: dict[T, float], rng: Rng) -> T:
    total = sum(shares.values())
    return list(shares)[rng.choice(len(shares), p=[share / total for share in shares.values()])]
