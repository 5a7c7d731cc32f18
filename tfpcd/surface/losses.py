"""What the surface model is trained to lower. Lengths are in spacings of the support.

`lessons.py` describes the arrays of a batch.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import tensorflow as tf

from tfpcd.surface.layers import ERROR_FLOOR, Guide, Landing
from tfpcd.surface.neighbourhoods import neighbourhoods
from tfpcd.surface.support import Support
from tfpcd.surface.vectors import as_float, squared_length

if TYPE_CHECKING:
    from tfpcd.surface.network import CellNetwork

Tensors = Mapping[str, tf.Tensor]
_WEIGHTS = {
    "surface": 1,
    "bearing": 0.08,
    "error": 0.003,
    "foot": 0.1,
    "normal": 0.02,
    "area": 0.1,
    "mean": 0.15,
    "spread": 0.15,
    "pool": 0.1,
    "wire": 0.1,
    "foliage": 0.1,
    "link": 0.1,
}
# A cell counts by the outputs that it gets, within these bounds. An outlier's cell gets none, but must land.
_LEAST_SHARE, _MOST_SHARE = 0.25, 4
_LARGEST_AREA = 10
# Pooling too much loses detail for good, so it costs more than pooling too little.
_OVERPOOLING = 1.3


def surface_losses(network: "CellNetwork", batch: Tensors) -> dict[str, tf.Tensor]:
    """Each `[B]` loss by name, and their sum as `loss`."""
    scans = tf.shape(batch["points"])[0]
    flat = {}
    for name, values in batch.items():
        if name.endswith("neighbours"):
            values += values.shape[1] * tf.range(scans)[:, None, None]
        flat[name] = tf.reshape(values, [-1, *values.shape[2:]])

    losses = {}
    for terms, counted in (
        _cell_terms(network, flat),
        _gauge_terms(network, flat),
        _link_terms(network, flat),
    ):
        counted = tf.reshape(counted, [scans, -1])
        counted /= tf.maximum(tf.reduce_sum(counted, 1, keepdims=True), 1)
        for name, term in terms.items():
            losses[name] = _WEIGHTS[name] * tf.reduce_sum(counted * tf.reshape(term, tf.shape(counted)), 1)
    return {"loss": tf.add_n(list(losses.values())), **losses}


def _length(vectors: tf.Tensor) -> tf.Tensor:
    """With a gradient at zero."""
    return tf.sqrt(squared_length(vectors) + 1e-6)


def _cell_terms(network: "CellNetwork", truth: Tensors) -> tuple[Tensors, tf.Tensor]:
    support = Support(truth["points"], truth["counts"], truth["spreads"], truth["wire"] > 0, truth["foliage"])
    hoods = neighbourhoods(support, truth["neighbours"])
    cells, guesses = network.encode(hoods, chunked=False)
    to_local = hoods.axes / hoods.scale[:, None, None]
    foot, mean = tf.unstack(tf.stack([truth["foot"], truth["mean"]], 1) @ to_local, axis=1)
    normal = (truth["normal"][:, None] @ hoods.axes)[:, 0]
    spread = tf.matmul(to_local, truth["spread"], transpose_a=True) @ to_local
    area = tf.minimum(truth["area"] / tf.square(hoods.scale), _LARGEST_AREA)
    share = tf.minimum(area, _MOST_SHARE)

    guide = Guide(
        tf.transpose(cells.foot),
        tf.transpose(cells.normal),
        tf.transpose(hoods.extent),
        cells.gain,
        cells.shift,
    )
    landing = network.decoder.project(tf.transpose(truth["queries"] @ to_local), guide)
    landing = Landing(*map(tf.transpose, landing))
    errors = _length(landing.move - truth["moves"] @ to_local)
    sines = _length(tf.linalg.cross(landing.normal, truth["bearings"] @ hoods.axes))
    has_normal = squared_length(truth["bearings"]) > 0
    misjudged = tf.square(landing.log_error - tf.stop_gradient(tf.math.log(errors + ERROR_FLOOR)))
    misjudged += tf.square(
        landing.log_angle - tf.stop_gradient(tf.math.log(tf.where(has_normal, sines, 1) + ERROR_FLOOR))
    )
    spread_error = tf.matmul(cells.root, cells.root, transpose_b=True) - spread
    terms = {
        "surface": tf.maximum(share, _LEAST_SHARE) * tf.reduce_mean(errors, 1),
        "bearing": tf.reduce_mean(sines + sines * sines, 1),
        "error": tf.reduce_mean(misjudged, 1),
        "foot": sum(_length(guess.foot - foot) for guess in guesses),
        "normal": sum(_length(tf.linalg.cross(guess.normal, normal)) for guess in guesses),
        # The Poisson deviance, whose minimum is at the mean.
        "area": tf.exp(cells.log_area) - area - area * cells.log_area + tf.math.xlogy(area, area),
        "mean": share * _length(cells.mean - mean),
        "spread": share * tf.sqrt(tf.reduce_sum(tf.square(spread_error), [1, 2]) + 1e-6),
    }
    return terms, truth["counted"] * as_float(~hoods.loose)


def _gauge_terms(network: "CellNetwork", truth: Tensors) -> tuple[Tensors, tf.Tensor]:
    log_size, wire, foliage = network.gauge(truth["probe_features"], truth["probe_neighbours"])
    excess = log_size - truth["probe_log_size"]
    terms = {
        "pool": tf.maximum(_OVERPOOLING * excess, -excess),
        "wire": tf.nn.sigmoid_cross_entropy_with_logits(truth["probe_wire"], wire),
        "foliage": tf.nn.sigmoid_cross_entropy_with_logits(truth["probe_foliage"], foliage),
    }
    return terms, truth["probe_counted"]


def _link_terms(network: "CellNetwork", truth: Tensors) -> tuple[Tensors, tf.Tensor]:
    logits = network.linker(truth["link_features"])
    terms = {"link": tf.nn.sigmoid_cross_entropy_with_logits(truth["link_joined"], logits)}
    return terms, truth["link_counted"]
