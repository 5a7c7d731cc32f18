"""The `prepare` command."""

from pathlib import Path
from typing import Any, Literal

from tfpcd.errors import UserError


def prepare(
    source: str,
    *,
    output: str,
    target_path: str | None = None,
    points_per_shape: int = 4096,
    frame: Literal["sphere", "box"] = "sphere",
    normals: Literal["none", "mesh", "estimated"] = "none",
    curvature: bool = False,
    columns: str | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Turn meshes or clouds into a prepared dataset.

    Args:
        source: A folder or zip of meshes or clouds, a folder of PointNet HDF5 files, or a .npy stack.
        output: The folder to create.
        target_path: What each shape of the source should become, under the same name. It makes pairs.
        points_per_shape: Points sampled from each mesh, and the most that a cloud keeps.
        frame: Scale each shape into the unit sphere, or so that its bounding box's longest side is 1.
        normals: Store no normals, those of the mesh (or a cloud's own), or ones estimated from neighbours.
        curvature: Store each point's curvature, for curvature-based sampling.
        columns: The names of the columns of text files, such as id,x,y,z.
        overwrite: Replace a prepared dataset at the output.

    Returns:
        The output, the counts of shapes, classes, points, channels and skipped files, and the fingerprint.
    """
    from tfpcd.datasets import store
    from tfpcd.datasets.cache import check_raw_pair
    from tfpcd.datasets.preparing import Options, prepare_entries, tell_skipped
    from tfpcd.datasets.sources import list_paired
    from tfpcd.files import check_folder, check_free, explained_write

    options = Options(points_per_shape, frame, normals, curvature)
    raw, folder = Path(source).expanduser(), Path(output).expanduser()
    if store.is_prepared(raw):
        raise UserError(f"{source} is a prepared dataset already.")
    targets = Path(target_path).expanduser() if target_path else None
    check_raw_pair(raw, targets)
    if folder.is_file() or any(path.name not in store.FILES for path in folder.glob("*")):
        raise UserError(f"{output} exists already and is not a prepared dataset. Choose another output.")
    if store.is_prepared(folder):
        check_free(folder, overwrite)
    check_folder(folder)
    with explained_write(output):
        prepare_entries(list_paired(raw, targets, columns), folder, options)
    dataset = store.Dataset(folder)
    tell_skipped(dataset.skipped)
    return {
        "output": str(output),
        "shapes": len(dataset),
        "classes": len(dataset.classes),
        "points": int(dataset.sizes.sum()),
        "channels": dataset.channels,
        "skipped": len(dataset.skipped),
        "fingerprint": dataset.fingerprint,
    }
