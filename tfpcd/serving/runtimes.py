"""ONNX and LiteRT: converting a function to a file's content, and running that in its own runtime."""

from collections.abc import Callable
from typing import Any, NamedTuple

import tensorflow as tf

from tfpcd.serving.checking import Arrays

# The first with the bitwise operations that the noise needs.
_ONNX_OPSET = 18


class Runtime(NamedTuple):
    """A format's `title` and file `suffix`, how to `convert` a function, and how to `open` the result."""

    title: str
    suffix: str
    convert: Callable[[Any], bytes]
    open: Callable[[bytes], Callable[[Arrays], Arrays]]


def _to_onnx(function: Any) -> bytes:
    import tf2onnx

    model, _ = tf2onnx.convert.from_function(function, function.input_signature, opset=_ONNX_OPSET)
    return model.SerializeToString()


def _open_onnx(content: bytes) -> Callable[[Arrays], Arrays]:
    import onnxruntime

    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    names = [output.name for output in session.get_outputs()]
    return lambda inputs: dict(zip(names, session.run(names, inputs), strict=True))


def _to_litert(function: Any) -> bytes:
    concrete, module = function.get_concrete_function(), tf.Module()
    module.weights = list(concrete.variables)
    return tf.lite.TFLiteConverter.from_concrete_functions([concrete], module).convert()


def _open_litert(content: bytes) -> Callable[[Arrays], Arrays]:
    from ai_edge_litert.interpreter import Interpreter

    runner = Interpreter(model_content=content).get_signature_runner()
    return lambda inputs: runner(**inputs)


RUNTIMES = {
    "onnx": Runtime("ONNX", ".onnx", _to_onnx, _open_onnx),
    "litert": Runtime("LiteRT", ".tflite", _to_litert, _open_litert),
}
