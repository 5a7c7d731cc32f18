import numpy as np
import pytest

from tfpcd.geometry.cloud import Cloud


@pytest.fixture
def make(tmp_path):
    """Writes text or bytes to a file of the given name."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def scan():
    """A cloud in map coordinates, with each of the standard attributes."""
    rng = np.random.default_rng(0)
    normal = rng.normal(size=(50, 3))
    attributes = {
        "intensity": rng.integers(0, 65536, 50).astype(np.uint16),
        "color": rng.integers(0, 256, (50, 3)).astype(np.uint8),
        "normal": (normal / np.linalg.norm(normal, axis=1, keepdims=True)).astype(np.float32),
        "classification": rng.integers(0, 20, 50).astype(np.uint8),
        "synthetic": rng.random(50) < 0.5,
        "moisture": rng.random(50),
    }
    return Cloud(rng.random((50, 3)) * 900 + [500_000, 5_000_000, 100], attributes)
