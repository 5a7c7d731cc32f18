import numpy as np
import pytest
import trimesh

from tfpcd.errors import UserError
from tfpcd.geometry.cloud import Cloud
from tfpcd.io import read_cloud, read_shape

CORNERS = "0 0 0\n1 0 0\n1 1 0\n0 1 0\n"
OBJ_CORNERS = "".join(f"v {line}\n" for line in CORNERS.splitlines())
GLTF = '{"meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "mode": %d}]}], "accessors": [{%s}]}'
SQUARES = {
    "plain.off": f"OFF\n4 2 0\n{CORNERS}3 0 1 2\n3 0 2 3\n",
    "glued.off": f"OFF4 2 0\n{CORNERS}3 0 1 2\n3 0 2 3",
    "comments.OFF": f"\ufeff# é\r\nOFF\r\n\r\n4 1 # counts\r\n{CORNERS}\r\n 4  0 1 2 3 .5 .5 .5 # grey\r\n",
    "ragged.off": f"OFF 4 3 0\n{CORNERS}3 0 1 2 255 0 0\n2 0 1\n3 0 2 3\n",
    "quad.obj": f"mtllib missing.mtl\n{OBJ_CORNERS}vt 0 0\nusemtl a\nf 1/1 2/1 \\\n3/1 4/1\n",
    "objects.obj": "o a\nv 0 0 0\nv 1 0 0\nv 1 1 0\nf -3//1 -2//1 -1//1\no b\nv 0 1 0\nf 1 -2 -1\n",
}


def area(mesh):
    return trimesh.Trimesh(mesh.vertices, mesh.faces, process=False).area


@pytest.mark.parametrize("name", SQUARES)
def test_every_square_is_the_same_mesh(make, name):
    path = make(name, SQUARES[name])
    mesh = read_shape(path)
    assert (
        mesh.vertices.tolist()
        == read_cloud(path).points.tolist()
        == [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]]
    )
    assert mesh.faces.tolist() == [[0, 1, 2], [0, 2, 3]]


@pytest.mark.parametrize(
    ("name", "text"), [("a.off", "COFF\n1 0 0\n1 2 3 255 0 51 255\n"), ("a.obj", "v 1 2 3 1 0 0.2\n")]
)
def test_vertices_without_faces_are_a_cloud_with_colours(make, name, text):
    cloud = read_shape(make(name, text))
    assert isinstance(cloud, Cloud)
    assert cloud.attributes["color"].tolist() == [[255, 0, 51]]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("first", range(8))
def test_a_concave_polygon_keeps_its_area(make, first, order):
    outline = [(0, 0), (3, 0), (3, 3), (2, 3), (2, 1), (1, 1), (1, 3), (0, 3)]
    face = " ".join(map(str, np.roll(np.arange(1, 9), first)[::order]))
    text = "".join(f"v {u} 7 {v}\n" for u, v in outline) + f"f {face}\n"
    assert area(read_shape(make("u.obj", text))) == pytest.approx(7)


def test_faces_without_area_stay_and_those_with_a_bad_corner_go(make):
    mesh = read_shape(make("a.off", f"OFF\n5 3 0\nnan 0 0\n{CORNERS}3 0 1 2\n3 1 2 3\n4 1 1 1 1\n"))
    assert mesh.faces.tolist() == [[0, 1, 2], [0, 0, 0], [0, 0, 0]]
    assert area(mesh) == 0.5


@pytest.mark.parametrize("kind", ["stl", "stl_ascii"])
def test_stl_corners_are_merged_and_a_cut_off_file_is_refused(make, kind):
    data = trimesh.creation.box().export(file_type=kind)
    mesh = read_shape(make("a.STL", data))
    assert (len(mesh.vertices), area(mesh)) == (8, 6)
    with pytest.raises(UserError, match="b.stl: .*cut off"):
        read_shape(make("b.stl", data[:-60]))


def test_a_scene_is_flattened_with_its_transforms(make):
    scene = trimesh.Scene()
    box = trimesh.creation.box()
    box.visual.vertex_colors = [10, 20, 30, 255]
    scene.add_geometry(box, "base", "box", transform=trimesh.transformations.translation_matrix([10, 0, 0]))
    scene.graph.update("mirrored", "base", matrix=np.diag([-2.0, 2, 2, 1]), geometry="box")
    path = make("a.glb", scene.export(file_type="glb"))
    mesh = read_shape(path)
    assert mesh.vertices.min(axis=0).tolist() == [9, -1, -1]
    assert trimesh.Trimesh(mesh.vertices, mesh.faces).volume == pytest.approx(9)
    assert read_cloud(path).attributes["color"].tolist() == [[10, 20, 30]] * 16


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.off", "hello", "does not start with OFF"),
        ("a.off", f"OFF\n99999999999 0 0\n{CORNERS}", "promises 99,999,999,999 vertices"),
        ("a.off", f"OFF\n4 2 0\n{CORNERS}3 0 1 2\n", "promises 2 faces"),
        ("a.off", f"OFF\n4 1 0\n{CORNERS}3 0 1", "'3 0 1' is not a whole face"),
        ("a.off", f"OFF\n4 1 0\n{CORNERS}3 0 1 4", "not among its 4"),
        ("a.off", "OFF\n1 0 0\n1,5 2 3\n", "1,5"),
        ("a.obj", f"{OBJ_CORNERS}f 1 2", "cut off"),
        ("a.obj", f"{OBJ_CORNERS}f 0 1 2", "not among its 4"),
        ("a.obj", "hello", "no points"),
        ("a.glb", "hello", "not a whole GLB"),
        ("a.gltf", '{"extensionsRequired": ["KHR_materials_unlit", "EXT_new"]}', "the extension EXT_new"),
        ("a.gltf", '{"nodes": [{"extensions": {"EXT_mesh_gpu_instancing": {}}}]}', "instances"),
        ("a.gltf", '{"nodes": [{"weights": [0, 0.5]}]}', "morph targets"),
        ("a.gltf", GLTF % (6, ""), "triangle fans"),
        ("a.gltf", GLTF % (4, '"normalized": true'), "normalized integers"),
        ("a.gltf", GLTF % (4, '"sparse": {}'), "sparse accessors"),
        ("a.gltf", '{"extensionsRequired": ["KHR_draco_mesh_compression"]}', "compressed"),
    ],
)
def test_refusals_name_the_file_and_cause(make, name, text, cause):
    with pytest.raises(UserError, match=f"{name}: .*{cause}"):
        read_shape(make(name, text))
