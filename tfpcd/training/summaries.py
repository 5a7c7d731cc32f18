"""What a run shows in TensorBoard."""

from collections import Counter
from collections.abc import Mapping

import keras
import numpy as np
import tensorflow as tf
from tensorboard.plugins.hparams import api as hparams
from tensorboard.plugins.mesh import summary_v2 as mesh_summary

from tfpcd.config import flatten
from tfpcd.layers import NoiseLearn
from tfpcd.models import AutoEncoder
from tfpcd.models.autoencoder import to_unit_frame
from tfpcd.pipelines.batches import Examples, held_out_example
from tfpcd.runs.folder import Run

_EVERY = 20
_SHOWN = 3
_LOOK = {"material": {"cls": "PointsMaterial", "size": 0.025}}


class Summaries:
    """Writes a run's `tensorboard` folder, from `first_step` on."""

    def __init__(self, run: Run, model: keras.Model, examples: Examples, first_step: int) -> None:
        self.model = model
        self.writer = tf.summary.create_file_writer(str(run.path / "tensorboard"))
        self.sums: Counter[str] = Counter()
        shapes = examples.split.validation if len(examples.split.validation) else examples.split.train
        shown = np.unique(shapes[np.linspace(0, len(shapes) - 1, _SHOWN).astype(int)])
        self.inputs = None
        if isinstance(model, AutoEncoder):
            self.inputs = np.stack([held_out_example(examples, index)["input"] for index in shown])
        with self.writer.as_default():
            if first_step == 0:
                settings = flatten(run.config).items()
                hparams.hparams({k: v if isinstance(v, int | float) else str(v) for k, v in settings})
                if self.inputs is not None:
                    _clouds("input", self.inputs[..., :3], 0)

    def step(self, step: int, sums: Mapping[str, float], rate: float, seconds: float) -> None:
        """Notes an update. Means are written every few steps."""
        self.sums.update({**sums, "seconds": seconds})
        if step % _EVERY and step > 1:
            return
        shapes, seconds = self.sums.pop("shapes"), self.sums.pop("seconds")
        scalars = {name: total / shapes for name, total in self.sums.items()}
        self._scalars(
            "train", {**scalars, "learning_rate": rate, "shapes_per_second": shapes / seconds}, step
        )
        self.sums.clear()

    def epoch(self, step: int, validation: Mapping[str, float]) -> None:
        """Writes the validation losses, and what the model makes of a few validation shapes."""
        self._scalars("validation", validation, step)
        if self.inputs is not None:
            with self.writer.as_default():
                _clouds("output", self.model(self.inputs, seed=0).numpy(), step)
                if isinstance(self.model.decoder, NoiseLearn):
                    _, deviation = self.model.decoder.code(self.model.encoder(to_unit_frame(self.inputs)[0]))
                    tf.summary.histogram("noise/variance", tf.square(tf.cast(deviation, tf.float32)), step)
        self.writer.flush()

    def close(self) -> None:
        self.writer.close()

    def _scalars(self, group: str, values: Mapping[str, float], step: int) -> None:
        with self.writer.as_default():
            for name, value in values.items():
                tf.summary.scalar(f"{group}/{name}", value, step)


def _clouds(name: str, points: np.ndarray, step: int) -> None:
    """Clouds for the mesh plugin, coloured by position so that depth shows."""
    colours = np.clip(110 + 130 * points, 0, 255).astype(np.uint8)
    mesh_summary.mesh(f"clouds/{name}", points, colors=colours, config_dict=_LOOK, step=step)
