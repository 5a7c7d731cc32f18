"""A lesson: part of a simulated scan after the support stage, with what the networks should find in it.

The support stage is the one that runs in use. Only its learned choices, the gauge's verdicts and the links
between LiDAR beams, come from the truth here, with some error on purpose.
"""

from dataclasses import replace

import numpy as np
import tensorflow as tf

from tfpcd.generated.draws import Rng
from tfpcd.generated.scans import Kind, Scan, Truth
from tfpcd.geometry.closest import closest_on_mesh
from tfpcd.geometry.neighbours import distinct, nearest
from tfpcd.geometry.sampling import face_normals
from tfpcd.surface import beams, gauge, probes
from tfpcd.surface.neighbourhoods import link
from tfpcd.surface.options import NEIGHBOURS
from tfpcd.surface.search import kd_tree_search
from tfpcd.surface.support import Support, choose_support
from tfpcd.surface.teaching import Links, bridged, in_foliage, right_pool_sizes

Lesson = dict[str, np.ndarray]
CELLS, QUERIES, PROBES, LINKS = 1024, 6, 256, 512
# Each array's shape. Positions are offsets from the cell's point, in units of the lesson's median spacing.
SHAPES = {
    # The support, and `counted`, which is 0 for filler and where cutting the part out took a neighbour away.
    **dict.fromkeys(("counts", "wire", "foliage", "counted"), (CELLS,)),
    "points": (CELLS, 3),
    "spreads": (CELLS, 3, 3),
    "neighbours": (CELLS, NEIGHBOURS),
    # Each cell's area, mean and covariance, and the point's foot on the surface with the normal there.
    "area": (CELLS,),
    **dict.fromkeys(("mean", "foot", "normal"), (CELLS, 3)),
    "spread": (CELLS, 3, 3),
    # Places near the cell, the moves that take them to the surface, and the normals there.
    **dict.fromkeys(("queries", "moves", "bearings"), (CELLS, QUERIES, 3)),
    **dict.fromkeys(("probe_log_size", "probe_wire", "probe_foliage", "probe_counted"), (PROBES,)),
    "probe_features": (PROBES, probes.FEATURES),
    "probe_neighbours": (PROBES, probes.PROBE_NEIGHBOURS),
    **dict.fromkeys(("link_joined", "link_counted"), (LINKS,)),
    "link_features": (LINKS, beams.FEATURES),
}
_VECTORS = ("points", "mean", "foot", "normal", "queries", "moves", "bearings")
_COVARIANCES = ("spreads", "spread")
_TRUTH_A_CELL, _MOST_TRUTH = 24, 300_000
# The share of LiDAR frames whose sensor is known.
_KNOWN_SENSOR = 0.75
# The deviation of the error that is added to the log of the pool sizes.
_SIZE_ERROR = 0.3
_FOLIAGE_ERROR = 0.12
# Of a pool's queries, up to this many are its own points.
_MEMBERS = 3
_CENTRED_ON_WIRE = 0.8


