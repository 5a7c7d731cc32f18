import numpy as np
import pytest

from tfpcd.errors import UserError
from tfpcd.io import read_cloud, write_cloud

POINTS = [[1.5, -2.25, 3.0], [5_000_000.001, 5.0, 6.5]]
SAVED_AS = {
    "spaces": "1.5 -2.25 3\n5000000.001 5 6.5\n",
    "aligned": "        1.5  -2.25\t3 \n5000000.001   5   6.5",
    "aligned with tabs": "1.5\t\t-2.25\t3\n5000000.001\t5\t6.5\n",
    "commas and spaces": "1.5, -2.25, 3\n5000000.001, 5, 6.5\n",
    "trailing delimiter": "x;y;z;\n1.5;-2.25;3;\n5000000.001;5;6.5;\n",
    "decimal commas": "X;Y;Z\n1,5;-2,25;3\n5000000,001;5;6,5\n",
    "decimal commas and spaces": "1,5 -2,25 3\n5000000,001 5 6,5\n",
    "quoted decimal commas": '"x","y","z"\n"1,5","-2,25",3\n"5000000,001",5,"6,5"\n',
    "exponents": "+1.5E+00\t-225e-2\t3.\n5.000000001e6\t5\t6.5\n",
    "bom and crlf": "\ufeff1.5,-2.25,3\r\n5000000.001,5,6.5\r\n",
    "cr": "x,y,z\r1.5,-2.25,3\r5000000.001,5,6.5\r",
    "comments": "# 9 9 9\n1.5 -2.25 3 # first\n\n// 8 8 8\n5000000.001 5 6.5\n#7 7 7\n",
    "empty rows": "x,y,z\n,,\n1.5,-2.25,3\n,,\n  \n5000000.001,5,6.5\n",
    "title and units": "Relevé 12, 3 May\nOrigin,1,2,3\n\nX,Y,Z\nm,m,m\n1.5,-2.25,3\n5000000.001,5,6.5\n",
    "title only": "My first scan\n1.5 -2.25 3\n5000000.001 5 6.5\n",
    "cloudcompare": "//X,Y,Z\n2\n1.5,-2.25,3\n5000000.001,5,6.5\n",
    "labelled comment": "# columns: z x y\n3 1.5 -2.25\n6.5 5000000.001 5\n",
    "units": "Z (m) X (m) Y (m)\n3 1.5 -2.25\n6.5 5000000.001 5\n",
    "pandas": "0,1,2\n1.5,-2.25,3.0\n5000000.001,5.0,6.5\n",
    "viewer": "Points_m_XYZ:0,Points_m_XYZ:1,Points_m_XYZ:2\n1.5,-2.25,3\n5000000.001,5,6.5\n",
    "one unit in three spellings": "x (m),y [metres],z_m\n1.5,-2.25,3\n5000000.001,5,6.5\n",
    "quoted units": '"x (US ft)","y (US ft)","z (US ft)"\n1.5,-2.25,3\n5000000.001,5,6.5\n',
    "remark": "# The values are x y z in metres\n1.5 -2.25 3\n5000000.001 5 6.5\n",
    "survey": "Northing,Easting,Elevation\n-2.25,1.5,3\n5,5000000.001,6.5\n",
}


@pytest.mark.parametrize("text", SAVED_AS.values(), ids=SAVED_AS)
def test_every_way_of_saving_gives_the_same_points(make, text):
    cloud = read_cloud(make("é scan.TXT", text))
    assert cloud.points.tolist() == POINTS
    assert cloud.attributes == {}


def test_named_columns_are_kept_in_any_order(make):
    text = 'id,B,G,R,x,y,z,Intensity,kind\n007,3,2,1,1,2,3,0.5,"oak, old"\n'
    text += "#8,0,0,0,0,0,0,0,a\n010,6,5,4,4,5,6,,é\n"
    cloud = read_cloud(make("a.csv", text))
    assert cloud.points.tolist() == [[1, 2, 3], [4, 5, 6]]
    assert cloud.attributes["color"].tolist() == [[1, 2, 3], [4, 5, 6]]
    assert cloud.attributes["id"].tolist() == ["007", "010"]
    assert cloud.attributes["kind"].tolist() == ["oak, old", "é"]
    np.testing.assert_array_equal(cloud.attributes["intensity"], [0.5, np.nan])


