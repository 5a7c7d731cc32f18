"""Process-wide settings. The commands apply them; importing the library never does."""

import ctypes
import gc
import logging
import os
import platform
import sys
import tempfile
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

from tfpcd.devices import gpu_notice

_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8


def keep_freed_memory() -> None:
    """Makes glibc reuse freed memory: page faults on fresh tensors cost more than a step's arithmetic."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_MAX, 0)
        mallopt(_M_TRIM_THRESHOLD, -1)
        mallopt(_M_ARENA_MAX, 1)


def give_memory_back() -> None:
    """Returns to the system what `keep_freed_memory` has kept so far."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def use_wide_vectors() -> None:
    """Lets XLA use AVX-512 where the processor has it. It must come before TensorFlow is imported."""
    os.environ["XLA_FLAGS"] = f"--xla_cpu_prefer_vector_width=512 {os.environ.get('XLA_FLAGS', '')}"


def grow_gpu_memory() -> None:
    """Makes TensorFlow take a GPU's memory as it needs it, instead of all at once."""
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")


def tune_for_training() -> None:
    """Uses oneDNN's faster matrix products, which TensorFlow chooses by itself only on newer processors."""
    if platform.system() == "Linux" and platform.machine() == "x86_64":
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")


def tune_for_scans() -> None:
    """Suits the surface model, whose tiles keep the cores busy, and whose tensors differ in size."""
    os.environ.setdefault("TF_NUM_INTRAOP_THREADS", "1")
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")  # The KD-tree's idle threads would else spin.
    # oneDNN keeps a kernel for each size that it meets, so memory would grow from scan to scan.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")


class _QuietLoader(SourceFileLoader):
    """Imports TensorFlow without its start-up messages, and without collecting garbage meanwhile."""

    @classmethod
    def find_spec(cls, name: str, *_: Any) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name) if name == "tensorflow" else None
        if spec and spec.origin:
            spec.loader = cls(name, spec.origin)
        return spec

    def exec_module(self, module: ModuleType) -> None:
        os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
        sys.stderr.flush()
        stderr = os.dup(2)
        gc.disable()  # Passes over its million objects would take a third of the import, and more at exit.
        # Some messages are written by native code before its logging is set up.
        with tempfile.TemporaryFile() as sink:
            os.dup2(sink.fileno(), 2)
            try:
                super().exec_module(module)
                sys.modules[self.name].config.list_physical_devices()
            finally:
                os.dup2(stderr, 2)
                os.close(stderr)
                gc.freeze()
                gc.enable()
        for name in ("tensorflow", "absl"):
            logging.getLogger(name).setLevel(logging.ERROR)
        if message := gpu_notice(sys.modules[self.name]):  # In place of the messages that were hidden.
            print(message, file=sys.stderr)


def import_tensorflow_quietly() -> None:
    """Applies when something first needs TensorFlow, and only if TF_CPP_MIN_LOG_LEVEL is not set."""
    if "TF_CPP_MIN_LOG_LEVEL" not in os.environ:
        sys.meta_path.insert(0, _QuietLoader)


def tune(*, for_scans: bool = False, quiet: bool = True) -> None:
    """The commands' settings. A script gets their speed by calling this before it loads TensorFlow.

    Args:
        for_scans: The process will upsample, denoise, find normals or mesh, and not train.
        quiet: Hide TensorFlow's start-up messages.
    """
    keep_freed_memory()
    use_wide_vectors()
    grow_gpu_memory()
    if for_scans:
        tune_for_scans()
    else:
        tune_for_training()
    if quiet:
        import_tensorflow_quietly()
