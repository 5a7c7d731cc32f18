"""`reconstruct`."""

from pathlib import Path
from typing import Any

from tfpcd.each_file import each_pair


def reconstruct(
    inputs: list[str],
    *,
    model: str,
    output: str,
    num_points: int | None = None,
    seed: int = 0,
    columns: str | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Auto-encodes files to any number of points, each in its own frame.

    Args:
        inputs: Clouds, meshes or folders of them. A mesh is sampled by area.
        model: The run folder.
        output: A file for one input, or a folder.
        num_points: Points in each output. Without it, as many as in training.
        seed: Seed of the decoder's noise.
        columns: The names of the columns of text files, such as id,x,y,z.
        overwrite: Replace outputs that exist.

    Returns:
        Each file's output and its number of points.
    """
    from tfpcd.io import pair_outputs, write_cloud

    pairs = pair_outputs(inputs, output, overwrite)

    from tfpcd.autoencoder.batching import ReadAhead
    from tfpcd.autoencoder.trained import TrainedAutoEncoder
    from tfpcd.geometry.cloud import Cloud
    from tfpcd.tasks import load_as

    trained = load_as(TrainedAutoEncoder, model)
    count = trained.output_count(num_points)
    sources = [source for source, _ in pairs]
    ahead = ReadAhead(
        sources, trained.run, columns, lambda points: trained.reconstruct(points, count, seed), count
    )

    def reconstruct_file(source: Path, target: Path) -> dict[str, Any]:
        cloud, decoded = ahead.take()
        write_cloud(target, Cloud(decoded, metadata=cloud.metadata), overwrite=overwrite)
        return {"points": len(decoded)}

    return each_pair("reconstruct", pairs, reconstruct_file).result()
