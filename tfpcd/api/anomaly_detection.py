"""`anomalies`."""

from pathlib import Path
from typing import Any, Literal

from tfpcd.errors import UserError
from tfpcd.files import check_output, protect_inputs


def anomalies(
    inputs: list[str],
    *,
    model: str | None = None,
    good: str | None = None,
    false_alarms: float = 0.02,
    output: str | None = None,
    table: str | None = None,
    picture: str | None = None,
    up: Literal["x", "y", "z"] | None = None,
    columns: str | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Passes or fails each file against good parts, and shows where it differs from them.

    Args:
        inputs: Clouds, meshes or folders of them. A mesh is sampled by area.
        model: The folder of an auto-encoder's run. The shapes that it trained on are the good parts.
        good: A folder, zip or prepared dataset of good parts, in place of a run.
        false_alarms: The share of good parts that may fail. A larger one finds smaller defects.
        output: Where to write the inputs coloured by error, with the attributes "error" and "missing": a file
            for one input, or a folder.
        table: A CSV file to write the ranking to.
        picture: A PNG to draw the worst few to, with extra material in red and missing material in blue.
        up: The axis that points up in the picture. By default the run's, or y.
        columns: The names of the columns of text files, such as id,x,y,z.
        overwrite: Replace outputs that exist.

    Returns:
        The `files`, the worst first, each with its `score` and its `verdict`, "pass" or "fail". A score above
        the `threshold` fails. `docs/anomalies.md` lists the rest.
    """
    from tfpcd import io
    from tfpcd.anomalies import GoodParts, learn
    from tfpcd.anomalies.findings import check_false_alarms
    from tfpcd.anomalies.ranking import rank_files
    from tfpcd.runs.folder import open_run
    from tfpcd.tables import write_csv

    if (model is None) == (good is None):
        raise UserError("Name the good parts with either --good FOLDER or --model RUN.")
    check_false_alarms(false_alarms)
    files = io.list_inputs(inputs)
    targets = dict(io.pair_outputs(inputs, output, overwrite)) if output else {}
    outputs = [*targets.values(), table, picture]
    protect_inputs(files, outputs)
    for path, suffix in ((table, ".csv"), (picture, ".png")):
        if path:
            check_output(path, (suffix,), overwrite)
    # A model that is loaded already stands for its run.
    run = None if model is None else getattr(model, "run", None) or open_run(model)
    if source := run.config.data.path if run else good:
        folder = Path(source).expanduser()
        protect_inputs([folder, *folder.rglob("*"), *(run.files if run else [])], outputs)

    parts = GoodParts.of_run(run) if run else GoodParts.of_path(str(good), columns)
    standard = learn(parts, false_alarms)
    picture_up = up or (run.config.data.up_axis if run else None)
    outcome = rank_files(standard, files, targets, picture, picture_up, columns, overwrite)
    if table and outcome.files:
        write_csv(table, outcome.files)
    return outcome.result(
        threshold=1.0, method=standard.method, good_parts=len(parts.names), held_out=standard.held_out
    )
