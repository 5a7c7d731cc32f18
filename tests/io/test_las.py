import struct

import laspy
import numpy as np
import pytest
from laspy.vlrs.known import WktCoordinateSystemVlr
from laspy.vlrs.vlrlist import VLRList

from tfpcd.errors import UserError
from tfpcd.geometry.cloud import Cloud
from tfpcd.io import read_cloud, write_cloud

WKT = 'LOCAL_CS["site"]'


def survey(path, version="1.2", point_format=3, scale=0.01):
    header = laspy.LasHeader(version=version, point_format=point_format)
    header.scales, header.offsets = [scale] * 3, [500_000, 0, 0]
    header.vlrs += [WktCoordinateSystemVlr(WKT), laspy.VLR("maker", 7, record_data=b"serial")]
    header.add_extra_dim(laspy.ExtraBytesParams("Echo width", "i2", scales=[0.1], offsets=[5.0]))
    header.add_extra_dim(laspy.ExtraBytesParams("Intensity", "3u4"))
    las = laspy.LasData(header)
    las.x, las.y, las.z = 500_000 + scale * np.arange(4), np.full(4, 5_000_000), np.arange(1, 5)
    las.classification, las.return_number, las.synthetic = [2, 2, 6, 9], [1, 2, 3, 0], [0, 1, 0, 0]
    las["Echo width"], las["Intensity"] = np.array([5.1, 4.0, 9.9, 0]), np.arange(12).reshape(4, 3)
    if point_format in (3, 7):
        las.red = [10, 20, 30, 255]
    if version == "1.4":
        las.evlrs = VLRList([laspy.VLR("maker", 8, record_data=b"late")])
    las.write(path)
    return path


@pytest.mark.parametrize("suffix", [".las", ".LAZ"])
@pytest.mark.parametrize(("version", "point_format"), [("1.1", 1), ("1.2", 3), ("1.3", 0), ("1.4", 7)])
def test_a_file_written_back_is_the_same(tmp_path, capsys, suffix, version, point_format):
    cloud = read_cloud(survey(tmp_path / f"a{suffix}", version, point_format))
    assert cloud.attributes["synthetic"].tolist() == [False, True, False, False]
    assert cloud.attributes["classification"].tolist() == [2, 2, 6, 9]
    np.testing.assert_allclose(cloud.attributes["Echo width"], [5.1, 4.0, 9.9, 0])
    write_cloud(tmp_path / f"b{suffix}", cloud)
    before, after = laspy.read(tmp_path / f"a{suffix}"), laspy.read(tmp_path / f"b{suffix}")
    assert after.points.array.tobytes() == before.points.array.tobytes()
    assert after.header.are_points_compressed == (suffix == ".LAZ")
    assert (str(after.header.version), after.point_format) == (version, before.point_format)
    assert (after.vlrs[0].string, after.vlrs[1].record_data) == (WKT, b"serial")
    assert [vlr.record_data for vlr in after.evlrs or []] == ([b"late"] if version == "1.4" else [])
    assert capsys.readouterr().err == ""


def test_new_points_between_and_beyond_a_coarse_grid_stay_apart(tmp_path):
    cloud = read_cloud(survey(tmp_path / "a.las", scale=1.0)).take(np.zeros(100, int))
    cloud.points[1:] += np.linspace(-0.4, 0.4, 99)[:, None] + 0.001
    write_cloud(tmp_path / "b.las", cloud)
    las = laspy.read(tmp_path / "b.las")
    np.testing.assert_allclose(las.xyz, cloud.points, rtol=0, atol=1e-6)
    np.testing.assert_allclose(las.header.mins, cloud.points.min(axis=0), rtol=0, atol=1e-6)
    assert las.xyz[0].tolist() == [500_000, 5_000_000, 1]


@pytest.mark.parametrize(("size", "place"), [(0.002, 0), (0.002, 5e6), (1e-9, 0), (1, -3e7), (0, 5e6)])
def test_small_objects_keep_their_shape(tmp_path, size, place):
    points = np.random.default_rng(0).random((100, 3)) * size + place
    write_cloud(tmp_path / "a.las", points)
    np.testing.assert_allclose(laspy.read(tmp_path / "a.las").xyz, points, rtol=0, atol=size * 2e-6)


def test_a_cloud_too_wide_for_millimetres_says_so(tmp_path, capsys):
    write_cloud(tmp_path / "a.las", np.array([[0.001, 0, 0], [3e7, 0, 0]]))
    assert "only to 0.01" in capsys.readouterr().err
    np.testing.assert_allclose(laspy.read(tmp_path / "a.las").x, [0, 3e7], rtol=0, atol=0.01)


