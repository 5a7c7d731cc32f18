"""STL and glTF files, through trimesh."""

from pathlib import Path
from typing import Any

import numpy as np
import trimesh

from tfpcd.io.formats import Contents
from tfpcd.io.gltf_checks import check_features


def read(path: Path) -> Contents:
    kind = path.suffix.lower()[1:]
    if kind == "stl":
        _check_stl(path)
    else:
        check_features(path)
    try:
        scene = trimesh.load_scene(path, file_type=kind, process=False, skip_materials=True)
    except Exception as error:  # trimesh has no error type of its own.
        raise ValueError(f"it is not a whole {kind.upper()} file ({error})") from error

    points = [np.empty((0, 3))]
    faces = [np.empty((0, 3), np.int64)]
    colors = []
    count = 0
    for node in scene.graph.nodes_geometry:
        transform, name = scene.graph[node]
        part = scene.geometry[name]
        if not isinstance(part, trimesh.Trimesh | trimesh.PointCloud) or not len(part.vertices):
            continue
        points.append(np.asarray(part.vertices) @ transform[:3, :3].T + transform[:3, 3])
        colors.append(_colors(part.visual))
        if isinstance(part, trimesh.Trimesh) and len(part.faces):
            if not 0 <= part.faces.min() <= part.faces.max() < len(part.vertices):
                raise ValueError("a face refers to a vertex that the file does not have")
            mirrored = np.linalg.det(transform[:3, :3]) < 0
            faces.append(np.asarray(part.faces)[:, :: -1 if mirrored else 1] + count)
        count += len(part.vertices)

    vertices, triangles = np.concatenate(points), np.concatenate(faces)
    if kind == "stl" and count:  # STL repeats a vertex for every triangle that touches it.
        first, inverse = trimesh.grouping.unique_rows(vertices.view(np.int64), keep_order=True)
        return Contents(vertices[first], faces=inverse[triangles])
    colored = count and sum(map(len, colors)) == count
    return Contents(vertices, {"color": np.concatenate(colors)} if colored else {}, triangles)


def _check_stl(path: Path) -> None:
    """trimesh would read a file that is cut off as a part of the shape."""
    data = path.read_bytes()
    is_binary = len(data) == 84 + 50 * int.from_bytes(data[80:84], "little")
    if not is_binary and b"endsolid" not in data[-300:].lower():
        raise ValueError("it is not a whole STL file. It may be cut off")


def _colors(visual: Any) -> np.ndarray:
    colors = (
        visual.vertex_colors
        if visual.kind == "vertex"
        else getattr(visual, "vertex_attributes", {}).get("color")
    )
    if colors is None or not len(colors):
        return np.empty((0, 3), np.uint8)
    colors = np.asarray(colors)
    return trimesh.visual.color.to_rgba(colors >> 8 if colors.dtype == np.uint16 else colors)[:, :3]
