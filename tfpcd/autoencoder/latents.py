"""Files to latents, and the shapes along the line between two latents."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tfpcd.autoencoder.batching import ReadAhead
from tfpcd.autoencoder.inputs import read_input
from tfpcd.autoencoder.projector import thumbnail, write_projector
from tfpcd.autoencoder.trained import TrainedAutoEncoder
from tfpcd.each_file import Outcome, each_file
from tfpcd.figures import draw_clouds
from tfpcd.files import atomic, explained_write
from tfpcd.io import write_cloud

_PICTURED_STEPS = 9


def encode_files(
    model: TrainedAutoEncoder,
    files: Sequence[Path],
    output: Path,
    projector: Path | None,
    columns: str | None,
) -> Outcome:
    """Writes the files' latents to a .npy or .npz file, and to a folder for TensorBoard's projector.

    A file that fails gets no row. The outcome gives each other file's.
    """
    codes, thumbnails = [], []
    ahead = ReadAhead(files, model.run, columns, lambda points: zip(*model.encode(points), strict=True))

    def encode_file(file: Path) -> dict[str, Any]:
        cloud, code = ahead.take()
        if projector:
            thumbnails.append(thumbnail(cloud.points, model.run.config.data.up_axis, len(files)))
        codes.append(code)
        return {"row": len(codes) - 1}

    outcome = each_file("encode", files, encode_file)
    if not codes:
        return outcome
    names = [row["input"] for row in outcome.files]
    latent, center, scale = map(np.stack, zip(*codes, strict=True))
    with explained_write(output), atomic(output) as draft, draft.open("wb") as stream:
        if output.suffix.lower() == ".npy":
            np.save(stream, latent)
        else:
            np.savez(stream, latent=latent, center=center, scale=scale, files=names)
    if projector:
        write_projector(projector, latent, list(map(Path, names)), thumbnails)
    return outcome


def morph(
    model: TrainedAutoEncoder,
    first: Path,
    last: Path,
    targets: Sequence[Path],
    picture: Path,
    num_points: int | None,
    seed: int,
    columns: str | None,
    overwrite: bool,
) -> list[dict[str, Any]]:
    """Writes a cloud to each target, in even steps from the shape of `first` to that of `last`."""
    start, end = (model.encode(read_input(path, model.run, columns)[0]) for path in (first, last))
    pictured = np.linspace(0, len(targets) - 1, _PICTURED_STEPS).round()
    rows, strip, titles = [], [], []
    for step, target in enumerate(targets):
        fraction = step / (len(targets) - 1)
        latent, center, scale = ((1 - fraction) * a + fraction * b for a, b in zip(start, end, strict=True))
        points = model.decode(latent, num_points, seed)
        write_cloud(target, points * scale + center, overwrite=overwrite)
        rows.append({"fraction": fraction, "output": str(target)})
        if step in pictured:
            strip.append(points)
            titles.append(f"{fraction:.2f}")
    titles[0], titles[-1] = first.name, last.name
    draw_clouds(picture, [strip], titles=titles, up=model.run.config.data.up_axis)
    return rows
