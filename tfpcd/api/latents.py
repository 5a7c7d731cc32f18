"""`encode`, `interpolate` and `anomalies`."""

import heapq
from dataclasses import replace
from pathlib import Path
from typing import Any

from tfpcd.errors import UserError
from tfpcd.files import atomic, check_output

_MOST_STEPS, _PICTURED_STEPS, _PICTURED_FILES = 1000, 9, 6


def encode(
    inputs: list[str], *, model: str, output: str, projector: str | None = None, overwrite: bool = False
) -> dict[str, Any]:
    """Turns files into an array of latents.

    Args:
        inputs: Clouds, meshes or folders of them. A mesh is sampled by area.
        model: The run folder.
        output: A .npy file for the latents, one row a file. A .npz file also gets their names and frames.
        projector: A folder to write for TensorBoard's projector, with a thumbnail of each shape.
        overwrite: Replace outputs that exist.

    Returns:
        The file of each row, the output and the size of a latent.
    """
    import numpy as np

    from tfpcd.autoencoder.projector import FILES, thumbnail, write_projector
    from tfpcd.io import list_inputs
    from tfpcd.progress import track

    files = list_inputs(inputs)
    check_output(output, (".npy", ".npz"), overwrite)
    if Path(output).exists() and any(map(Path(output).samefile, files)):
        raise UserError(f"{output} is an input, and would be written over. Choose another output.")
    if projector:
        for name in FILES:
            check_output(Path(projector, name), (Path(name).suffix,), overwrite)

    from tfpcd.autoencoder.inputs import read_input, up_axis
    from tfpcd.autoencoder.trained import TrainedAutoEncoder
    from tfpcd.tasks import load_as

    trained, codes, thumbnails = load_as(TrainedAutoEncoder, model), [], []
    for file in track(files, "Encoding", len(files)):
        points, cloud = read_input(file, trained.run)
        codes.append(trained.encode(points))
        if projector:
            thumbnails.append(thumbnail(cloud.points, up_axis(trained.run.config.data), len(files)))
    latent, center, scale = map(np.stack, zip(*codes, strict=True))
    with atomic(output) as draft, draft.open("wb") as stream:
        if Path(output).suffix.lower() == ".npy":
            np.save(stream, latent)
        else:
            np.savez(stream, latent=latent, center=center, scale=scale, files=list(map(str, files)))
    if projector:
        write_projector(Path(projector), latent, files, thumbnails)
    return {
        "files": [{"row": row, "input": str(file)} for row, file in enumerate(files)],
        "output": str(output),
        "latent_size": latent.shape[1],
        **({"projector": str(projector)} if projector else {}),
    }


