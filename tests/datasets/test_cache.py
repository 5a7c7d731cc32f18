import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from tfpcd import UserError, api
from tfpcd.datasets import load_dataset


def test_generated_shapes():
    dataset = load_dataset(None, generated_shapes=12, points_per_shape=64, frame="box")
    assert np.bincount(dataset.labels).tolist() == [2] * 6
    assert (dataset.cloud(7).shape, dataset.cloud(7).dtype) == ((64, 3), np.float32)
    assert np.ptp(dataset.cloud(7), axis=0).max() == pytest.approx(1)


def test_meshes_are_sampled_and_clouds_only_thinned(make_source):
    dataset = load_dataset(make_source("a.csv", "b.off", "c.csv"), points_per_shape=21)
    assert dataset.sizes.tolist() == [20, 21, 21]
    for index in range(3):
        assert np.linalg.norm(dataset.cloud(index), axis=1).max() == pytest.approx(1)
        np.testing.assert_allclose(dataset.cloud(index).mean(0), 0, atol=1e-6)


@pytest.mark.parametrize("normals", ["mesh", "estimated"])
def test_normals_and_curvature_of_a_tetrahedron(make_source, normals):
    dataset = load_dataset(make_source("a.off"), normals=normals, curvature=True)
    cloud, curvature = dataset.cloud(0), dataset.curvature(0)
    base = cloud[:, 2] == cloud[:, 2].min()
    np.testing.assert_allclose(np.median(cloud[base, 3:], axis=0), [0, 0, -1], atol=1e-5)
    assert (curvature.shape, curvature.dtype) == ((4096,), np.float32)
    assert 0 <= np.median(curvature) < 1e-3 and curvature.max() > 5


def test_bad_files_are_named_every_time(make_source, capsys):
    bad = {
        "cut.off": "OFF\n4 4 0\n0 0 0\n",
        "dot.xyz": "1 1 1\n",
        "flat.obj": "v 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3\n",
    }
    source = make_source("a.off", texts=bad)
    for _ in range(2):
        dataset = load_dataset(source)
        assert dataset.names == ["a.off"]
        assert [line.split(":")[0] for line in dataset.skipped] == list(bad)
        assert "flat.obj: the mesh has no surface area" in capsys.readouterr().err


def test_nothing_usable(make_source):
    with pytest.raises(UserError, match="None of the 1 shapes.*a.xyz.*without normals"):
        load_dataset(make_source(texts={"a.xyz": "0 0 0\n1 1 1\n"}), normals="mesh")


def test_the_cache_is_reused_and_notices_changes(make_source, cache):
    source = make_source("a.off", "b.off")
    first = load_dataset(source)
    written = (first.path / "points.f32").stat().st_mtime_ns
    assert (load_dataset(source).path / "points.f32").stat().st_mtime_ns == written
    assert load_dataset(source, points_per_shape=9).sizes.tolist() == [9, 9]

    before = (source / "b.off").stat()
    shutil.copyfile(source / "a.off", source / "b.off")  # The same size, and then the same time.
    os.utime(source / "b.off", ns=(before.st_atime_ns, before.st_mtime_ns))
    second = load_dataset(source)
    assert second.fingerprint != first.fingerprint
    np.testing.assert_array_equal(second.cloud(0), first.cloud(0))
    assert second.path.is_relative_to(cache) and not first.path.exists()
    assert sorted(path.name for path in source.iterdir()) == ["a.off", "b.off"]


def test_a_damaged_cache_is_rebuilt(make_source):
    first = load_dataset(make_source("a.off"))
    (first.path / "points.f32").write_bytes(b"")
    assert load_dataset(first.path.parents[3] / "source").cloud(0).shape == (4096, 3)


def test_an_unwritable_cache(cache):
    cache.write_text("a file")
    with pytest.raises(UserError, match="Set TFPCD_CACHE"):
        load_dataset(None)


def test_two_unguarded_scripts_with_workers_give_the_serial_result(make_source, tmp_path):
    source = make_source(*(f"{number}.off" for number in range(9)), texts={"bad.off": "OFF"})
    script = tmp_path / "script.py"
    script.write_text(
        "import sys\n"
        "from tfpcd.datasets import load_dataset, preparing\n"
        "preparing._PARALLEL_BYTES = 0\n"
        f"print(load_dataset({str(source)!r}).fingerprint, 'tensorflow' in sys.modules)\n"
    )
    environment = os.environ | {"LOKY_MAX_CPU_COUNT": "2"}
    runs = [subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE, env=environment) for _ in "ab"]
    expected = api.prepare(str(source), output=str(tmp_path / "serial"))["fingerprint"]
    assert [run.communicate()[0].decode() for run in runs] == [f"{expected} False\n"] * 2


@pytest.mark.parametrize("option", [{"frame": "box"}, {"normals": "mesh"}, {"curvature": True}])
def test_a_prepared_folder_must_have_what_is_asked_for(make_source, tmp_path, option):
    api.prepare(str(make_source("a.off")), output=str(tmp_path / "out"), points_per_shape=9)
    assert load_dataset(tmp_path / "out").sizes.tolist() == [9]
    with pytest.raises(UserError, match=f"prepared with --{next(iter(option))}"):
        load_dataset(tmp_path / "out", **option)


@pytest.mark.parametrize(
    "option", [{"frame": "x"}, {"normals": "x"}, {"points_per_shape": 0}, {"generated_shapes": 0}]
)
def test_bad_options(option):
    with pytest.raises(UserError, match=f"{next(iter(option))} must"):
        load_dataset(None, **option)
