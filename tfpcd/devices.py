"""Telling the user what TensorFlow computes on, and why that is not a GPU that the machine has."""

import ctypes
import os
import shutil
from pathlib import Path
from types import ModuleType


def gpu_notice(tensorflow: ModuleType) -> str | None:
    """A sentence on the GPUs that are used, or on why none is. None on a machine without one."""
    if count := len(tensorflow.config.list_physical_devices("GPU")):
        return "Using the GPU." if count == 1 else f"{count} GPUs are available."
    if not _has_nvidia_gpu():
        return None
    return f"Using the CPU, not the GPU: {_obstacle(tensorflow)}"


def _has_nvidia_gpu() -> bool:
    return Path("/proc/driver/nvidia").exists() or shutil.which("nvidia-smi") is not None


def _obstacle(tensorflow: ModuleType) -> str:
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) in ("", "-1"):
        return f'CUDA_VISIBLE_DEVICES is "{visible}".'
    if not tensorflow.test.is_built_with_cuda():
        return "this TensorFlow was built without CUDA."
    try:
        status = ctypes.CDLL("libcuda.so.1").cuInit(0)
    except OSError:
        return "the driver's library libcuda.so.1 cannot be loaded."
    if status:
        return f"the driver does not start (CUDA error {status}). See what nvidia-smi says."
    return (
        "TensorFlow cannot load its CUDA libraries. Install tfpcd's `gpu` extra, or set "
        "TF_CPP_MIN_LOG_LEVEL=0 to see TensorFlow's own messages."
    )
