"""Runs SavedModels as TF Serving does: in a C session with XLA disabled, without importing tensorflow.

It reads pickled lists of (folder, feeds, fetches) from standard input, runs each list's requests in threads
of their own, and writes the pickled answers. A refusal is answered as (status code, message).
"""

import ctypes
import functools
import importlib.util
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from ctypes import c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path

import numpy as np

HOME = Path(importlib.util.find_spec("tensorflow").origin).parent
ctypes.CDLL(HOME / "libtensorflow_framework.so.2", ctypes.RTLD_GLOBAL)
LIBRARY = ctypes.CDLL(HOME / "libtensorflow_cc.so.2", ctypes.RTLD_GLOBAL)
LIBRARY._ZN10tensorflow21DisableXlaCompilationEv()
# By their numbers in TF_DataType.
TYPES = {1: np.dtype("float32"), 2: np.dtype("float64"), 3: np.dtype("int32"), 10: np.dtype("bool")}
NUMBERS = {dtype: number for number, dtype in TYPES.items()}


class Handle(c_void_p):
    """A pointer that ctypes does not turn into a Python integer."""


class Output(ctypes.Structure):
    _fields_ = [("operation", Handle), ("index", c_int)]


def call(name, *arguments, returns=Handle):
    function = LIBRARY[f"TF_{name}"]
    function.restype = returns
    return function(*arguments)


def failure(status):
    code = call("GetCode", status, returns=c_int)
    return code and (code, call("Message", status, returns=c_char_p).decode())


@functools.cache
def load(folder):
    graph, status, tags = call("NewGraph"), call("NewStatus"), (c_char_p * 1)(b"serve")
    options = call("NewSessionOptions")
    session = call("LoadSessionFromSavedModel", options, None, folder.encode(), tags, 1, graph, None, status)
    assert not failure(status), failure(status)
    return session, graph


def outputs(graph, names):
    parts = [name.split(":") for name in names]
    found = [Output(call("GraphOperationByName", graph, op.encode()), int(index)) for op, index in parts]
    return (Output * len(found))(*found)


def to_tensor(array):
    shape, size = (c_int64 * array.ndim)(*array.shape), c_size_t(array.nbytes)
    tensor = call("AllocateTensor", NUMBERS[array.dtype], shape, array.ndim, size)
    ctypes.memmove(call("TensorData", tensor), array.tobytes(), array.nbytes)
    return tensor


def to_array(tensor):
    shape = [call("Dim", tensor, i, returns=c_int64) for i in range(call("NumDims", tensor, returns=c_int))]
    data = ctypes.string_at(call("TensorData", tensor), call("TensorByteSize", tensor, returns=c_size_t))
    return np.frombuffer(data, TYPES[call("TensorType", tensor, returns=c_int)]).reshape(shape)


def run(request):
    folder, feeds, fetches = request
    (session, graph), status = load(folder), call("NewStatus")
    values, results = (Handle * len(feeds))(*map(to_tensor, feeds.values())), (Handle * len(fetches))()
    fed = outputs(graph, feeds), values, len(feeds)
    fetched = outputs(graph, fetches.values()), results, len(fetches)
    call("SessionRun", session, None, *fed, *fetched, None, 0, None, status, returns=None)
    return failure(status) or dict(zip(fetches, map(to_array, results), strict=True))


if __name__ == "__main__":
    while sys.stdin.buffer.peek(1):
        requests = pickle.load(sys.stdin.buffer)
        load(requests[0][0])
        with ThreadPoolExecutor(len(requests)) as threads:
            pickle.dump(list(threads.map(run, requests)), sys.stdout.buffer)
        sys.stdout.buffer.flush()
