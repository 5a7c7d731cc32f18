"""`encode` and `interpolate`."""

from pathlib import Path
from typing import Any

from tfpcd.errors import UserError
from tfpcd.files import check_file, check_output, protect_inputs

_MOST_STEPS = 1000


def encode(
    inputs: list[str],
    *,
    model: str,
    output: str,
    projector: str | None = None,
    columns: str | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Turns files into an array of latents.

    Args:
        inputs: Clouds, meshes or folders of them. A mesh is sampled by area.
        model: The run folder.
        output: A .npy file for the latents, one row a file. A .npz file also gets their names and frames.
        projector: A folder to write for TensorBoard's projector, with a thumbnail of each shape.
        columns: The names of the columns of text files, such as id,x,y,z.
        overwrite: Replace outputs that exist.

    Returns:
        The file of each row, the output and the size of a latent.
    """
    from tfpcd.autoencoder.projector import FILES
    from tfpcd.io import list_inputs

    files = list_inputs(inputs)
    projector_files = [Path(projector, name) for name in FILES] if projector else []
    protect_inputs(files, [output, *projector_files])
    check_output(output, (".npy", ".npz"), overwrite)
    for path in projector_files:
        check_file(path, overwrite)

    from tfpcd.autoencoder.latents import encode_files
    from tfpcd.autoencoder.trained import TrainedAutoEncoder
    from tfpcd.tasks import load_as

    trained = load_as(TrainedAutoEncoder, model)
    protect_inputs(trained.run.files, [output])
    outcome = encode_files(trained, files, Path(output), Path(projector) if projector else None, columns)
    return outcome.result(
        output=str(output), latent_size=trained.network.latent_size, projector=projector and str(projector)
    )


def interpolate(
    a: str,
    b: str,
    *,
    model: str,
    output: str,
    steps: int = 7,
    num_points: int | None = None,
    seed: int = 0,
    columns: str | None = None,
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
        columns: The names of the columns of text files, such as id,x,y,z.
        overwrite: Replace outputs that exist.

    Returns:
        Each step's file and its fraction of the way, and the picture.
    """
    from tfpcd.io import check_writable

    if not 2 <= steps <= _MOST_STEPS:
        raise UserError(f"steps must be from 2 to {_MOST_STEPS:,}, not {steps}.")
    targets = [Path(output, f"step_{i:03}.ply") for i in range(steps)]
    picture = Path(output, "strip.png")
    protect_inputs([a, b], targets)
    for target in targets:
        check_writable(target, overwrite)
    check_output(picture, (".png",), overwrite)

    from tfpcd.autoencoder.latents import morph
    from tfpcd.autoencoder.trained import TrainedAutoEncoder
    from tfpcd.tasks import load_as

    rows = morph(
        load_as(TrainedAutoEncoder, model),
        Path(a),
        Path(b),
        targets,
        picture,
        num_points,
        seed,
        columns,
        overwrite,
    )
    return {"steps": rows, "picture": str(picture)}
