import numpy as np
import pytest


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TFPCD_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def make_source(tmp_path):
    """Makes a folder from names and contents. A bare name gets a tetrahedron or a cloud of its own."""

    def make(*names, texts=None, folder="source"):
        contents = {name: _shape(name, number) for number, name in enumerate(names)} | (texts or {})
        for name, text in contents.items():
            path = tmp_path / folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        return tmp_path / folder

    return make


def _shape(name, number):
    if name.lower().endswith(".off"):
        return f"OFF4 4 0\n0 0 0\n1 0 0\n0 1 0\n0 0 {number + 1}\n3 0 2 1\n3 0 1 3\n3 0 3 2\n3 1 2 3\n"
    if name.endswith(".obj"):
        return "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"
    return "".join(
        f"{x},{y},{z},0,0,1\n" for x, y, z in np.random.default_rng(number).random((20 + number, 3))
    )
