"""Generated everyday objects, so that training needs no download. The y axis is up."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from tfpcd.generated.parts import both_sides, disc, join, lathe, loft, placed, slab, tube
from tfpcd.geometry.cloud import Mesh


def generate_shape(kind: str, rng: Generator) -> Mesh:
    """A random object of one of `CLASSES`."""
    return join(_BUILDERS[kind](rng))


def _legs(rng: Generator, x: float, z: float, height: float) -> list[Mesh]:
    """Four legs, two side panels or a pedestal, under a top that reaches to ±x and ±z."""
    style = rng.random()
    thickness = rng.uniform(0.05, 0.11)
    if style < 0.2:
        foot = rng.uniform(0.6, 0.95) * min(x, z)
        return [lathe([0, foot, foot, thickness, thickness], [0, 0, 0.02, rng.uniform(0.04, 0.2), height])]
    if style < 0.35:
        return [both_sides(slab((0.9 * x, 0, 0), (0.9 * x, height, 0), thickness / 2, 1.8 * z))]
    splay = rng.uniform(1, 1.3) if rng.random() < 0.5 else 1
    x, z = x - thickness, z - thickness
    legs = [slab((x * splay, 0, end * splay), (x, height, end), thickness, thickness) for end in (z, -z)]
    if style < 0.55:
        legs.append(tube([(x, 0.35 * height, -z), (x, 0.35 * height, z)], thickness / 3))
    return [both_sides(join(legs))]


def _chair(rng: Generator) -> list[Mesh]:
    x, z, seat, rise, lean = rng.uniform([0.38, 0.36, 0.55, 0.55, 0], [0.6, 0.52, 1.0, 1.25, 0.3])
    top = seat + rng.uniform(0.05, 0.16)
    parts = [*_legs(rng, x, z, seat), slab((0, seat, 0), (0, top, 0), 2 * x, 2 * z)]

    def back(center: float, low: float, high: float, width: float) -> Mesh:
        bottom, upper = ((center, top + rise * part, 0.03 - z - lean * part) for part in (low, high))
        return slab(bottom, upper, width, 0.06)

    if rng.random() < 0.5:
        parts.append(back(0, 0, 1, 2 * x))
    else:
        posts = np.linspace(0.04 - x, x - 0.04, rng.integers(2, 6))
        start = rng.uniform(0.45, 0.85)
        parts += [back(0, start, 1, 2 * x), *(back(post, 0, start, 0.07) for post in posts)]
    if rng.random() < 0.4:
        arm = top + rng.uniform(0.25, 0.42)
        rest = slab((x, arm, -0.05), (x, arm + 0.05, -0.05), 0.11, 2 * z)
        parts.append(both_sides(join([rest, slab((x, top, 0.7 * z), (x, arm, 0.7 * z), 0.06, 0.06)])))
    return parts


def _table(rng: Generator) -> list[Mesh]:
    x, z, height, thickness = rng.uniform([0.6, 0.45, 0.5, 0.03], [1.3, 0.75, 1.2, 0.1])
    if rng.random() < 0.35:
        top = placed(
            disc(1, height, height + thickness), scale=(x, 1, rng.uniform(max(z, 0.7 * x), x + 0.15))
        )
        return [top, *_legs(rng, 0.7 * x, 0.7 * max(z, 0.7 * x), height)]
    parts = [slab((0, height, 0), (0, height + thickness, 0), 2 * x, 2 * z), *_legs(rng, x, z, height)]
    if rng.random() < 0.3:
        shelf = height * rng.uniform(0.2, 0.6)
        parts.append(slab((0, shelf, 0), (0, shelf + 0.03, 0), 1.85 * x, 1.8 * z))
    return parts


def _lamp(rng: Generator) -> list[Mesh]:
    foot, height, rim, drop, taper = rng.uniform([0.2, 0.8, 0.28, 0.3, 0.2], [0.42, 2.0, 0.6, 0.65, 1])
    t = np.linspace(0, 1, 9)
    shade = lathe(rim * (1 - (1 - taper) * t ** rng.uniform(1, 3)), drop * t)
    base = disc(foot, 0, 0.05)
    if rng.random() < 0.35:
        reach = rng.uniform(0.3, 0.55)
        arc = [(reach * (1 - np.cos(a)), height + reach * np.sin(a), 0) for a in np.pi * t]
        return [base, tube([(0, 0, 0), *arc], 0.035), placed(shade, (2 * reach, height - 0.8 * drop, 0))]
    belly = rng.uniform(0.08, 0.28) if rng.random() < 0.5 else 0
    stem = lathe(0.04 + belly * np.sin(np.pi * t**0.7) ** 2, height * t)
    return [base, stem, placed(shade, (0, height - 0.3 * drop, 0))]


def _wing(root: tuple[float, float, float], span: float, chord: float, sweep: float, rise: float) -> Mesh:
    """A tapering wing that reaches along +x from `root`, and trails towards -z."""
    section = np.array([[0, 0, 0.5], [0, -0.04, 0.2], [0, 0, -0.5], [0, 0.06, 0.2]]) * chord
    tip = np.array([span, rise * span, -sweep * span])
    return loft(np.array([section, 0.4 * section + tip, 0 * section + tip]) + root)


def _aeroplane(rng: Generator) -> list[Mesh]:
    girth, span, chord, sweep = rng.uniform([0.07, 0.6, 0.3, 0], [0.15, 1.3, 0.65, 0.7])
    rise, station, fin = rng.uniform([-0.03, -0.1, 0.25], [0.16, 0.35, 0.45])
    radii = girth * np.array([0, 0.35, 0.8, 1, 1, 0.85, 0.5, 0])
    body = placed(lathe(radii, [-1, -0.98, -0.6, -0.3, 0.6, 0.8, 0.93, 1]), axes=(0, 2, 1))
    level = girth * rng.uniform(-0.6, 0.8)
    tail = (0, 0.95 * fin, -0.82 - 0.5 * fin) if rng.random() < 0.3 else (0, 0, -0.85)
    side = [_wing((0, level, station), span, chord, sweep, rise), _wing(tail, 0.35 * span, 0.25, sweep, 0)]
    for x in span * np.array([0.35, 0.62])[: rng.integers(3)]:
        position = (x, level + rise * x - 0.07, station - sweep * x + 0.3 * chord)
        side.append(placed(disc(0.055, -0.12, 0.12), position, axes=(0, 2, 1)))
    return [body, both_sides(join(side)), placed(_wing((0, 0, -0.8), fin, 0.36, 0.6, 0), axes=(1, 0, 2))]


def _mug(rng: Generator) -> list[Mesh]:
    height, bottom, belly, reach, grip = rng.uniform(
        [0.7, 0.28, -0.04, 0.25, 0.2], [1.6, 0.52, 0.12, 0.5, 0.36]
    )
    t = np.linspace(0, 1, 9)
    radii = bottom + (0.5 - bottom) * t + belly * np.sin(np.pi * t)
    levels = 0.52 + grip * np.cos(np.pi * t)
    handle = np.stack([np.interp(levels, t, radii) + reach * np.sin(np.pi * t), height * levels, 0 * t], 1)
    return [lathe([0, *radii], [0, *height * t]), tube(handle, rng.uniform(0.04, 0.075))]


def _car(rng: Generator) -> list[Mesh]:
    x, wheel, waist, roof = rng.uniform([0.33, 0.14, 0.2, 0.17], [0.46, 0.24, 0.36, 0.38])
    rear, front = [(-0.6, 0.45), (-0.97, 0.45), (-0.97, 0.8), (-0.05, 0.6)][rng.integers(4)]
    slope, axle = rng.uniform([0.08, 0.52], [0.26, 0.68])
    stations = [-1, -1, rear, rear + slope * (1 + rear), front - slope, front, 1, 1]
    tops = wheel + np.array([0, waist, waist, waist + roof, waist + roof, waist, 0.7 * waist, 0])
    rings = []
    for z, top in zip(stations, tops, strict=True):
        belt = min(top, wheel + waist)
        half = [(x, wheel, z), (x, belt, z), (x - 0.3 * (top - belt), top, z)]
        rings.append([(-a, b, c) for a, b, c in half] + half[::-1])
    wheels = [placed(disc(wheel, -0.06, 0.06), (x, wheel, z), axes=(1, 0, 2)) for z in (axle, -axle)]
    return [placed(join([loft(np.array(rings)), both_sides(join(wheels))]), axes=(2, 1, 0))]


_BUILDERS: dict[str, Callable[[Generator], list[Mesh]]] = {
    "aeroplane": _aeroplane,
    "car": _car,
    "chair": _chair,
    "lamp": _lamp,
    "mug": _mug,
    "table": _table,
}
CLASSES = tuple(_BUILDERS)
