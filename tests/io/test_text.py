import numpy as np
import pytest

from tfpcd.errors import UserError
from tfpcd.io import read_cloud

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
        ('x,y,z,n\n1,2,3,"a\n4,5,6,b\n', "closing quote"),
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
