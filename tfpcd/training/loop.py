"""The one training loop."""

import math
import signal
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, nullcontext

import keras
import numpy as np
import tensorflow as tf

from tfpcd.errors import Stopped, UserError
from tfpcd.progress import progress_bar
from tfpcd.runs.checkpoint import Arrays, Checkpoint, Progress, read_checkpoint, values_of, write_checkpoint
from tfpcd.runs.folder import Run
from tfpcd.signals import collecting_stops
from tfpcd.task import Examples, Task
from tfpcd.training.batches import steps_per_epoch, training_batches
from tfpcd.training.callbacks import Callbacks
from tfpcd.training.optimizers import learning_rate, make_optimizer, named_state
from tfpcd.training.step import make_step
from tfpcd.training.strategy import in_cluster, is_chief
from tfpcd.training.summaries import Summaries
from tfpcd.training.validation import Validator, is_validation_step
from tfpcd.training.workers import follow_chief
from tfpcd.weights import named_weights

CHECKPOINT_SECONDS = 20


class Trainer:
    """Fits a model to a run's examples, from the run's checkpoint if it has one."""

    def __init__(
        self, task: Task, run: Run, model: keras.Model, examples: Examples, strategy: tf.distribute.Strategy
    ) -> None:
        self.task, self.run, self.model, self.examples, self.strategy = task, run, model, examples, strategy
        self.config = run.config.train
        with strategy.scope():
            self.optimizer = make_optimizer(self.config, model)
        self.weights = named_weights(model)
        self.optimizer_state = named_state(self.optimizer, model)
        self.chief = is_chief(strategy)
        self.progress, self.best = Progress(), Arrays()
        if self.chief and run.checkpoint.exists():
            self.progress = task.restore(run, model, self.optimizer_state)
            if self.progress.best_step:
                self.best = read_checkpoint(run.checkpoint).kept_weights
        if in_cluster(strategy):
            variables = [*self.weights.values(), *self.optimizer_state.values()]
            self.progress.step = follow_chief(strategy, self.progress.step, variables)
        self.per_epoch = steps_per_epoch(examples, run.config)
        self.total = self.per_epoch * self.config.epochs
        self.step = make_step(model, self.optimizer, strategy, self._dataset().element_spec, self.config.xla)
        self.validate = Validator(model, examples, self.config.batch_size)

    @property
    def is_finished(self) -> bool:
        return self.progress.step == self.total or self.progress.ended_early

    def batches(self) -> Iterator[dict[str, tf.Tensor]]:
        """The batches of the steps that are left."""
        return iter(self._dataset())

    def _dataset(self) -> tf.distribute.DistributedDataset:
        # Fetching to a device resets glibc's trim threshold, which would undo `keep_freed_memory`.
        on_gpu = bool(tf.config.get_visible_devices("GPU"))
        return self.strategy.distribute_datasets_from_function(
            lambda context: training_batches(self.examples, self.run.config, self.progress.step, context),
            tf.distribute.InputOptions(experimental_fetch_to_device=on_gpu),
        )

    def fit(self, callbacks: Sequence[keras.callbacks.Callback] = ()) -> Progress:
        """Trains to the last step, or until a callback ends the run.

        Raises:
            UserError: The loss stopped being finite.
            Stopped: A signal came. The checkpoint holds every finished step.
        """
        if self.is_finished:
            return self.progress
        try:
            with collecting_stops() as signals, self._summaries() as summaries:
                self._fit(signals, summaries, self._callbacks(callbacks))
        except FloatingPointError as error:
            kept = "The last good checkpoint is kept. " if self.run.checkpoint.exists() else ""
            raise UserError(
                f"{error} after step {self.progress.step} of {self.run.path}. {kept}"
                "Try a lower train.learning_rate, in a new --output."
            ) from None
        if signals:  # It came during the last step.
            raise self._stopped(signals)
        return self.progress

    def _fit(self, signals: list[int], summaries: Summaries | None, callbacks: Callbacks | None) -> None:
        progress = self.progress
        batches = self.batches()
        saved = time.monotonic()
        with progress_bar("Training", self.total, progress.step) as advance:
            while not self.is_finished:
                if callbacks:
                    callbacks.before_step(self._rate())
                rate = self._rate()
                must_stop = self._update(batches, rate, bool(signals), summaries)
                epoch = (progress.step - 1) // self.per_epoch + 1
                means = progress.mean_losses()
                advance(note=f"epoch {epoch}/{self.config.epochs}, loss {means['loss']:.4g}")

                epoch_ended = progress.step % self.per_epoch == 0
                is_due = is_validation_step(self.config, progress.step, self.per_epoch)
                validation = {}
                if summaries and (is_due or (callbacks and epoch_ended)):  # Callbacks expect a val_loss.
                    validation = self._validate(summaries)
                if epoch_ended:
                    progress.end_epoch(epoch, validation)
                if callbacks:
                    self._tell(callbacks, rate, means, validation, summaries)

                is_overdue = time.monotonic() - saved > CHECKPOINT_SECONDS
                if self.chief and (must_stop or epoch_ended or is_overdue or self.is_finished):
                    self._save()
                    saved = time.monotonic()
                if must_stop:
                    raise self._stopped(signals)

    def _rate(self) -> float:
        if self.progress.rate is not None:
            return self.progress.rate
        return learning_rate(self.config, self.progress.step, self.total)

    def _update(
        self, batches: Iterator[dict[str, tf.Tensor]], rate: float, wish: bool, summaries: Summaries | None
    ) -> bool:
        """Makes one step, and returns whether this worker or any other has the `wish` to stop."""
        started = time.monotonic()
        result = self.step(next(batches), tf.constant(rate), tf.constant(float(wish)))
        sums = {name: float(value) for name, value in result.items()}
        must_stop = sums.pop("stop") > 0
        if not math.isfinite(sums["loss"]):
            raise FloatingPointError("The loss is not finite")
        seconds = time.monotonic() - started
        self.progress.add_step(sums, seconds)
        if summaries:
            summaries.step(self.progress.step, sums, rate, seconds)
        return must_stop

    def _validate(self, summaries: Summaries) -> dict[str, float]:
        """The validation losses. The weights that give the lowest are kept."""
        progress = self.progress
        losses = self.validate()
        if losses and (progress.best_loss is None or losses["loss"] <= progress.best_loss):
            progress.best_step = progress.step
            progress.best_loss = losses["loss"]
            self.best = values_of(self.weights)
        summaries.validation(progress.step, losses)
        return losses

    def _tell(
        self,
        callbacks: Callbacks,
        rate: float,
        means: dict[str, float],
        validation: dict[str, float],
        summaries: Summaries | None,
    ) -> None:
        """Tells the callbacks of a step, and of the end of the run if that has come."""
        callbacks.after_step(rate, means, validation)
        if self.is_finished:
            callbacks.end()
            if summaries:  # They may have ended the run between validations, or changed its weights.
                self._validate(summaries)

    def _save(self) -> None:
        self.run.upgrade()
        weights = values_of(self.weights)
        is_best = all(np.array_equal(weights[name], values) for name, values in self.best.items())
        best = {} if is_best else self.best
        write_checkpoint(
            self.run.checkpoint, Checkpoint(self.progress, weights, values_of(self.optimizer_state), best)
        )

    def _stopped(self, signals: list[int]) -> Stopped:
        """The list is empty if the signal went to another worker."""
        message = f"Stopped after step {self.progress.step}. The same command goes on from there."
        return Stopped(signals[0] if signals else signal.SIGTERM, message)

    def _summaries(self) -> AbstractContextManager[Summaries | None]:
        if not self.chief:
            return nullcontext()
        previews = self.task.previews(self.model, self.examples)
        return closing(Summaries(self.run, previews, self.progress.step, self.total))

    def _callbacks(self, callbacks: Sequence[keras.callbacks.Callback]) -> Callbacks | None:
        if not (callbacks and self.chief):
            return None
        return Callbacks(
            callbacks,
            self.model,
            self.optimizer,
            self.progress,
            epochs=self.config.epochs,
            per_epoch=self.per_epoch,
            may_steer=not in_cluster(self.strategy),
        )
