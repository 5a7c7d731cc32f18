"""Writing a mesh as PLY, OBJ, STL or GLB."""

from pathlib import Path

import numpy as np

from tfpcd import files, progress
from tfpcd.errors import UserError
from tfpcd.geometry.cloud import Cloud, Mesh
from tfpcd.io import ply_writing
from tfpcd.io.attributes import has_color, standardize, with_8_bit_color
from tfpcd.io.formats import suffix_of
from tfpcd.io.paths import check_writable
from tfpcd.io.precision import coordinate_type, fits_float32, float32_is_enough
from tfpcd.io.records import bounds, chunks
from tfpcd.io.writing import NO_CRS, check_finite, writing_to

_STL_FACE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("unused", "<u2")])


def write_mesh(path: files.PathLike, mesh: Mesh, overwrite: bool = False) -> None:
    """Writes a mesh as PLY, OBJ, STL or GLB, with its colours unless in STL. It appears whole or not at all.

    Raises:
        UserError: The path is taken or not writable, the mesh is empty or not finite, or the format would
            round its coordinates, as STL would those of a map.
    """
    path = Path(path)
    check_writable(path, overwrite, mesh=True)
    if not isinstance(mesh, Mesh):
        raise UserError(f"Cannot write {path}: a {type(mesh).__name__} is not a tfpcd.Mesh(vertices, faces).")
    notes: list[str] = []
    with writing_to(path) as draft:
        mesh = _checked(mesh, notes)
        _check_precision(path, Cloud(mesh.vertices, metadata=mesh.metadata))
        _WRITERS[suffix_of(path)](draft, mesh)
    if mesh.colors is not None and suffix_of(path) == ".stl":
        notes.append("the format has no place for colours")
    if mesh.metadata.get("crs"):
        notes.append(NO_CRS)
    for note in notes:
        progress.notice(f"{path}: {note}.")


def check_mesh_precision(path: files.PathLike, scan: Cloud | np.ndarray) -> None:
    """Refuses a format that `write_mesh` would refuse for a mesh of this scan. Call it before long work."""
    try:
        _check_precision(Path(path), scan if isinstance(scan, Cloud) else Cloud(scan))
    except ValueError as error:
        raise UserError(f"Cannot write {path}: {error}.") from error


def _check_precision(path: Path, cloud: Cloud) -> None:
    if suffix_of(path) == ".stl" and not fits_float32(cloud):
        raise ValueError(
            "STL has only float32, which would round these coordinates. Write .ply, .obj or .glb"
        )
    if suffix_of(path) == ".glb" and not fits_float32(cloud):
        corners = np.stack(bounds(cloud.points))
        if not float32_is_enough(corners - corners.mean(axis=0)):
            raise ValueError("GLB has only float32, which would round a mesh this wide. Write .ply or .obj")


def _checked(mesh: Mesh, notes: list[str]) -> Mesh:
    """The mesh with 8-bit colours. Building it again checks what was assigned after it was made."""
    mesh = Mesh(mesh.vertices, mesh.faces, mesh.colors, mesh.metadata)
    if not len(mesh.faces):
        raise ValueError("the mesh has no faces")
    check_finite(mesh.vertices)
    if mesh.colors is not None:
        attributes = standardize({"color": mesh.colors})
        if not has_color(attributes):
            raise ValueError("its colours are not from 0 to 1, to 255 or to 65,535")
        mesh.colors = with_8_bit_color(attributes, notes)["color"]
    return mesh


def _write_ply(path: Path, mesh: Mesh) -> None:
    attributes = {} if mesh.colors is None else {"color": mesh.colors}
    ply_writing.write(path, Cloud(mesh.vertices, attributes, mesh.metadata), mesh.faces)


def _write_obj(path: Path, mesh: Mesh) -> None:
    """trimesh prints a fixed number of decimals, and is many times slower than Arrow."""
    from tfpcd.io.table import write_rows

    columns = list(mesh.vertices.astype(coordinate_type(mesh), copy=False).T)
    if mesh.colors is not None:
        columns += list(np.round(mesh.colors / 255, 4).T)
    with path.open("wb") as file:
        write_rows(file, columns, keyword="v")
        write_rows(file, list(mesh.faces.T + np.int64(1)), keyword="f")


def _write_stl(path: Path, mesh: Mesh) -> None:
    with path.open("wb") as file:
        file.write(b"Written by tfpcd".ljust(80) + len(mesh.faces).to_bytes(4, "little"))
        for rows in chunks(len(mesh.faces)):
            corners = mesh.vertices[mesh.faces[rows]]
            normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
            faces = np.zeros(len(corners), _STL_FACE)
            faces["normal"] = np.nan_to_num(normals / np.linalg.norm(normals, axis=1, keepdims=True))
            faces["corners"] = corners
            file.write(faces.data)


def _write_glb(path: Path, mesh: Mesh) -> None:
    """Vertices are float32, but a node's translation has all its digits."""
    import trimesh

    centre = np.zeros(3) if fits_float32(mesh) else np.mean(bounds(mesh.vertices), axis=0)
    part = trimesh.Trimesh(mesh.vertices - centre, mesh.faces, vertex_colors=mesh.colors, process=False)
    scene = trimesh.Scene()
    scene.add_geometry(part, transform=trimesh.transformations.translation_matrix(centre))
    path.write_bytes(trimesh.exchange.gltf.export_glb(scene, include_normals=False))


_WRITERS = {".ply": _write_ply, ".obj": _write_obj, ".stl": _write_stl, ".glb": _write_glb}
