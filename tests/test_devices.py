import os
from types import SimpleNamespace

import pytest

from tfpcd import devices, process


def tensorflow(gpus=0, with_cuda=True):
    return SimpleNamespace(
        config=SimpleNamespace(list_physical_devices=lambda kind: [kind] * gpus),
        test=SimpleNamespace(is_built_with_cuda=lambda: with_cuda),
    )


def driver(status):
    def load(name):
        if status is None:
            raise OSError(name)
        return SimpleNamespace(cuInit=lambda flags: status)

    return load


@pytest.mark.parametrize(
    ("module", "status", "words"),
    [
        (tensorflow(gpus=1), 0, "Using the GPU"),
        (tensorflow(with_cuda=False), 0, "built without CUDA"),
        (tensorflow(), None, "libcuda.so.1 cannot be loaded"),
        (tensorflow(), 803, "CUDA error 803"),
        (tensorflow(), 0, "cannot load its CUDA libraries"),
    ],
)
def test_beside_a_gpu_the_notice_says_whether_it_is_used_and_why_not(module, status, words, monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(devices, "_has_nvidia_gpu", lambda: True)
    monkeypatch.setattr(devices, "ctypes", SimpleNamespace(CDLL=driver(status)))
    assert words in devices.gpu_notice(module)


def test_a_machine_without_a_gpu_gets_no_notice(monkeypatch):
    monkeypatch.setattr(devices, "_has_nvidia_gpu", lambda: False)
    assert devices.gpu_notice(tensorflow()) is None


def test_every_command_takes_gpu_memory_as_it_needs_it(monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    for step in ("keep_freed_memory", "import_tensorflow_quietly"):
        monkeypatch.setattr(process, step, lambda: None)
    process.tune()
    assert os.environ["TF_FORCE_GPU_ALLOW_GROWTH"] == "true"


@pytest.mark.parametrize("for_scans", [False, True])
def test_only_scans_get_one_thread_an_op_and_no_cache_of_kernels(monkeypatch, for_scans):
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(process, "keep_freed_memory", lambda: None)
    process.tune(for_scans=for_scans, quiet=False)
    assert os.environ.get("TF_NUM_INTRAOP_THREADS") == ("1" if for_scans else None)
    assert (os.environ.get("TF_ENABLE_ONEDNN_OPTS") == "0") == for_scans
