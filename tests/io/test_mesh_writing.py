import numpy as np
import pytest
import trimesh

from tfpcd.errors import UserError
from tfpcd.geometry.cloud import Mesh
from tfpcd.io import MESH_WRITABLE, check_mesh_precision, pair_outputs, read_shape, write_mesh

BALL = trimesh.creation.icosphere(1, radius=40.3)
COLORS = np.random.default_rng(0).integers(0, 256, (len(BALL.vertices), 3), np.uint8)
ON_A_MAP = BALL.vertices + [500_000.123, 5_000_000.456, 100]


@pytest.mark.parametrize("suffix", sorted(MESH_WRITABLE))
def test_another_program_reads_a_closed_outward_mesh(tmp_path, suffix):
    write_mesh(tmp_path / f"a{suffix}", Mesh(BALL.vertices, BALL.faces.astype(np.uint32), COLORS))
    mesh = trimesh.load_mesh(tmp_path / f"a{suffix}")
    assert mesh.is_watertight and mesh.volume == pytest.approx(BALL.volume)


@pytest.mark.parametrize("colors", [COLORS, COLORS / 255, COLORS * np.uint16(257)])
@pytest.mark.parametrize("suffix", [".ply", ".obj", ".glb"])
def test_colours_and_a_maps_millimetres_come_back(tmp_path, suffix, colors):
    write_mesh(tmp_path / f"a{suffix}", Mesh(ON_A_MAP, BALL.faces, colors))
    mesh = read_shape(tmp_path / f"a{suffix}")
    np.testing.assert_allclose(mesh.vertices, ON_A_MAP, rtol=0, atol=1e-5)
    assert mesh.faces.tolist() == BALL.faces.tolist() and mesh.colors.tolist() == COLORS.tolist()


@pytest.mark.parametrize(
    ("name", "mesh", "cause"),
    [
        ("a.stl", Mesh(ON_A_MAP, BALL.faces), "would round"),
        (
            "a.stl",
            Mesh(BALL.vertices * [1e-3, 1e-3, 1] + 50, BALL.faces, None, {"crs": "EPSG:4326"}),
            "round",
        ),
        ("a.glb", Mesh(ON_A_MAP * 10_000, BALL.faces), "this wide"),
        ("a.las", Mesh(ON_A_MAP, BALL.faces), "extension"),
        ("a.ply", Mesh(ON_A_MAP, BALL.faces[:0]), "no faces"),
        ("a.obj", Mesh(ON_A_MAP * np.nan, BALL.faces), "not finite"),
        ("a.obj", Mesh(ON_A_MAP, BALL.faces, -ON_A_MAP), "colours"),
        ("a.obj", ON_A_MAP, "not a tfpcd.Mesh"),
    ],
)
def test_refusals_leave_nothing(tmp_path, name, mesh, cause):
    with pytest.raises(UserError, match=f"{name}: .*{cause}"):
        write_mesh(tmp_path / name, mesh)
    assert not list(tmp_path.iterdir())


def test_a_format_can_be_refused_before_the_work():
    check_mesh_precision("a.glb", ON_A_MAP)
    check_mesh_precision("a.stl", BALL.vertices * 500)  # A building, in millimetres.
    with pytest.raises(UserError, match="a.stl: .*would round"):
        check_mesh_precision("a.stl", ON_A_MAP)


def test_a_folders_meshes_are_ply_unless_their_inputs_were_meshes(tmp_path, make):
    inputs = [make(name, "") for name in ("a.copc.laz", "b.pcd.bin", "c.STL")]
    pairs = pair_outputs(inputs, tmp_path / "out", mesh=True)
    assert [target.name for _, target in pairs] == ["a.ply", "b.ply", "c.STL"]
