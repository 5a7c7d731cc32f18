"""The user's Keras callbacks, called as `model.fit` would call them."""

from collections.abc import Mapping, Sequence

import keras
import numpy as np

from tfpcd.errors import UserError
from tfpcd.runs.checkpoint import Progress


def check_callbacks(callbacks: Sequence[object]) -> None:
    for callback in callbacks:
        if not isinstance(callback, keras.callbacks.Callback):
            raise UserError(f"callbacks must be instances of keras.callbacks.Callback, not {callback!r}.")


class Callbacks:
    """Tells callbacks of a run's course, and notes in its `progress` what they decide.

    They may end the run, through `model.stop_training`, or set `model.optimizer.learning_rate`. A rate that
    they set takes the place of the schedule from then on. Their epochs and batches count from 0.
    """

    def __init__(
        self,
        callbacks: Sequence[keras.callbacks.Callback],
        network: keras.Model,
        optimizer: keras.optimizers.Optimizer,
        progress: Progress,
        *,
        epochs: int,
        per_epoch: int,
        may_steer: bool,
    ) -> None:
        self.per_epoch = per_epoch
        self.network, self.optimizer, self.progress, self.may_steer = network, optimizer, progress, may_steer
        network.optimizer, network.stop_training = optimizer, False
        self.list = keras.callbacks.CallbackList(
            list(callbacks), model=network, epochs=epochs, steps=self.per_epoch, verbose=0
        )
        self.logs: dict[str, float] = {}
        self.has_begun = False

    def before_step(self, rate: float) -> None:
        """`rate` is what the step will use, unless a callback sets another."""
        epoch, batch = divmod(self.progress.step, self.per_epoch)
        self.optimizer.learning_rate = rate
        if not self.has_begun:
            self.list.on_train_begin()
        if batch == 0 or not self.has_begun:
            self.list.on_epoch_begin(epoch)
        self.has_begun = True
        self.list.on_train_batch_begin(batch)
        self._note_decisions(rate)

    def after_step(self, rate: float, training: Mapping[str, float], validation: Mapping[str, float]) -> None:
        """`training` holds the epoch's mean losses so far, and `validation` any just measured."""
        epoch, batch = divmod(self.progress.step - 1, self.per_epoch)
        self.list.on_train_batch_end(batch, dict(training))
        if batch == self.per_epoch - 1:
            self.logs = {**training, **{f"val_{name}": value for name, value in validation.items()}}
            self.list.on_epoch_end(epoch, self.logs)
        self._note_decisions(rate)

    def end(self) -> None:
        self.list.on_train_end(self.logs)

    def _note_decisions(self, rate: float) -> None:
        now = float(self.optimizer.learning_rate.numpy())
        sets_rate = now != float(np.float32(rate))
        if (sets_rate or self.network.stop_training) and not self.may_steer:
            raise UserError(
                "A callback tried to stop training or to set the learning rate. Only the chief of TF_CONFIG "
                "runs callbacks, so there they can only watch."
            )
        if sets_rate:
            self.progress.rate = now
        self.progress.ended_early = bool(self.network.stop_training)
