"""From a config to a trained run folder."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

import keras
import tensorflow as tf

from tfpcd.config import Config
from tfpcd.errors import UserError
from tfpcd.layers import Decoder
from tfpcd.models import build_model
from tfpcd.pipelines.loading import load_examples
from tfpcd.progress import notice
from tfpcd.runs.checkpoint import load_checkpoint
from tfpcd.runs.folder import Run, existing_run, open_run
from tfpcd.training.failures import explained_failures
from tfpcd.training.loop import Trainer
from tfpcd.training.strategy import choose_strategy, in_cluster, is_chief
from tfpcd.training.workers import check_agreement


def new_model(run: Run, strategy: tf.distribute.Strategy, decoder: Decoder | None = None) -> keras.Model:
    """The run's model before its first step."""
    config, policy = run.config, keras.config.dtype_policy()
    keras.utils.set_random_seed(config.seed)
    keras.config.set_dtype_policy("mixed_bfloat16" if config.train.mixed_precision else "float32")
    try:
        with strategy.scope():
            model = build_model(config, run.channels, decoder)
    finally:
        keras.config.set_dtype_policy(policy)
    if config.init_from and is_chief(strategy) and not run.checkpoint.exists():
        try:
            source = open_run(config.init_from)
            if (kind := source.config.model.kind) != config.model.kind:
                raise UserError(f"{config.init_from} is an {kind}, and this run is an {config.model.kind}.")
            load_checkpoint(source.checkpoint, weights=model.weights)
        except UserError as error:
            raise UserError(f"Cannot use --init_from: {error}") from None
    return model


@contextmanager
def training_session(config: Config, folder: Path, decoder: Decoder | None) -> Iterator[tuple[Trainer, bool]]:
    """Opens or creates the run and locks it. Yields its trainer, and whether this process is the chief."""
    if stored := existing_run(folder, config):  # Refuses before the data is prepared, which can take long.
        config = replace(config, train=stored.config.train)
    examples = load_examples(config)
    run = Run(folder, config, examples.channels, examples.fingerprint)
    strategy = choose_strategy()
    chief = is_chief(strategy)
    with explained_failures(folder):
        if in_cluster(strategy):
            check_agreement(strategy, run)
        model = new_model(run, strategy, decoder)
    with run.claim() if chief else nullcontext(), explained_failures(folder):
        trainer = Trainer(run, model, examples, strategy)
        step, replicas = trainer.progress.step, strategy.num_replicas_in_sync
        state = "trained already" if step == trainer.total else f"resuming after step {step:,}"
        notice(
            f"{folder}: {sum(weight.numpy().size for weight in model.trainable_weights):,} parameters, "
            f"{len(examples.split.train):,} training shapes, {replicas} device{'s' * (replicas > 1)}"
            + (f", {state}" if step else "")
        )
        yield trainer, chief
