"""Recording what a part of the user's computes from fixed inputs and weights. See `tfpcd.runs.parts`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import keras
import numpy as np

_NUMBERS_KEPT = 24


def probe_input(*shape: int, seed: int = 0) -> np.ndarray:
    """Fixed numbers between -0.5 and 0.5."""
    return _generator(seed).uniform(-0.5, 0.5, shape).astype(np.float32)


def layer_record(layer: keras.layers.Layer, call: Callable[[bool], Any], training: bool) -> dict[str, Any]:
    """The record of a built layer, which `call(training)` applies. The layer is left as it was.

    With `training`, the record also covers what only training uses: dropout, say, and `add_loss`.
    """

    def respond() -> dict[str, Any]:
        with _fixed_variables(layer):
            responses = {"output": call(False)}
            if training:
                responses["training output"] = call(True)
                responses["added loss"] = sum(np.sum(loss) for loss in layer.losses)
        return responses

    return _record(layer, respond)


def function_record(function: Any, call: Callable[[], Any]) -> dict[str, Any]:
    """The record of a function without weights."""
    return _record(function, lambda: {"output": call()})


def _record(part: Any, respond: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """A response that is not the same twice, as with unseeded noise, says nothing and is left out."""
    first, second = ({kind: _few(values) for kind, values in respond().items()} for _ in range(2))
    responses = {
        kind: values.tolist()
        for kind, values in first.items()
        if np.isfinite(values).all() and np.allclose(values, second[kind], rtol=1e-4)
    }
    return {"name": getattr(part, "__name__", type(part).__name__), "responses": responses}


def _few(values: Any) -> np.ndarray:
    flat = np.asarray(values, np.float64).ravel()
    return flat[np.unique(np.linspace(0, len(flat) - 1, _NUMBERS_KEPT).astype(int))]


@contextmanager
def _fixed_variables(layer: keras.layers.Layer) -> Iterator[None]:
    """Gives the weights and seed generators values that depend only on their places, for a while."""
    before = [variable.numpy() for variable in layer.variables]
    try:
        for place, (variable, value) in enumerate(zip(layer.variables, before, strict=True)):
            variable.assign(_fixed_value(value, _generator(place)).astype(value.dtype))
        yield
    finally:
        for variable, value in zip(layer.variables, before, strict=True):
            variable.assign(value)


def _fixed_value(like: np.ndarray, rng: np.random.RandomState) -> np.ndarray:
    if like.dtype.kind != "f":
        return np.zeros_like(like)
    if like.ndim < 2:  # It may be a variance, so it is positive.
        return np.asarray(rng.uniform(0.1, 0.6, like.shape))
    inputs = like.size // like.shape[-1]
    return rng.uniform(-2, 2, like.shape) / np.sqrt(inputs)


def _generator(seed: int) -> np.random.RandomState:
    """NumPy promises that this one's numbers never change, which it does not of `default_rng`."""
    return np.random.RandomState(seed)
