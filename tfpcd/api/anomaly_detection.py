"""`anomalies`."""

from typing import Any

from tfpcd.files import check_output, protect_inputs


def anomalies(
    inputs: list[str],
    *,
    model: str,
    output: str | None = None,
    table: str | None = None,
    picture: str | None = None,
    columns: str | None = None,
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
        columns: The names of the columns of text files, such as id,x,y,z.
        overwrite: Replace outputs that exist.

    Returns:
        The ranking. A score is the Chamfer distance to a dense reconstruction in the unit frame, less what
        the spacing of the file's points explains.
    """
    from tfpcd import io
    from tfpcd.tables import write_csv

    files = io.list_inputs(inputs)
    targets = dict(io.pair_outputs(inputs, output, overwrite)) if output else {}
    protect_inputs(files, [*targets.values(), table, picture])
    for path, suffix in ((table, ".csv"), (picture, ".png")):
        if path:
            check_output(path, (suffix,), overwrite)

    from tfpcd.autoencoder.anomalies import rank_files
    from tfpcd.autoencoder.trained import TrainedAutoEncoder
    from tfpcd.tasks import load_as

    outcome = rank_files(load_as(TrainedAutoEncoder, model), files, targets, picture, columns, overwrite)
    if table and outcome.files:
        write_csv(table, outcome.files)
    return outcome.result()