@pytest.mark.parametrize(
    ("name", "first", "second", "expected"),
    [
        ("a.xyz", "200 10 90", "0 255 3", ["color"]),
        ("a.xyz", "0 0 -1", "0.6 0.8 0", ["normal"]),
        ("a.xyz", "200 40 90 0 0 -1", "1 2 3 0.6 0.8 0", ["color", "normal"]),
        ("a.xyz", "200 1 2", "90 2 6", ["column_4", "column_5", "column_6"]),
        ("a.xyz", "0.2 0.3 0.1", "1 1 1", ["column_4", "column_5", "column_6"]),
        ("a.xyz", "1 0 0", "0 1 0", ["column_4", "column_5", "column_6"]),
        ("a.xyz", "12", "13", ["column_4"]),
        ("a.pts", "-12", "13", ["intensity"]),
        ("a.pts", "-12 1 2 3", "13 4 5 6", ["intensity", "color"]),
    ],
)
def test_unnamed_columns_are_named_only_on_evidence(make, name, first, second, expected):
    cloud = read_cloud(make(name, f"1 2 3 {first}\n4 5 6 {second}\n"))
    assert list(cloud.attributes) == expected
    assert np.column_stack(list(cloud.attributes.values()))[0].tolist() == [float(v) for v in first.split()]


def test_pts_holds_several_scans(make):
    cloud = read_cloud(make("a.pts", "2\r\n1 2 3\r\n4 5 6\r\n1\r\n7 8 9\r\n"))
    assert cloud.points[:, 0].tolist() == [1, 4, 7]


def test_points_that_are_not_finite_are_dropped_and_told(make, capsys):
    cloud = read_cloud(make("a.csv", "x,y,z,t\n1,2,3,7\nnan,2,3,8\n1,,3,9\n1,2,inf,10\n4,5,6,11\n"))
    assert cloud.attributes["t"].tolist() == [7, 11]
    assert cloud.metadata["dropped"] == 3
    assert "a.csv: dropped 3 of 5" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("x,y,z\n", "no rows of three numbers"),
        ("1 2\n3 4\n", "no rows of three numbers"),
        ("x y z\n1 2 3\n\n# note\n4 5", "line 5 has 2 values where 3"),
        ("1 2\n1 2 3\n4 5 6\n", "line 1 has 2 values where 3"),
        ("1 2 3\n4  6\n7 8 9\n", "line 2 has 2 values where 3"),
        ("1,2,oops\n4,5,6\n", "line 1 has 'oops'"),
        ("1,5;2;3\n1.234,5;5;6\n", "line 2 has '1.234,5'"),
        ("x,y,z\n1,5,2,5,3,5\n", "names 3 columns, but its rows have 6"),
        ("id,a,b,c\n7,1,2,3\n", "does not name columns x, y and z"),
        ("y,x,depth\n1,2,3\n", "does not name columns x, y and z"),
        ("1 5 5 5\n2 6 7 8\n3 1 1 1\n4 2 2 9\n", "row numbers"),
        ("3,1.5,2.5,3.5,GND\n1,4.5,5.5,6.5,GND\n", "ids.*--columns"),
        ("# ID, X, Y, Z, TRACK[]\n3 1.5 2.5 3.5 7 7\n10 4.5 5.5 6.5 7 7\n", "ids"),
        ("0,1,2\n3,4,5\n", "could be a point, or pandas' header"),
        ("ncols 3\nnrows 2\ncellsize 1\n1 2 3\n4 5 6\n", "raster"),
        ("1.5 " * 40 + "\n", "grid of heights"),
        ("x\ty\tz\n999\t0\t7\n1,001\t1\t7\n", "1,001 could be for decimals or thousands"),
        ('x,y,z\n"500,131.8","5,400,213.4",7\n', "500,131.8 has thousands separators"),
        ("x;y;z\n5.400.213;500.131,8;7\n", "5.400.213 has thousands separators"),
        ("999;0;7\n1.001;1;7\n", "1.001 could be for decimals or thousands"),
        ("1.5 2 3 200 100 50\n" * 300 + "1.5 2 3 200 1o0 50\n", "line 301 has '1o0'"),
        ("x,y,z,heat\n1,2,3,4\n1,2,3,5\n1,2,3,6x\n", "line 4 has '6x'"),
        ("x (m), y (m), z (ft)\n1, 2, 3\n", "different units"),
        ("x,y,z\nm,m,ft\n1,2,3\n", "different units"),
        ("lon,lat,height_ft\n1,2,3\n", "different units"),
        ('x,y,z,n\n1,2,3,"a\n4,5,6,b\n', "closing quote"),
        ('x,y,z,n\n1,2,3,"\n4,5,6,"\n', "closing quote"),
        ("nan nan nan\n", "none of its 1 points"),
        ("3\n1 2 3\n4 5 6\n", "promises 3 points, but the file holds 2"),
        ("1 2 3\n".encode("utf-16"), "UTF-16"),
    ],
)
def test_refusals_name_the_file_and_cause(make, text, cause):
    with pytest.raises(UserError, match=f"bad.pts: .*{cause}"):
        read_cloud(make("bad.pts", text))


