"""No finite input gives a point that is not finite, or an error other than a refusal."""

import numpy as np
import pytest
from plain_scans import grid, sphere

import tfpcd


def random_part(rng):
    count = int(rng.choice([1, 2, 3, 5, 12, 40, 200]))
    parts = {
        "line": np.arange(count)[:, None] * rng.normal(size=3) / count,
        "blob": rng.normal(size=(count, 3)),
        "copies": np.zeros((count, 3)),
        "near copies": rng.normal(0, 1e-13, (count, 3)),
        "plate": grid(np.arange(count // 10 + 1), np.arange(min(count, 10))) / 10,
        "ball": sphere(count),
        "powers of ten": rng.normal(size=(count, 3)) * 10.0 ** rng.integers(-30, 1, (count, 1)),
    }
    size, distance = 10.0 ** rng.choice([0, 0, -2, -6, -20]), 10.0 ** rng.choice([0, 0, 1, 4, 12])
    return parts[rng.choice(list(parts))] * size + distance * rng.normal(size=3) * rng.integers(2)


@pytest.mark.parametrize("seed", range(40))
def test_odd_scans_give_finite_points_or_a_refusal(seed):
    rng = np.random.default_rng(seed)
    scan = np.concatenate([random_part(rng) for _ in range(rng.integers(2, 8))])
    scan = tfpcd.Cloud(scan * 10.0 ** rng.choice([0, 0, 0, -200, -30, 30, 250]))
    ratio = int(rng.choice([1, 2, 9]))
    try:
        dense = tfpcd.upsample(scan, ratio, keep_input=seed % 3 == 0, normals=seed % 2 == 0)
    except tfpcd.UserError as refusal:
        assert "too few points" in str(refusal)
        return
    assert dense.points.shape == (ratio * len(scan), 3) and np.isfinite(dense.points).all()
    assert all(np.isfinite(values).all() for values in dense.attributes.values())
    assert np.isfinite(tfpcd.denoise(scan).points).all()
    np.testing.assert_allclose(np.linalg.norm(tfpcd.normals(scan), axis=1), 1, atol=1e-4)
