"""The losses for `model.compile`. A target may be ragged. Its channels beyond the output's are ignored."""

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

from tfpcd.losses.chamfer import chamfer_distance, density_aware_chamfer
from tfpcd.losses.earth_movers import earth_movers_distance
from tfpcd.ops.padding import padded


class _CloudLoss(keras.losses.Loss):
    def __init__(self, distance: Callable[..., tf.Tensor], options: dict[str, Any], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._distance, self._options = distance, options

    def call(self, y_true: tf.Tensor, y_pred: tf.Tensor) -> tf.Tensor:
        target, lengths = padded(y_true)
        return self._distance(target[..., : y_pred.shape[-1]], y_pred, a_lengths=lengths, **self._options)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), **self._options}


@keras.saving.register_keras_serializable("tfpcd")
class ChamferLoss(_CloudLoss):
    """`chamfer_distance` as a Keras loss."""

    def __init__(self, squared: bool = True, name: str = "chamfer", **kwargs: Any) -> None:
        super().__init__(chamfer_distance, {"squared": squared}, name=name, **kwargs)


@keras.saving.register_keras_serializable("tfpcd")
class DensityAwareChamferLoss(_CloudLoss):
    """`density_aware_chamfer` as a Keras loss, with an `alpha` that suits training on shapes of unit size."""

    def __init__(self, alpha: float = 40.0, name: str = "density_aware_chamfer", **kwargs: Any) -> None:
        super().__init__(density_aware_chamfer, {"alpha": alpha}, name=name, **kwargs)


@keras.saving.register_keras_serializable("tfpcd")
class EarthMoversLoss(_CloudLoss):
    """`earth_movers_distance` as a Keras loss."""

    def __init__(self, iterations: int = 300, name: str = "earth_movers", **kwargs: Any) -> None:
        super().__init__(earth_movers_distance, {"iterations": iterations}, name=name, **kwargs)
