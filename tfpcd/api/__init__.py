"""One function a command. Each returns what `--json true` prints, and loads on first use."""

import lazy_loader

# Each command's line in `tfpcd --help`. Its module is named in `__init__.pyi`.
COMMANDS = {
    "train": "Train or resume a run, then evaluate and export it.",
    "prepare": "Turn meshes or clouds into a prepared dataset.",
    "evaluate": "Score a run on its test shapes, class by class.",
    "export": "Write a run, or the shipped upsampler, for a server or a device.",
    "reconstruct": "Auto-encode files to any number of points.",
    "upsample": "Densify scans.",
    "denoise": "Move the points of scans onto their surfaces.",
    "normals": "Add oriented normals to scans.",
    "mesh": "Turn scans into triangle meshes.",
    "compare": "Measure a cloud against a cloud or a mesh.",
    "encode": "Turn files into an array of latents, and a TensorBoard projector.",
    "interpolate": "Morph one shape into another through the latent.",
    "anomalies": "Pass or fail files against good parts, and show where they differ.",
    "noise": "Draw what each channel of a decoder's noise does.",
    "sweep": "Train or resume a grid of runs, then report on them.",
    "report": "Turn runs or a sweep into Markdown, CSV and figures.",
}
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
