import pytest

from tfpcd.errors import UserError
from tfpcd.io import read_cloud

UNPLACED = "0 0 0\n1 0 0\n0 1 0\n0 0 1\n1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n"
TURNED = "5000000.001 0 7\n0 1 0\n-1 0 0\n0 0 1\n0 1 0 0\n-1 0 0 0\n0 0 1 0\n5000000.001 0 7 1\n"
SCANS = f"1\n2\n{UNPLACED}1 2 3 0.25\n0 0 0 0.5\n\n3\n1\n{TURNED}0 0 0 0.5\n2 0 0 1 9 8 7\n0 0 1 0 1 2 3\n"


@pytest.mark.parametrize(
    "text", [SCANS, "\ufeff" + SCANS.replace("\n", "\r\n").rstrip()], ids=["plain", "Windows"]
)
def test_scans_are_placed_by_their_poses_without_the_missing_returns(make, text):
    cloud = read_cloud(make("a.ptx", text))
    assert cloud.points.tolist() == [[1, 2, 3], [5_000_000.001, 2, 7], [5_000_000.001, 0, 8]]
    assert cloud.metadata["sensors"].tolist() == [[0, 0, 0], [5_000_000.001, 0, 7]]
    assert {name: values.tolist() for name, values in cloud.attributes.items()} == {
        "intensity": [0.25, 1, 0],
        "color": [[0, 0, 0], [9, 8, 7], [1, 2, 3]],
        "scan": [0, 1, 1],
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SCANS[:-14], "promises 3 points, but the file holds 2"),
        (SCANS.replace("1\n2\n", "1\n1\n", 1), "line 12 does not start"),
        (SCANS.replace("9 8 7", "9 8 x"), "line 25 has 'x'"),
        (f"1\n1\n{UNPLACED}0 0 0 0.5\n", "no points"),
        ("1 2 3\n", "line 1 does not start"),
    ],
    ids=["cut off", "false count", "bad value", "no returns", "no header"],
)
def test_refusals(make, text, cause):
    with pytest.raises(UserError, match=f"a.ptx: .*{cause}"):
        read_cloud(make("a.ptx", text))