@pytest.mark.parametrize("text", ["x;y;z;Höhe\n1;2;3;4\n", "x;y;z;kind\n1;2;3;Tür\n"])
def test_text_in_another_encoding_is_refused_not_mangled(make, text):
    with pytest.raises(UserError, match="not UTF-8"):
        read_cloud(make("old.csv", text.encode("cp1252")))
    assert len(read_cloud(make("title.csv", "Aufmaß\nx;y;z\n1;2;3\n".encode("cp1252")))) == 1


@pytest.mark.parametrize("columns", ["id,y,x,z", "id y x z", "[id, 'y', 'x', 'z']", ["id", "N", "E", "H"]])
@pytest.mark.parametrize("header", ["", "a,b,c,d,e\n", "p,x,y,z,q\n"])
def test_the_caller_can_name_the_columns(make, columns, header):
    cloud = read_cloud(make("a.csv", f"{header}1,-2.25,1.5,3,GND\nP2,5,5000000.001,6.5,GND\n"), columns)
    assert cloud.points.tolist() == POINTS
    assert {k: v.tolist() for k, v in cloud.attributes.items()} == {
        "id": ["1", "P2"],
        "column_5": ["GND"] * 2,
    }


@pytest.mark.parametrize(("columns", "cause"), [("x,y", "must include"), ("id,x,y,z", "do not fit its 3")])
def test_names_that_do_not_fit_are_refused(make, columns, cause):
    with pytest.raises(UserError, match=cause):
        read_cloud(make("a.xyz", "1 2 3\n"), columns)


@pytest.mark.parametrize(
    ("text", "points"),
    [
        (",0,1,2\n0,1,2,3\n1,4,5,6\n", [[1, 2, 3], [4, 5, 6]]),
        ("x,y,z\n0,1,2\n0.5,1.5,2.5\n", [[0, 1, 2], [0.5, 1.5, 2.5]]),
        ("0 1 2\n3 4 5\n", [[0, 1, 2], [3, 4, 5]]),
        ("100,689;2,000;3,125\n", [[100.689, 2, 3.125]]),
        ("".join(f"{x}.5 7 9 1\n" for x in range(5)), [[x + 0.5, 7, 9] for x in range(5)]),
        ("".join(f"{x % 1500} 7 9 1\n" for x in range(3000)), [[x % 1500, 7, 9] for x in range(3000)]),
    ],
    ids=["index", "header above", "counting", "three decimals", "row of a grid", "wide grid"],
)
def test_what_only_looks_ambiguous_is_read(make, text, points):
    assert read_cloud(make("a.txt", text)).points.tolist() == points


def test_longitude_and_latitude_are_known_as_degrees_and_written_as_such(tmp_path, make):
    cloud = read_cloud(make("a.csv", "id,Latitude (°),Longitude (°),alt\n2,47.3001661,8.5006891,300.57\n"))
    for suffix in (".csv", ".xyz", ".laz"):
        write_cloud(tmp_path / f"b{suffix}", cloud)
        again = read_cloud(tmp_path / f"b{suffix}")
        np.testing.assert_allclose(again.points, [[8.5006891, 47.3001661, 300.57]], rtol=0, atol=1e-9)
        assert again.metadata["crs"].kind == "geographic"


def test_codes_and_large_ids_are_kept(make):
    text = f"x y z a b c d\n1 2 3 0x1F {2**63 + 1} {10**30 + 1} #ff8000\n1 2 3 0x20 5 6 #000000 # note\n"
    assert [values.tolist() for values in read_cloud(make("a.txt", text)).attributes.values()] == [
        ["0x1F", "0x20"],
        [2**63 + 1, 5],
        [str(10**30 + 1), "6"],
        ["#ff8000", "#000000"],
    ]


def test_colours_a_little_past_their_range_keep_it(make):
    cloud = read_cloud(make("a.csv", "x,y,z,r,g,b\n1,2,3,0.2,0.5,0.9\n1,2,3,-0.01,0,1.02\n"))
    assert cloud.attributes["color"].tolist() == [[51, 128, 230], [0, 0, 255]]