def interpolate(
    a: str,
    b: str,
    *,
    model: str,
    output: str,
    steps: int = 7,
    num_points: int | None = None,
    seed: int = 0,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Morphs one shape into another, along the line between their latents.

    Args:
        a: The cloud or mesh to start from.
        b: The one to end at.
        model: The run folder.
        output: A folder for a PLY file of each step, and the picture strip.png.
        steps: How many clouds, both ends included.
        num_points: Points in each. Without it, as many as in training.
        seed: Seed of the decoder's noise. All steps share it, so each point moves smoothly.
        overwrite: Replace outputs that exist.

    Returns:
        Each step's file and its fraction of the way, and the picture.
    """
    import numpy as np

    from tfpcd.figures import draw_clouds
    from tfpcd.io import check_writable, write_cloud

    if not 2 <= steps <= _MOST_STEPS:
        raise UserError(f"steps must be from 2 to {_MOST_STEPS:,}, not {steps}.")
    targets, picture = [Path(output, f"step_{i:03}.ply") for i in range(steps)], Path(output, "strip.png")
    for target in targets:
        check_writable(target, overwrite)
    check_output(picture, (".png",), overwrite)

    from tfpcd.autoencoder.inputs import read_input, up_axis
    from tfpcd.autoencoder.trained import TrainedAutoEncoder
    from tfpcd.tasks import load_as

    trained = load_as(TrainedAutoEncoder, model)
    ends = [trained.encode(read_input(path, trained.run)[0]) for path in (a, b)]
    pictured = np.linspace(0, steps - 1, _PICTURED_STEPS).round()
    rows, strip, titles = [], [], []
    for step, target in enumerate(targets):
        fraction = step / (steps - 1)
        latent, center, scale = ((1 - fraction) * u + fraction * v for u, v in zip(*ends, strict=True))
        points = trained.decode(latent, num_points, seed)
        write_cloud(target, points * scale + center, overwrite=overwrite)
        rows.append({"fraction": fraction, "output": str(target)})
        if step in pictured:
            strip.append(points)
            titles.append(f"{fraction:.2f}")
    titles[0], titles[-1] = Path(a).name, Path(b).name
    draw_clouds(picture, [strip], titles=titles, up=up_axis(trained.run.config.data))
    return {"steps": rows, "picture": str(picture)}


def anomalies(
    inputs: list[str],
    *,
    model: str,
    output: str | None = None,
    table: str | None = None,
    picture: str | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Ranks files by how badly the model reconstructs them, the worst first.

    Args:
        inputs: Clouds, meshes or folders of them. A mesh is sampled by area.
        model: The run folder, trained on normal shapes.
        output: Where to write the inputs coloured by error, with an attribute "error": a file for one input,
            or a folder.
        table: A CSV file to write the ranking to.
        picture: A PNG to draw the worst few to, coloured by error.
        overwrite: Replace outputs that exist.

    Returns:
        The ranking. A score is the Chamfer distance to a dense reconstruction in the unit frame, less what
        the spacing of the file's points explains.
    """
    from tfpcd import figures, io
    from tfpcd.figures.views import thinned
    from tfpcd.geometry.frames import unit_frame
    from tfpcd.progress import track
    from tfpcd.tables import write_csv

    files = io.list_inputs(inputs)
    targets = dict(io.pair_outputs(inputs, output, overwrite)) if output else {}
    for path, suffix in ((table, ".csv"), (picture, ".png")):
        if path:
            check_output(path, (suffix,), overwrite)

    import numpy as np

    from tfpcd.autoencoder.anomalies import reconstruction_error
    from tfpcd.autoencoder.inputs import read_input, up_axis
    from tfpcd.autoencoder.trained import TrainedAutoEncoder
    from tfpcd.tasks import load_as

    trained = load_as(TrainedAutoEncoder, model)
    rows: list[dict[str, Any]] = []
    worst: list[tuple[float, str, np.ndarray]] = []
    for file in track(files, "Scoring", len(files)):
        points, cloud = read_input(file, trained.run)
        score, errors = reconstruction_error(trained, points)
        rows.append({"input": str(file), "score": score} | ({"output": str(targets[file])} if output else {}))
        if output:
            attributes = cloud.attributes | {"color": figures.error_colours(errors), "error": errors}
            io.write_cloud(targets[file], replace(cloud, attributes=attributes), overwrite=overwrite)
        if picture:
            center, scale = unit_frame(cloud.points)
            shown = thinned(np.column_stack([cloud.points - center, errors]) / scale, 100_000)
            worst = heapq.nlargest(_PICTURED_FILES, [*worst, (score, file.name, shown)], lambda one: one[0])
    ranking = [{"rank": i, **row} for i, row in enumerate(sorted(rows, key=lambda row: -row["score"]), 1)]
    if table:
        write_csv(table, ranking)
    if picture:
        figures.draw_clouds(
            picture,
            [[shown[:, :3] for *_, shown in worst]],
            titles=[name for _, name, _ in worst],
            values=[[shown[:, 3] for *_, shown in worst]],
            up=up_axis(trained.run.config.data),
        )
    return {"files": ranking}
