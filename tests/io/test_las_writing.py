"""What a written LAS header says, against the specification."""

import struct

import laspy
import numpy as np
import pytest

from tfpcd.geometry.cloud import Cloud
from tfpcd.io import read_cloud, write_cloud


def small(version="1.4", point_format=6):
    las = laspy.create(file_version=version, point_format=point_format)
    las.x, las.y, las.z = np.eye(3)
    return las


def written_back(tmp_path, las, **added):
    las.write(tmp_path / "a.las")
    cloud = read_cloud(tmp_path / "a.las")
    cloud.attributes |= added
    write_cloud(tmp_path / "b.las", cloud)
    return tmp_path / "b.las"


def test_a_header_with_accents_is_written(tmp_path, make):
    las = small()
    las.header.system_identifier = "Rel@ve"
    las.vlrs.append(laspy.VLR("maker", 1, "Rel@ve"))
    las.write(tmp_path / "a.las")
    source = make("b.las", (tmp_path / "a.las").read_bytes().replace(b"Rel@", b"Rel\xe9"))
    write_cloud(tmp_path / "c.las", read_cloud(source))
    header = laspy.read(tmp_path / "c.las").header
    assert header.system_identifier == header.vlrs[0].description == "Rel?ve"


def test_missing_extra_bytes_stay_missing_and_no_false_range_is_stated(tmp_path):
    las = small()
    las.add_extra_dim(laspy.ExtraBytesParams("echo", "u2", scales=[0.01], offsets=[0], no_data=[65535]))
    las.points.array["echo"] = [150, 65535, 250]
    path = written_back(tmp_path, las, heat=np.arange(3))
    np.testing.assert_array_equal(read_cloud(path).attributes["echo"], [1.5, np.nan, 2.5])
    echo, heat = laspy.read(path).vlrs.get("ExtraBytesVlr")[0].extra_bytes_structs
    assert (echo.no_data.tolist(), echo.min, heat.max) == ([65535], None, None)
    assert laspy.read(path).points.array["echo"].tolist() == [150, 65535, 250]


@pytest.mark.parametrize(("size", "metadata"), [(0.001, {}), (1, {"crs": "EPSG:4326"})])
def test_degrees_keep_their_millimetres(tmp_path, size, metadata):
    points = np.random.default_rng(0).random((20, 3)) * [size, size, 500] + [8.5, 47.3, 300]
    write_cloud(tmp_path / "a.las", Cloud(points, metadata=metadata))
    las = laspy.read(tmp_path / "a.las")
    assert (np.abs(las.xyz - points) < [1e-9, 1e-9, 1e-4]).all()
    assert not metadata or las.header.parse_crs().to_epsg() == 4326


def test_the_padding_of_geo_keys_is_not_counted(tmp_path):
    las = small("1.2", 0)
    keys = struct.pack("<8H", 1, 1, 0, 1, 3072, 0, 1, 32633)
    las.vlrs.append(laspy.VLR("LASF_Projection", 34735, record_data=keys + bytes(8)))
    assert keys in written_back(tmp_path, las).read_bytes()


def test_nothing_points_to_the_waveforms_that_are_left_behind(tmp_path, capsys):
    las = small("1.3", 4)
    las.header.global_encoding.waveform_data_packets_internal = True
    las.header.start_of_waveform_data_packet_record = 9999
    las.wavepacket_index, las.wavepacket_offset = [1, 1, 1], [60, 70, 80]
    after = laspy.read(written_back(tmp_path, las))
    assert after.header.start_of_waveform_data_packet_record == after.header.global_encoding.value == 0
    assert not after.wavepacket_index.any() and not after.wavepacket_offset.any()
    assert "waveforms" in capsys.readouterr().err


@pytest.mark.parametrize(("point_format", "counts"), [(1, (3, 2, 1)), (6, (0, 0, 0))])
def test_legacy_counts_are_filled_for_the_older_point_formats(tmp_path, point_format, counts):
    las = small("1.4", point_format)
    las.return_number = [1, 1, 2]
    assert struct.unpack_from("<3I", written_back(tmp_path, las).read_bytes(), 107) == counts


@pytest.mark.parametrize(("time", "kind"), [(400_000.5, "WEEK_TIME"), (3.1e8, "STANDARD")])
def test_the_type_of_gps_time_follows_its_values(tmp_path, time, kind):
    write_cloud(tmp_path / "a.las", Cloud(np.eye(3), {"gps_time": [time] * 3}))
    assert laspy.read(tmp_path / "a.las").header.global_encoding.gps_time_type.name == kind
