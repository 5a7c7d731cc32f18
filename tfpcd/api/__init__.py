"""One function a command. Each returns what `--json true` prints, and loads on first use."""

import importlib
from typing import Any

# Command: its module, and its line in `tfpcd --help`.
COMMANDS = {
    "train": ("training", "Train or resume a run, then evaluate and export it."),
    "prepare": ("preparation", "Turn meshes or clouds into a prepared dataset."),
    "evaluate": ("runs", "Score a run on its test shapes, class by class."),
    "export": ("serving", "Write a SavedModel of a run, or of the shipped upsampler."),
    "reconstruct": ("runs", "Auto-encode files to any number of points."),
    "upsample": ("upsampling", "Densify scans."),
    "compare": ("comparison", "Measure a cloud against a cloud or a mesh."),
    "encode": ("latents", "Turn files into an array of latents, and a TensorBoard projector."),
    "interpolate": ("latents", "Morph one shape into another through the latent."),
    "anomalies": ("latents", "Rank files by reconstruction error, and colour their points by it."),
    "noise": ("experiments", "Draw what each channel of a decoder's noise does."),
    "sweep": ("experiments", "Train or resume a grid of runs, then report on them."),
    "report": ("experiments", "Turn runs or a sweep into Markdown, CSV and figures."),
}
__all__ = list(COMMANDS)


def __getattr__(name: str) -> Any:
    if name not in COMMANDS:
        raise AttributeError(f"module 'tfpcd.api' has no attribute {name!r}")
    return getattr(importlib.import_module(f"tfpcd.api.{COMMANDS[name][0]}"), name)
