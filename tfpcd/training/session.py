"""From a config to a trained run folder."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

import keras
import tensorflow as tf

from tfpcd.config import PRETRAINED, Config
from tfpcd.datasets import Roster
from tfpcd.errors import UserError
from tfpcd.progress import notice
from tfpcd.runs.checkpoint import Checkpoint, Progress, values_of, write_checkpoint
from tfpcd.runs.folder import ROSTER, Run, existing_run, open_run
from tfpcd.task import Task
from tfpcd.training.failures import explained_failures
from tfpcd.training.loop import Trainer
from tfpcd.training.strategy import choose_strategy, in_cluster, is_chief
from tfpcd.training.workers import check_agreement
from tfpcd.weights import count_parameters


def new_network(task: Task, run: Run, strategy: tf.distribute.Strategy) -> keras.Model:
    """The run's network before its first step, with the weights of `init_from` if the config names a run."""
    config = run.config
    policy = keras.config.dtype_policy()
    keras.utils.set_random_seed(config.seed)
    keras.config.set_dtype_policy("mixed_bfloat16" if config.train.mixed_precision else "float32")
    try:
        with strategy.scope():
            network = task.network(run.channels)
    finally:
        keras.config.set_dtype_policy(policy)
    if config.init_from and is_chief(strategy) and not run.checkpoint.exists():
        try:
            source = open_run(config.init_from)
            if (kind := source.config.model.kind) != config.model.kind:
                raise UserError(f"{config.init_from} is an {kind}, and this run is an {config.model.kind}.")
            task.restore(source, network)
        except UserError as error:
            raise UserError(f"Cannot use --init_from: {error}") from None
    return network


@contextmanager
def training_session(task: Task, folder: Path) -> Iterator[Trainer]:
    """Opens or creates the run and locks it, and yields its trainer."""
    # These refusals come before the data is prepared, which can take long.
    if not existing_run(folder, task.config):
        task.refuse_unused_settings()
    known = _known_shapes(task.config, folder)
    examples = task.examples(known)
    run = Run(folder, task.config, examples.channels, examples.fingerprint, task.facts(examples))
    strategy = choose_strategy()
    with explained_failures(folder):
        if in_cluster(strategy):
            check_agreement(strategy, run, examples.split)
        network = new_network(task, run, strategy)
        run = replace(run, parts=task.part_records(network, training=True))
    with run.claim() if is_chief(strategy) else nullcontext(), explained_failures(folder):
        trainer = Trainer(task, run, network, examples, strategy)
        if trainer.chief and not trainer.is_finished:
            _record_beginning(trainer, known)
        notice(f"{folder}: {_describe(trainer)}")
        yield trainer


def _record_beginning(trainer: Trainer, known: Roster | None) -> None:
    """Stores the split, and the first weights if they are another run's, to outlast their sources."""
    run = trainer.run
    if not run.roster.exists():
        trainer.examples.roster().after(known).save(run.roster)
    if run.config.init_from and trainer.progress.step == 0:
        write_checkpoint(run.start, Checkpoint(Progress(), values_of(trainer.weights)))


def _known_shapes(config: Config, folder: Path) -> Roster | None:
    """The split of the run, if it has begun. Or else the shapes that its first weights were trained on."""
    if (folder / ROSTER).exists():
        return Roster.load(folder / ROSTER)
    if config.init_from and config.init_from != PRETRAINED and Path(config.init_from, ROSTER).exists():
        return Roster.load(Path(config.init_from, ROSTER)).trained()
    return None


def _describe(trainer: Trainer) -> str:
    step, replicas = trainer.progress.step, trainer.strategy.num_replicas_in_sync
    kind = "GPU" if tf.config.get_visible_devices("GPU") else "CPU"
    facts = [
        f"{count_parameters(trainer.model):,} parameters",
        f"{len(trainer.examples.split.train):,} training shapes",
        f"on the {kind}" if replicas == 1 else f"on {replicas} {kind}s",
    ]
    if trainer.is_finished:
        facts.append("trained already")
    elif step:
        facts.append(f"resuming after step {step:,}")
    return ", ".join(facts)
