"""What we write, opened in PDAL and in PCL's tools. Each test is skipped where its program is not on PATH."""

import json
import shutil
import subprocess

import laspy
import numpy as np
import pyproj
import pytest

from tfpcd.geometry.cloud import Cloud, Mesh
from tfpcd.io import read_cloud, read_shape, write_cloud, write_mesh


def run(program, *arguments):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    return subprocess.run([program, *arguments], check=True, capture_output=True, text=True).stdout


@pytest.mark.parametrize("suffix", [".las", ".laz", ".ply", ".pcd", ".csv"])
def test_pdal_reads_the_points_and_attributes(tmp_path, scan, suffix):
    write_cloud(tmp_path / f"a{suffix}", scan)
    run("pdal", "translate", tmp_path / f"a{suffix}", tmp_path / "pdal.csv", "--writers.text.precision=5")
    seen = read_cloud(tmp_path / "pdal.csv")
    np.testing.assert_allclose(seen.points, scan.points, rtol=0, atol=1e-4)
    attributes = {name.lower(): values for name, values in seen.attributes.items()}
    for name in ("intensity", "classification", "moisture"):
        np.testing.assert_allclose(attributes[name], scan.attributes[name], atol=1e-5)


def test_pdal_finds_the_crs_of_a_new_file_and_of_one_with_padded_keys(tmp_path, scan):
    write_cloud(tmp_path / "new.laz", Cloud(scan.points, metadata={"crs": "EPSG:32633"}))
    las = laspy.create(file_version="1.2", point_format=0)
    las.x, las.y, las.z = np.eye(3)
    keys = np.array([1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, 32633, 0, 0, 0, 0], "<u2")
    las.vlrs.append(laspy.VLR("LASF_Projection", 34735, record_data=keys.tobytes()))
    las.write(tmp_path / "padded.las")
    write_cloud(tmp_path / "back.laz", read_cloud(tmp_path / "padded.las"))
    for name in ("new.laz", "back.laz"):
        metadata = json.loads(run("pdal", "info", "--metadata", tmp_path / name))["metadata"]
        assert pyproj.CRS(metadata["srs"]["wkt"]).to_epsg() == 32633


def test_pcl_loads_a_pcd_into_its_own_point_types(tmp_path, scan):
    cloud = Cloud(scan.points - scan.points[0], scan.attributes)
    write_cloud(tmp_path / "a.pcd", cloud)
    run("pcl_transform_point_cloud", tmp_path / "a.pcd", tmp_path / "moved.pcd", "-trans", "1,0,0")
    seen = read_cloud(tmp_path / "moved.pcd")
    np.testing.assert_allclose(seen.points, cloud.points + [1, 0, 0], atol=1e-3)
    assert seen.attributes["color"].tolist() == cloud.attributes["color"].tolist()
    np.testing.assert_allclose(seen.attributes["normal"], cloud.attributes["normal"], atol=1e-6)


def test_pcl_reads_a_ply(tmp_path, scan):
    write_cloud(tmp_path / "a.ply", scan)
    run("pcl_ply2pcd", tmp_path / "a.ply", tmp_path / "pcl.pcd")
    seen = read_cloud(tmp_path / "pcl.pcd")
    assert seen.points.tolist() == scan.points.tolist()
    assert seen.attributes["color"].tolist() == scan.attributes["color"].tolist()


def test_pcl_reads_a_mesh(tmp_path):
    mesh = Mesh(np.eye(4)[:, :3], [[0, 1, 2], [0, 3, 1]])
    write_mesh(tmp_path / "a.ply", mesh)
    run("pcl_converter", tmp_path / "a.ply", tmp_path / "pcl.stl")
    seen = read_shape(tmp_path / "pcl.stl")
    assert seen.vertices[seen.faces].tolist() == mesh.vertices[mesh.faces].tolist()
