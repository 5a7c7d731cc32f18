"""`noise`."""

from collections.abc import Mapping
from typing import Any

from tfpcd.errors import UserError
from tfpcd.files import check_output

_MOST_CHANNELS = 16


def noise(
    run: str,
    overrides: Mapping[str, Any] | None = None,
    *,
    output: str | None = None,
    input: str | None = None,
    shape: int = 0,
    channels: int = 5,
    seed: int = 0,
    columns: str | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Draws what each channel of a decoder's noise does alone, and what the first few do together.

    Args:
        run: The run folder. Its decoder must be noise_append, noise_add or noise_learn.
        overrides: Data settings that differ from the run's, such as `{"data.path": "other"}`.
        output: The PNG to write. Without it, noise.png in the run folder.
        input: A cloud or mesh to encode. Without it, a test shape of the run.
        shape: The number of that test shape.
        channels: How many channels to draw: for noise_learn those of highest variance, otherwise the first.
        seed: Seed of the noise.
        columns: The names of the columns of text files, such as id,x,y,z.
        overwrite: Replace the picture if it exists.

    Returns:
        Each channel's number and standard deviation, and the picture.
    """
    if not 1 <= channels <= _MOST_CHANNELS:
        raise UserError(f"channels must be from 1 to {_MOST_CHANNELS}, not {channels}.")

    from tfpcd.autoencoder.inputs import read_input
    from tfpcd.autoencoder.noise_channels import draw_noise, input_of_test_shape
    from tfpcd.autoencoder.trained import TrainedAutoEncoder
    from tfpcd.evaluation import examples_for
    from tfpcd.sweeps.records import NOISE
    from tfpcd.tasks import load_as

    model = load_as(TrainedAutoEncoder, run)
    picture = output or model.run.path / NOISE
    check_output(picture, (".png",), overwrite)
    if input:
        points, _ = read_input(input, model.run, columns)
    else:
        points = input_of_test_shape(examples_for(model.run, overrides), shape)
    return {"channels": draw_noise(picture, model, points, channels, seed), "picture": str(picture)}
