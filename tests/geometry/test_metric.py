import laspy
import numpy as np
import pyproj
import pytest

from tfpcd.errors import UserError
from tfpcd.geometry.cloud import Cloud
from tfpcd.geometry.crs import LONGITUDE_LATITUDE, Crs, same_crs
from tfpcd.geometry.metric import metric_frame
from tfpcd.io import read_cloud

RNG = np.random.default_rng(0)
PLAN = RNG.uniform(-100, 100, (1000, 2))
GROUND = np.c_[PLAN, 300 + 5 * np.sin(PLAN[:, 0] / 30) + PLAN[:, 1] / 50]
U, V = RNG.random((2, 1000))
FEET_OVER_METRES = "EPSG:26910+6360"


def in_degrees(longitude, latitude):
    projection = pyproj.Proj(proj="tmerc", lon_0=longitude, lat_0=latitude, ellps="WGS84")
    return np.column_stack([*projection(*PLAN.T, inverse=True), GROUND[:, 2]])


def cloud_in(crs, points=GROUND):
    return Cloud(points, metadata={"crs": crs})


@pytest.mark.parametrize(
    ("crs", "points"),
    [
        ("EPSG:4326", in_degrees(-105, 40)),
        ("EPSG:4326", in_degrees(180, -17)),
        ("EPSG:4326", in_degrees(0, 51) % 360),
        ("EPSG:4269+6360", in_degrees(-150, 70) / [1, 1, 1200 / 3937]),
        (Crs(geo_keys={1024: 2, 4099: 9002}), in_degrees(10, 0) / [1, 1, 0.3048]),
        (FEET_OVER_METRES, GROUND / [1, 1, 1200 / 3937]),
        (Crs(geo_keys={1024: 1, 3072: 26910, 4096: 6360}), GROUND / [1, 1, 1200 / 3937]),
        (
            "EPSG:4978",
            np.transpose(pyproj.Transformer.from_crs(4979, 4978, True).transform(*in_degrees(7, 50).T)),
        ),
    ],
)
def test_any_crs_gives_the_ground_in_metres_and_back(crs, points):
    frame = metric_frame(cloud_in(crs, points))
    metric = frame.to_metric(points)
    assert frame.unit == "metre"
    np.testing.assert_allclose(metric - metric[0], GROUND - GROUND[0], atol=0.03)
    np.testing.assert_allclose(frame.from_metric(metric), points, rtol=1e-15, atol=1e-13)


def test_heights_take_the_unit_of_x_and_y():
    frame = metric_frame(cloud_in(Crs(geo_keys={1024: 1, 3072: 32767, 2048: 4269, 3076: 9002, 4099: 9001})))
    assert frame.unit == "foot"
    np.testing.assert_allclose(frame.to_metric(np.array([1, 2, 0.3048])), [1, 2, 1])


@pytest.mark.parametrize("crs", [None, "EPSG:32633", "EPSG:2994", Crs("not WKT"), "EPSG:4326"])
def test_ordinary_clouds_and_those_with_a_false_crs_are_not_copied(crs):
    frame = metric_frame(cloud_in(crs))
    assert frame.to_metric(GROUND) is GROUND and frame.from_metric(GROUND) is GROUND


def test_a_las_file_gives_its_crs_in_either_form(tmp_path):
    for version, point_format in (("1.2", 0), ("1.4", 6)):
        file = laspy.create(point_format=point_format, file_version=version)
        file.header.add_crs(pyproj.CRS(4326))
        file.x, file.y, file.z = in_degrees(7, 50).T
        file.write(tmp_path / "a.las")
        assert metric_frame(read_cloud(tmp_path / "a.las")).meridian == 0


@pytest.mark.parametrize("heights", [GROUND[:, 2], PLAN[:, 0] / 20, GROUND[:, 2] + 20 * V * (U < 0.1)])
def test_plain_degrees_without_a_crs_are_refused(heights):
    with pytest.raises(UserError, match="longitude and latitude.*--columns"):
        metric_frame(Cloud(np.c_[in_degrees(-105, 40)[:, :2], heights]))


@pytest.mark.parametrize(
    "points",
    [
        GROUND * 1e-5,
        RNG.random((1000, 3)) * [0.01, 0.01, 10],
        RNG.normal(size=(1000, 3)) * [0.001, 0.001, 10],
        GROUND * [1e-3, 1e-3, 0],
        np.c_[0.02 * np.cos(7 * U), 0.02 * np.sin(7 * U), 30 * V],
        np.c_[0 * U, 0 * U, 30 * V],
        np.c_[0.02 * np.cos(5 * V), 0.02 * np.sin(5 * V), 30 * V],
        np.c_[0.05 * U, 0 * U, 30 * V],
        *(
            np.c_[lean * V, lean * V, 30 * V] + RNG.normal(0, 1e-3, (1000, 3))
            for lean in (0, 0.003, 0.01, 0.1)
        ),
    ],
)
def test_small_flat_and_tall_thin_things_are_not_taken_for_degrees(points):
    assert metric_frame(Cloud(points + [12, 45, 0])).origin is None


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        ("EPSG:32633", None, True),
        ("EPSG:32633", Crs(pyproj.CRS(32633).to_wkt("WKT1_ESRI")), True),
        ("EPSG:32633", Crs(geo_keys={3072: 32633}), True),
        ("EPSG:26910", "EPSG:26910+5703", True),
        ("EPSG:4326", "EPSG:4979", True),
        ("EPSG:4326", LONGITUDE_LATITUDE, True),
        ("EPSG:32633", "EPSG:32634", False),
        ("EPSG:32610", "EPSG:26910", False),
        ("EPSG:32633", LONGITUDE_LATITUDE, False),
        ("EPSG:26910", FEET_OVER_METRES, False),
        ("EPSG:26910+5703", "EPSG:26910+3855", False),
        (Crs(geo_keys={3072: 32767, 3080: 9.0}), Crs(geo_keys={3072: 32767, 3080: 15.0}), False),
    ],
)
def test_same_crs(a, b, same):
    assert same_crs(cloud_in(a), cloud_in(b)) == same_crs(cloud_in(b), cloud_in(a)) == same