def test_attributes_land_in_the_standard_fields(tmp_path, scan):
    write_cloud(tmp_path / "a.laz", scan)
    las = laspy.read(tmp_path / "a.laz")
    np.testing.assert_array_equal(las.red, scan.attributes["color"][:, 0].astype(int) * 257)
    np.testing.assert_array_equal(las.synthetic, scan.attributes["synthetic"])
    assert list(las.point_format.extra_dimension_names) == ["nx", "ny", "nz", "moisture"]
    assert set(las.return_number) == {1}


def test_values_that_do_not_fit_their_field_go_to_extra_bytes(tmp_path, capsys):
    write_cloud(
        tmp_path / "a.las", Cloud(np.eye(3), {"intensity": [0, 0.25, 1], "classification": [1, 300, -1]})
    )
    las = laspy.read(tmp_path / "a.las")
    assert las.intensity.tolist() == [0, 16384, 65535]
    assert las.intensity_exact.tolist() == [0, 0.25, 1]
    assert las.classification_exact.tolist() == [1, 300, -1]
    assert "classification does not fit" in capsys.readouterr().err


def test_colour_moves_a_file_to_a_point_format_that_has_it(tmp_path):
    cloud = read_cloud(survey(tmp_path / "a.las", "1.1", 1))
    cloud.attributes["color"] = np.full((4, 3), 255, np.uint8)
    write_cloud(tmp_path / "b.las", cloud)
    las = laspy.read(tmp_path / "b.las")
    assert (las.point_format.id, las.blue[0], las["Echo width"][1]) == (3, 65535, 4)


def test_other_formats_say_that_the_crs_is_lost(tmp_path, capsys):
    write_cloud(tmp_path / "a.ply", read_cloud(survey(tmp_path / "a.las")))
    assert "coordinate reference system" in capsys.readouterr().err


@pytest.mark.parametrize("suffix", [".las", ".laz"])
@pytest.mark.parametrize("place", [96, 100, 107], ids=["offset", "vlrs", "points"])
def test_false_counts_are_refused(tmp_path, make, suffix, place):
    data = bytearray(survey(tmp_path / f"a{suffix}").read_bytes())
    struct.pack_into("<I", data, place, 4_000_000_000)
    with pytest.raises(UserError, match=f"bad{suffix}"):
        read_cloud(make(f"bad{suffix}", data))


def test_false_chunk_sizes_allocate_nothing(tmp_path, make):
    data = bytearray(survey(tmp_path / "a.laz").read_bytes())
    struct.pack_into("<I", data, data.index(b"laszip encoded") + 64, 4_000_000_000)
    assert len(read_cloud(make("huge.laz", data))) == 4
    (table,) = struct.unpack_from("<q", data, struct.unpack_from("<I", data, 96)[0])
    struct.pack_into("<I", data, table + 4, 4_000_000_000)
    with pytest.raises(UserError, match="bad.laz: .*table of chunks"):
        read_cloud(make("bad.laz", data))


@pytest.mark.parametrize("point_format", [6, 7, 8, 9, 10])
def test_false_layer_sizes_allocate_nothing(tmp_path, make, point_format):
    path = survey(tmp_path / "a.laz", "1.4", point_format)
    assert len(read_cloud(path)) == 4
    data, header = bytearray(path.read_bytes()), laspy.read(path).header
    first_layer = header.offset_to_point_data + 8 + header.point_format.size + 4
    struct.pack_into("<I", data, first_layer + 4 * 22, 4_000_000_000)
    with pytest.raises(UserError, match="bad.laz: .*a chunk promises more"):
        read_cloud(make("bad.laz", data))


@pytest.mark.parametrize(
    ("suffix", "version", "point_format"),
    [(".las", "1.2", 3), (".las", "1.4", 6), (".laz", "1.2", 3), (".laz", "1.4", 6)],
)
def test_points_that_the_header_does_not_count_are_not_lost_in_silence(
    tmp_path, make, scan, suffix, version, point_format
):
    cloud = read_cloud(survey(tmp_path / "a.las", version, point_format)).take(np.zeros(50, int))
    cloud.points = scan.points
    write_cloud(tmp_path / f"b{suffix}", cloud)
    data = bytearray((tmp_path / f"b{suffix}").read_bytes())
    assert len(read_cloud(tmp_path / f"b{suffix}")) == 50
    struct.pack_into("<I", data, 247 if version == "1.4" else 107, 25)
    with pytest.raises(UserError, match="promises 25 points, but the file holds"):
        read_cloud(make(f"bad{suffix}", data))
