"""The one training loop."""

import math
import signal
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, nullcontext

import keras
import tensorflow as tf

from tfpcd.errors import Stopped, UserError
from tfpcd.progress import progress_bar
from tfpcd.runs.checkpoint import Checkpoint, Progress, values_of, write_checkpoint
from tfpcd.runs.folder import Run
from tfpcd.signals import collecting_stops
from tfpcd.task import Examples, Task
from tfpcd.training.batches import held_out_batches, steps_per_epoch, training_batches
from tfpcd.training.optimizers import learning_rate, make_optimizer, named_state
from tfpcd.training.step import make_step
from tfpcd.training.strategy import in_cluster, is_chief
from tfpcd.training.summaries import Summaries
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
            optimizer = make_optimizer(self.config, model)
        self.weights, self.optimizer_state = named_weights(model), named_state(optimizer, model)
        self.chief = is_chief(strategy)
        self.progress = Progress()
        if self.chief and run.checkpoint.exists():
            self.progress = task.restore(run, model, self.optimizer_state)
        if in_cluster(strategy):
            variables = [*self.weights.values(), *self.optimizer_state.values()]
            self.progress.step = follow_chief(strategy, self.progress.step, variables)
        self.per_epoch = steps_per_epoch(examples, run.config)
        self.total = self.per_epoch * self.config.epochs
        self.step = make_step(model, optimizer, strategy, self._dataset().element_spec, self.config.xla)
        self.held_out = held_out_batches(examples, examples.split.validation, self.config.batch_size)
        self.score = tf.function(
            lambda batch: model.score(batch, False), [self.held_out.element_spec], autograph=False
        )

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

    def fit(self) -> Progress:
        """Trains to the last step.

        Raises:
            UserError: The loss stopped being finite.
            Stopped: A signal came. The checkpoint holds every finished step.
        """
        if self.progress.step == self.total:
            return self.progress
        try:
            with collecting_stops() as signals, self._summaries() as summaries:
                self._fit(signals, summaries)
        except FloatingPointError as error:
            kept = "The last good checkpoint is kept. " if self.run.checkpoint.exists() else ""
            raise UserError(
                f"{error} after step {self.progress.step} of {self.run.path}. {kept}"
                "Try a lower train.learning_rate, in a new --output."
            ) from None
        if signals:  # It came during the last step.
            raise self._stopped(signals)
        return self.progress

    def _stopped(self, signals: list[int]) -> Stopped:
        """The list is empty if the signal went to another worker."""
        message = f"Stopped after step {self.progress.step}. The same command goes on from there."
        return Stopped(signals[0] if signals else signal.SIGTERM, message)

    def _summaries(self) -> AbstractContextManager[Summaries | None]:
        if not self.chief:
            return nullcontext()
        previews = self.task.previews(self.model, self.examples)
        return closing(Summaries(self.run, previews, self.progress.step, self.total))

    def _save(self) -> None:
        self.run.upgrade()
        checkpoint = Checkpoint(self.progress, values_of(self.weights), values_of(self.optimizer_state))
        write_checkpoint(self.run.checkpoint, checkpoint)

    def _fit(self, signals: list[int], summaries: Summaries | None) -> None:
        progress, batches = self.progress, self.batches()
        saved = ticked = time.monotonic()
        with progress_bar("Training", self.total, progress.step) as advance:
            while progress.step < self.total:
                rate = learning_rate(self.config, progress.step, self.total)
                result = self.step(next(batches), tf.constant(rate), tf.constant(float(bool(signals))))
                sums = {name: float(value) for name, value in result.items()}
                stop = sums.pop("stop") > 0
                if not math.isfinite(sums["loss"]):
                    raise FloatingPointError("The loss is not finite")
                progress.step += 1
                progress.sums = {name: progress.sums.get(name, 0.0) + value for name, value in sums.items()}
                epoch = (progress.step - 1) // self.per_epoch + 1
                mean = progress.sums["loss"] / progress.sums["shapes"]
                advance(note=f"epoch {epoch}/{self.config.epochs}, loss {mean:.4g}")
                now = time.monotonic()
                progress.seconds += now - ticked
                if summaries:
                    summaries.step(progress.step, sums, rate, now - ticked)
                epoch_ended = progress.step % self.per_epoch == 0
                if epoch_ended:
                    self._end_epoch(epoch, summaries)
                if self.chief and (stop or epoch_ended or now - saved > CHECKPOINT_SECONDS):
                    self._save()
                    saved = now
                if stop:
                    raise self._stopped(signals)
                ticked = time.monotonic()

    def _end_epoch(self, epoch: int, summaries: Summaries | None) -> None:
        progress, held_out = self.progress, self.examples.split.validation
        row = {"epoch": epoch, "train_loss": progress.sums["loss"] / progress.sums["shapes"]}
        due = epoch % self.config.validate_every == 0 or epoch == self.config.epochs
        if summaries and due:
            means: Counter[str] = Counter()
            for batch in self.held_out:
                means.update(
                    {k: float(tf.reduce_sum(v)) / len(held_out) for k, v in self.score(batch).items()}
                )
            if not math.isfinite(means["loss"]):
                raise FloatingPointError("The validation loss is not finite")
            row |= {f"validation_{name}": value for name, value in means.items()}
            summaries.epoch(progress.step, means)
        progress.history.append(row)
        progress.sums = {}
