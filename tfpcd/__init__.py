"""Point-cloud decoders that output any number of points.

Names load on first use, so `import tfpcd` does not import TensorFlow.
"""

import importlib
from typing import Any

__version__ = "0.2.0"

_HOMES = {
    "Cloud": "tfpcd.geometry.cloud",
    "Mesh": "tfpcd.geometry.cloud",
    "UserError": "tfpcd.errors",
    "load": "tfpcd.tasks",
    "read_cloud": "tfpcd.io",
    "write_cloud": "tfpcd.io",
    "write_mesh": "tfpcd.io",
}
_MODULES = ("alignment", "api", "layers", "losses", "metrics", "models", "process")
__all__ = [*_HOMES, *_MODULES, "upsample"]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(f"tfpcd.{name}")
    if name == "upsample":
        return importlib.import_module("tfpcd.api.upsampling").upsample_cloud
    if name in _HOMES:
        return getattr(importlib.import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'tfpcd' has no attribute {name!r}")
