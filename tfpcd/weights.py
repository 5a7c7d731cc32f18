"""The names of a network's weights, and which of them Muon updates."""

from collections.abc import Iterator, Mapping
from typing import Any

import keras


def named_weights(network: keras.layers.Layer) -> dict[str, keras.Variable]:
    """Every weight by the attributes that lead to it, such as `encoder/network/blocks/0/kernel`.

    Keras' own paths would not do: they are not unique, and they count the layers that the process has made.
    A weight that no public attribute leads to is named by its place among such weights of the nearest layer
    that one does lead to, as in `decoder/hidden/unnamed/0`.
    """
    names: dict[int, str] = {}
    for path, item in _walk(network, "", set()):
        if isinstance(item, keras.Variable):
            names[id(item)] = path
        else:
            unreached = [weight for weight in item.weights if id(weight) not in names]
            names |= {id(weight): f"{path}/unnamed/{i}" for i, weight in enumerate(unreached)}
    return {names[id(weight)].removeprefix("/"): weight for weight in network.weights}


def all_layers(network: keras.layers.Layer) -> list[keras.layers.Layer]:
    """The network and every layer in it, each once."""
    return list(network._flatten_layers())  # Keras has no public way to reach those of a plain layer.


def muon_weights(network: keras.layers.Layer) -> list[keras.Variable]:
    """The hidden matrices: every trainable matrix but those that its layer lists in `adam_weights`.

    Muon orthogonalises each update, which suits neither embeddings nor output layers (Jordan et al.,
    "Muon: An optimizer for hidden layers in neural networks", 2024).
    """
    for_adam = {id(weight) for layer in all_layers(network) for weight in getattr(layer, "adam_weights", ())}
    return [weight for weight in network.trainable_weights if weight.ndim == 2 and id(weight) not in for_adam]


def count_parameters(network: keras.layers.Layer) -> int:
    """The trainable numbers."""
    return sum(weight.numpy().size for weight in network.trainable_weights)


def _walk(item: Any, path: str, seen: set[int]) -> Iterator[tuple[str, Any]]:
    """The variables and layers in `item`, each once, with its path. A layer comes after all that it holds."""
    if id(item) in seen:
        return
    seen.add(id(item))
    for key, child in _children(item).items():
        yield from _walk(child, f"{path}/{key}", seen)
    if isinstance(item, keras.Variable | keras.layers.Layer):
        yield path, item


def _children(item: Any) -> Mapping[Any, Any]:
    if isinstance(item, keras.layers.Layer):
        return {name: value for name, value in vars(item).items() if not name.startswith("_")}
    if isinstance(item, list | tuple):
        return dict(enumerate(item))
    return item if isinstance(item, Mapping) else {}
