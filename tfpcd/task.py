"""The contract that a model meets. Training, serving and the commands know a model through this alone.

A `Task` gives a config's examples, its network, and the network's `Trained` form, which scores and serves
itself. A new model is one folder with these classes, and one line in `tfpcd.tasks`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

import keras
import numpy as np
import tensorflow as tf

from tfpcd.config import Config, flatten
from tfpcd.datasets import Roster, Split
from tfpcd.errors import UserError
from tfpcd.runs.checkpoint import Progress, assign, read_checkpoint
from tfpcd.runs.folder import Run
from tfpcd.runs.migration import Format2Weight, is_format_2, name_arrays
from tfpcd.runs.parts import changed_part
from tfpcd.weights import named_weights

if TYPE_CHECKING:
    from tfpcd.serving.checking import Sample
    from tfpcd.serving.limits import Limits

Example = dict[str, np.ndarray]
# From `(N, 3)` points and a count, to that many points.
Baseline = Callable[[np.ndarray, int], np.ndarray]


class Examples(Protocol):
    """What a model learns from.

    Attributes:
        split: The indices that train, validate and test. The last two may be empty.
        channels: Channels of each input point.
        fingerprint: Identifies the data.
        skipped: Files that were left out, each with the cause.
        spec: The shape and type of each array of an example.
    """

    split: Split
    channels: int
    fingerprint: str
    skipped: list[str]
    spec: Mapping[str, tf.TensorSpec]

    def draw(self, index: int, rng: np.random.Generator, step: int | None) -> Example:
        """A fresh example of shape `index`, for a training step or, with None, for scoring."""

    def roster(self) -> Roster:
        """The shapes behind `split`, as the run will remember them."""


@dataclass(frozen=True)
class Parts:
    """The user's own code, which stands in for parts of the config's model."""

    encoder: keras.layers.Layer | None = None
    decoder: keras.layers.Layer | None = None
    loss: Callable[..., Any] | None = None

    def given(self) -> dict[str, Any]:
        """The parts that are not None, by name."""
        parts = {part.name: getattr(self, part.name) for part in fields(self)}
        return {name: part for name, part in parts.items() if part is not None}


@dataclass(frozen=True)
class Scoring:
    """The options of an evaluation. `tfpcd.api.evaluate` describes them."""

    picture: Path | None = None
    clouds: Path | None = None
    radius: float = 0.03
    emd: bool = False
    baselines: Mapping[str, Baseline] = field(default_factory=dict)


class Trained(ABC):
    """A trained network behind a NumPy interface.

    Attributes:
        run: The folder it came from.
        network: The Keras model.
        description: What to call it in a message, with its article.
        command: The command that uses it on files.
        scoring_options: The fields of `Scoring` that `evaluate` uses. The others are refused.
        max_input_points: The most points that a request may bring, unless the export says otherwise.
        max_output_points: Likewise, the most that it may ask for.
    """

    run: Run
    network: keras.Model
    description: ClassVar[str]
    command: ClassVar[str]
    scoring_options: ClassVar[Collection[str]]
    max_input_points: ClassVar[int]
    max_output_points: ClassVar[int]

    @abstractmethod
    def evaluate(self, examples: Any, shapes: np.ndarray, options: Scoring) -> dict[str, Any]:
        """Its scores on one or more `shapes` of its task's examples. `chamfer` is the headline."""

    @abstractmethod
    def signatures(self, limits: "Limits") -> dict[str, Any]:
        """The functions of its SavedModel, by name."""

    @abstractmethod
    def samples(self, limits: "Limits") -> dict[str, "Sample"]:
        """For each signature, a request and the answer that the SavedModel must give."""


class Task(ABC):
    """One kind of model, under one config.

    Attributes:
        trained_class: The trained form. It is built from a run and a network.
        part_names: The fields of `Parts` that this model accepts.
    """

    trained_class: ClassVar[Any]
    part_names: ClassVar[Collection[str]] = ()

    def __init__(self, config: Config, parts: Parts | None = None) -> None:
        self.config = config
        self.parts = parts or Parts()
        for name in self.parts.given():
            if name not in self.part_names:
                raise UserError(f"This is {self.trained_class.description}, which takes no {name} of yours.")

    @abstractmethod
    def used_settings(self) -> Collection[str]:
        """The settings under `data` and `model` that it reads. A section's name stands for all in it."""

    @abstractmethod
    def examples(self, known: Roster | None = None) -> Examples:
        """What the network learns from. The shapes that are `known` keep their sides of the split."""

    @abstractmethod
    def network(self, channels: int = 3) -> keras.Model:
        """The built network with fresh weights, for points of `channels` channels.

        Its `score(batch, training)` gives each example's losses by name. Training lowers `loss`.
        """

    @abstractmethod
    def format_2_weights(self, network: keras.Model) -> list[Format2Weight]:
        """The weights that run format 2 stored by position, in that order, under today's names."""

    def added_weights(self, network: keras.Model) -> dict[str, np.ndarray]:
        """Values for the weights that a format 2 run lacks. They must leave its function as it was."""
        return {}

    def facts(self, examples: Any) -> dict[str, Any]:
        """What a new run records beside its config, as JSON. It comes back as `Run.facts`."""
        return {}

    def part_records(self, network: keras.Model, training: bool) -> dict[str, Any]:
        """What `tfpcd.probing` finds of the user's parts. Without `training`, only what use needs."""
        return {}

    def previews(self, network: keras.Model, examples: Any) -> Callable[[int], None] | None:
        """A function of the step that writes TensorBoard summaries of its own after each validation."""
        return None

    def refuse_unused_settings(self, reference: Config | None = None) -> None:
        """Refuses a setting that would be ignored, if it differs from `reference` or else its default."""
        used = ("model.kind", *self.used_settings())
        unchanged = flatten(reference or Config())
        for name, value in flatten(self.config).items():
            is_used = any(f"{name}.".startswith(f"{setting}.") for setting in used)
            if name.startswith(("data.", "model.")) and not is_used and value != unchanged[name]:
                raise UserError(
                    f"{name} would have no effect on {self.trained_class.description} with these settings. "
                    "Leave it out."
                )

    def load(self, run: Run) -> Trained:
        """The trained model of `run`."""
        network = self.network(run.channels)
        self.restore(run, network)
        given = self.part_records(network, training=False)
        recorded = {role: record for role, record in run.parts.items() if role in given}
        if change := changed_part(recorded, given, run.config.train.mixed_precision):
            raise UserError(f"{run.path} {change}.")
        return self.trained_class(run, network)

    def restore(self, run: Run, network: keras.Model, optimizer: Mapping[str, Any] | None = None) -> Progress:
        """Gives `network` a run's best weights or, to train on, its latest and the `optimizer` its state."""
        checkpoint = read_checkpoint(run.checkpoint)
        if is_format_2(checkpoint):
            checkpoint = name_arrays(
                checkpoint, run, self.format_2_weights(network), self.added_weights(network), optimizer
            )
        weights = checkpoint.weights if optimizer else checkpoint.kept_weights
        assign(named_weights(network), weights, run.checkpoint)
        if optimizer:
            assign(optimizer, checkpoint.optimizer, run.checkpoint)
        return checkpoint.progress
