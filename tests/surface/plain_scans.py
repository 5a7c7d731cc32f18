"""Scans whose true surface is known by a formula."""

import numpy as np


def sphere(count, radius=1.0):
    """An even spiral."""
    z, angle = 1 - (2 * np.arange(count) + 1) / count, np.arange(count) * np.pi * (3 - 5**0.5)
    return radius * np.stack([np.sqrt(1 - z * z) * np.cos(angle), np.sqrt(1 - z * z) * np.sin(angle), z], 1)


def random_sphere(count):
    points = np.random.default_rng(0).normal(size=(count, 3))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def off_sphere(points):
    return np.abs(np.linalg.norm(points, axis=1) - 1)


def grid(xs, ys, jitter=0.0):
    flat = np.stack(np.meshgrid(xs, ys), -1).reshape(-1, 2).astype(float)
    flat += np.random.default_rng(0).uniform(-jitter, jitter, flat.shape)
    return np.column_stack([flat, np.zeros(len(flat))])


def with_noise(points, deviation):
    return points + np.random.default_rng(1).normal(0, deviation, points.shape)


def hills(places):
    """The heights of gentle hills at `(N, 2)` or `(N, 3)` places."""
    return 2 * np.sin(places[:, 0] / 9) * np.cos(places[:, 1] / 12)


def terrain(side, jitter=0.4):
    """Points about 1 apart on `hills`."""
    points = grid(np.arange(side), np.arange(side), jitter)
    points[:, 2] = hills(points)
    return points


def lidar_frame(rings, columns=900):
    """From 1.8 above a floor, with walls at x, y = 20 and a panel at x = 8, for |y| < 3 and z < 0."""
    azimuth, elevation = np.meshgrid(
        np.linspace(-np.pi, np.pi, columns, endpoint=False), np.radians(np.linspace(-22, 6, rings))
    )
    level = np.cos(elevation)
    rays = np.stack([level * np.cos(azimuth), level * np.sin(azimuth), np.sin(elevation)], -1).reshape(-1, 3)
    to_floor = 1.8 / np.maximum(-rays[:, 2], 1e-9)
    ranges = np.minimum(20 / np.abs(rays[:, :2]).max(1), to_floor)
    to_panel = 8 / np.maximum(rays[:, 0], 1e-9)
    on_panel = (to_panel < ranges) & (np.abs(rays[:, 1] * to_panel) < 3) & (rays[:, 2] < 0)
    return rays * np.where(on_panel, to_panel, ranges)[:, None]


def off_yard(points):
    """The distance from the surfaces of `lidar_frame`."""
    x, y, z = points.T
    to_panel = np.linalg.norm([x - 8, np.maximum(np.abs(y) - 3, 0), np.maximum(z, 0)], axis=0)
    return np.min([np.abs(z + 1.8), np.abs(np.abs(points[:, :2]).max(1) - 20), to_panel], axis=0)
