"""`export`."""

from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

from tfpcd.errors import UserError
from tfpcd.files import check_folder

# What the extra of each format installs.
_MODULES = {"onnx": ("tf2onnx", "onnxruntime"), "litert": ("ai_edge_litert",)}


def export(
    run: str = "pretrained",
    *,
    output: str,
    format: Literal["saved_model", "onnx", "litert"] = "saved_model",
    max_input_points: int | None = None,
    max_output_points: int | None = None,
    input_points: int | None = None,
    num_points: int | None = None,
) -> dict[str, Any]:
    """Writes a model for a server or a device, as the next version in a folder.

    Args:
        run: The run folder. Without it, the shipped upsampler.
        output: The folder of the numbered versions, which TF Serving can watch.
        format: A SavedModel, or for an auto-encoder also ONNX or LiteRT, which need the extra of that name.
        max_input_points: The most points that a request may bring, over all its rows.
        max_output_points: The most points that a request may ask for, over all its rows.
        input_points: Accept only rows of this many points. Fix both sizes for server-side batching.
        num_points: Accept only requests for this many points.
    """
    check_folder(output)
    if format != "saved_model":
        if max_input_points or max_output_points:
            raise UserError(
                f"--format {format} takes no max_input_points or max_output_points: it checks no request."
            )
        return _export_for_devices(run, Path(output), format, input_points, num_points)

    from tfpcd.serving.export import export_model, with_defaults
    from tfpcd.serving.limits import Limits
    from tfpcd.tasks import load

    limits = Limits(max_input_points, max_output_points, input_points, num_points)
    model = load(run)
    limits = with_defaults(limits, model)
    path = export_model(model, Path(output), limits)
    return {"saved_model": str(path), **{name: size for name, size in asdict(limits).items() if size}}


def _export_for_devices(
    run: str, output: Path, kind: str, input_points: int | None, num_points: int | None
) -> dict[str, Any]:
    if kind not in _MODULES:
        raise UserError(f"format must be saved_model, onnx or litert, not {kind!r}.")
    if not all(map(find_spec, _MODULES[kind])):
        raise UserError(f"--format {kind} needs an extra: pip install 'tfpcd[{kind}]'")

    from tfpcd.autoencoder.portable import portable_functions
    from tfpcd.autoencoder.trained import TrainedAutoEncoder
    from tfpcd.serving.limits import Limits
    from tfpcd.serving.portable import export_portable
    from tfpcd.tasks import load

    model = load(run)
    if not isinstance(model, TrainedAutoEncoder):
        raise UserError(f"--format {kind} is for auto-encoders, and {model.run.path} is {model.description}.")
    if model.network.decoder.fixed_count:
        num_points = model.output_count(num_points)
    limits = Limits(input_points=input_points, num_points=num_points)
    files = export_portable(model, portable_functions(model.network, limits), kind, output, limits)
    return {name: str(path) for name, path in files.items()} | {
        name: size for name, size in asdict(limits).items() if size
    }