def make_lesson(scan: Scan, rng: Rng) -> Lesson:
    """The arrays of `SHAPES`."""
    links = Links(np.zeros((1, beams.FEATURES)), np.zeros(0))
    if scan.in_rings and rng.random() < _KNOWN_SENSOR:
        scan, links = bridged(scan, rng)
    rows = distinct(scan.points.astype(np.float32))[0]
    scan = replace(
        scan, **{name: getattr(scan, name)[rows] for name in ("points", "clean", "normals", "kinds")}
    )
    seen = probes.probe(tf.constant(scan.points), kd_tree_search)
    rows = seen.rows.numpy()
    sizes, foliage = right_pool_sizes(scan, rows), in_foliage(scan, rows)
    verdicts = _rough_verdicts(scan, seen, sizes, foliage, rng)
    support, pools = choose_support(tf.constant(scan.points), verdicts, kd_tree_search)

    wire = scan.kinds[rows] == Kind.WIRE
    shown = _part(scan.points[rows], wire, PROBES, rng)
    places = scan.points[rows[shown]]
    chosen = rng.permutation(len(links.joined))[:LINKS]
    lesson = {
        **_cells(scan, Support(*(part.numpy() for part in support)), pools.numpy(), rng),
        "probe_features": seen.features.numpy()[shown],
        "probe_neighbours": nearest(places, places, probes.PROBE_NEIGHBOURS)[1],
        "probe_log_size": np.log(sizes[shown]),
        "probe_wire": wire[shown],
        "probe_foliage": foliage[shown],
        "probe_counted": np.ones(len(shown)),
        "link_features": links.features[chosen],
        "link_joined": links.joined[chosen],
        "link_counted": np.ones(len(chosen)),
    }
    return {name: _filled(name, lesson[name]) for name in SHAPES}


def _rough_verdicts(
    scan: Scan, seen: probes.Probes, sizes: np.ndarray, foliage: np.ndarray, rng: Rng
) -> gauge.Verdicts:
    """From the right answers at the probes, with errors like the gauge's."""
    places = scan.points[seen.rows.numpy()]
    owners = nearest(places, scan.points)[1][:, 0]
    juries = gauge.find_juries(tf.constant(places), kd_tree_search)
    share = gauge.foliage_share(tf.constant(foliage, tf.float32), seen, juries).numpy()
    return gauge.Verdicts(
        size=tf.constant(sizes[owners] * rng.lognormal(0, _SIZE_ERROR), tf.float32),
        wire=tf.constant(scan.kinds == Kind.WIRE),
        foliage=tf.constant((share[owners] + rng.normal(0, _FOLIAGE_ERROR)).clip(0, 1), tf.float32),
    )


def turned(lesson: Lesson, turn: np.ndarray) -> Lesson:
    """The lesson after a `(3, 3)` rotation or reflection."""
    both_sides = np.kron(turn, turn)
    vectors = {name: (lesson[name].reshape(-1, 3) @ turn).reshape(SHAPES[name]) for name in _VECTORS}
    covariances = {
        name: (lesson[name].reshape(-1, 9) @ both_sides).reshape(SHAPES[name]) for name in _COVARIANCES
    }
    return {**lesson, **vectors, **covariances}


def _filled(name: str, values: np.ndarray) -> np.ndarray:
    """Brings an array to its full length, with copies that do not count."""
    if name.endswith("counted"):
        values = np.pad(values, (0, SHAPES[name][0] - len(values)))
    return np.resize(values, SHAPES[name]).astype(np.int32 if name.endswith("neighbours") else np.float32)


def _part(points: np.ndarray, wire: np.ndarray, count: int, rng: Rng) -> np.ndarray:
    """The rows of the `count` points nearest a random one, nearest first. It favours the rare wires."""
    centre = rng.choice(points[wire] if wire.any() and rng.random() < _CENTRED_ON_WIRE else points)
    return np.argsort(np.linalg.norm(points - centre, axis=1))[:count]


