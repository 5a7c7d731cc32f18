"""The features of glTF 2.0 that change a shape, and that trimesh would pass over in silence."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_FAN = 6
_GLB_HEADER_BYTES = 20
# Required extensions that do no harm: those for looks, and integer positions that the nodes' scales restore.
_HARMLESS = re.compile(r"material|texture|lights|KHR_mesh_quantization|KHR_techniques_webgl")


def check_features(path: Path) -> None:
    try:
        with path.open("rb") as file:
            size = int.from_bytes(file.read(_GLB_HEADER_BYTES)[12:16], "little") if _is_glb(path) else -1
            feature = next(_unread_features(json.loads(file.read(size))), None)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"it is not a whole {path.suffix[1:].upper()} file ({error})") from error
    if feature:
        raise ValueError(
            f"it uses a feature that is not read: {feature}. Export it without, or as PLY or OBJ"
        )


def _is_glb(path: Path) -> bool:
    return path.suffix.lower() == ".glb"


def _unread_features(tree: dict[str, Any]) -> Iterator[str]:
    for name in tree.get("extensionsRequired", ()):
        if not _HARMLESS.search(name):
            yield f"compressed meshes ({name})" if "compression" in name else f"the extension {name}"
    nodes, meshes = tree.get("nodes", []), tree.get("meshes", [])
    if any("EXT_mesh_gpu_instancing" in node.get("extensions", {}) for node in nodes):
        yield "instances (EXT_mesh_gpu_instancing)"
    if any(any(each.get("weights", ())) for each in (*nodes, *meshes)):
        yield "morph targets"
    for primitive in (primitive for mesh in meshes for primitive in mesh["primitives"]):
        if primitive.get("mode") == _FAN:
            yield "triangle fans"
        for index in (primitive["attributes"].get("POSITION"), primitive.get("indices")):
            accessor = {} if index is None else tree["accessors"][index]
            if accessor.get("normalized"):
                yield "normalized integers as positions (KHR_mesh_quantization)"
            if "sparse" in accessor:
                yield "sparse accessors"
