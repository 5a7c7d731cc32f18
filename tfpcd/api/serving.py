"""`export`."""

from pathlib import Path
from typing import Any


def export(run: str = "pretrained", *, output: str) -> dict[str, Any]:
    """Writes a SavedModel as the next version in a folder.

    Args:
        run: The run folder. Without it, the shipped upsampler.
        output: The folder that TF Serving watches.
    """
    from tfpcd.runs.loading import as_model
    from tfpcd.serving.export import export_model

    return {"saved_model": str(export_model(as_model(run), Path(output)))}