def _cells(scan: Scan, whole: Support, pools: np.ndarray, rng: Rng) -> Lesson:
    rows = _part(whole.points, whole.wire, CELLS, rng)
    support = Support(*(part[rows] for part in whole))
    points = support.points
    near = link(Support(*map(tf.constant, support)), tf.constant(np.inf), kd_tree_search).numpy()
    reach = nearest(points, points, NEIGHBOURS)[0][:, -1]
    truth = scan.truth(min(_TRUTH_A_CELL * len(whole.points), _MOST_TRUTH))

    counts = support.counts.astype(int)
    firsts = (np.cumsum(whole.counts) - whole.counts).astype(int)[rows]
    shuffled = rng.permutation(len(pools))
    by_pool = shuffled[np.argsort(pools[shuffled], kind="stable")]
    members = by_pool[firsts[:, None] + np.arange(QUERIES) % counts[:, None]]
    is_member = (np.arange(QUERIES) < np.minimum(counts, _MEMBERS)[:, None])[..., None]
    queries = np.where(is_member, scan.points[members], _queries(points, near, rng))

    places = np.concatenate([points[:, None], queries], 1)
    closest, faces = closest_on_mesh(scan.mesh, places.reshape(-1, 3))
    with np.errstate(invalid="ignore"):  # A face with no area has no normal.
        normals = np.nan_to_num(face_normals(scan.mesh, faces)).reshape(places.shape)
    kinds = scan.kinds[members[:, :1, None]]
    moves = (closest.reshape(places.shape) - places) * (kinds != Kind.LOOSE)
    normals = normals * (kinds == Kind.SURFACE)

    area, mean, spread = _outlines(points, reach, truth)
    unit = np.median(reach) / 2.5
    return {
        "points": (points - points[0]) / unit,
        "counts": counts,
        "spreads": support.spreads / unit**2,
        "wire": support.wire,
        "foliage": support.foliage,
        "neighbours": near,
        "counted": reach <= nearest(whole.points, points, NEIGHBOURS)[0][:, -1],
        "area": area / unit**2,
        "mean": mean / unit,
        "spread": spread / unit**2,
        "foot": moves[:, 0] / unit,
        "normal": normals[:, 0],
        "queries": (queries - points[:, None]) / unit,
        "moves": moves[:, 1:] / unit,
        "bearings": normals[:, 1:],
    }


def _outlines(
    points: np.ndarray, reach: np.ndarray, truth: Truth
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each cell's area, mean and covariance. A cell ends at its point's farthest neighbour."""
    radius = (np.linalg.norm(points - points[0], axis=1) + reach).max()
    inside = np.linalg.norm(truth.points - points[0], axis=1) < radius
    places, areas = truth.points[inside], truth.areas[inside]
    distances, cell = (part[:, 0] for part in nearest(points, places))
    areas = areas * (distances < reach[cell])
    offsets = places - points[cell]
    terms = np.column_stack(
        [np.ones(len(cell)), offsets, (offsets[:, :, None] * offsets[:, None]).reshape(-1, 9)]
    )
    sums = np.stack([np.bincount(cell, areas * term, len(points)) for term in terms.T], 1)
    mean, second = np.split(sums[:, 1:] / sums[:, :1].clip(1e-30), [3], 1)
    return sums[:, 0], mean, second.reshape(-1, 3, 3) - mean[:, :, None] * mean[:, None]


def _queries(points: np.ndarray, near: np.ndarray, rng: Rng) -> np.ndarray:
    """`(S, QUERIES, 3)` places in or beside each point's cell, made from the scan alone.

    Queries drawn from the true surface would give it away, and teach the network to trust any place.
    """
    offsets = points[near] - points[:, None]
    rows = np.arange(len(points))
    # Three tries for each query, of which the first that is close enough to the cell stands.
    shape = (len(points), QUERIES, 3)
    close_enough = 1.4
    partners = offsets[rows[:, None, None, None], rng.integers(1, near.shape[1], (*shape, 2))]
    tries = (rng.normal([0.3, 0.0], 0.22, (*shape, 2))[..., None] * partners).sum(3)
    blur = np.linalg.norm(offsets, axis=2).max(1)[:, None] * rng.permutation(np.geomspace(0.01, 0.1, QUERIES))
    tries += blur[..., None, None] * rng.normal(size=tries.shape)
    gaps = nearest(points, (points[:, None, None] + tries).reshape(-1, 3))[0].reshape(shape)
    chosen = np.argmin(np.maximum(np.linalg.norm(tries, axis=-1) / gaps.clip(1e-30), close_enough), 2)
    return points[:, None] + tries[rows[:, None], np.arange(QUERIES), chosen]
