"""What a run shows in TensorBoard."""

from collections import Counter
from collections.abc import Mapping

import keras
import numpy as np
import tensorflow as tf
from scipy.spatial.transform import Rotation
from tensorboard.plugins.hparams import api as hparams
from tensorboard.plugins.mesh import summary_v2 as mesh_summary

from tfpcd.autoencoder.examples import ShapeExamples
from tfpcd.autoencoder.network import to_unit_frame
from tfpcd.config import flatten
from tfpcd.layers import NoiseLearn
from tfpcd.runs.folder import Run
from tfpcd.training.batches import Examples, held_out_example, steps_per_epoch

_SHOWN = 3
_LOOK = {"material": {"cls": "PointsMaterial", "size": 0.04}}


class Summaries:
    """Writes a run's `tensorboard` folder, from `first_step` on."""

    def __init__(self, run: Run, model: keras.Model, examples: Examples, first_step: int) -> None:
        self.model = model
        self.writer = tf.summary.create_file_writer(str(run.path / "tensorboard"))
        self.sums: Counter[str] = Counter()
        self.every = int(
            np.clip(steps_per_epoch(examples, run.config) * run.config.train.epochs // 50, 1, 20)
        )
        self.inputs = None
        if isinstance(examples, ShapeExamples):
            shapes = examples.split.validation if len(examples.split.validation) else examples.split.train
            shown = np.unique(shapes[np.linspace(0, len(shapes) - 1, _SHOWN).astype(int)])
            self.inputs = np.stack([held_out_example(examples, index)["input"] for index in shown])
            # TensorBoard's camera has y up, and looks along z. This shows a shape from above a corner.
            self.view = Rotation.from_euler("xyx", [-90 * (examples.up == "z"), -35, 20], degrees=True)
        if first_step == 0:
            settings = {
                k: v if isinstance(v, int | float) else str(v) for k, v in flatten(run.config).items()
            }
            with self.writer.as_default():
                hparams.hparams(settings, trial_id=str(run.path))

    def step(self, step: int, sums: Mapping[str, float], rate: float, seconds: float) -> None:
        """Notes an update. Means are written every few steps."""
        self.sums.update({**sums, "seconds": seconds})
        if step % self.every and step > 1:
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
                self._clouds(self.inputs[..., :3], self.model(self.inputs, seed=0).numpy(), step)
                if isinstance(self.model.decoder, NoiseLearn):
                    latent = self.model.encoder(to_unit_frame(self.inputs)[0])
                    log_variance = tf.cast(self.model.decoder.log_variance(latent), tf.float32)
                    tf.summary.histogram("noise/log10_variance", log_variance / np.log(10), step)
        self.writer.flush()

    def close(self) -> None:
        self.writer.close()

    def _scalars(self, group: str, values: Mapping[str, float], step: int) -> None:
        with self.writer.as_default():
            for name, value in values.items():
                tf.summary.scalar(f"{group}/{name}", value, step)

    def _clouds(self, inputs: np.ndarray, outputs: np.ndarray, step: int) -> None:
        """Each input in grey, and to its right the output, coloured by position so that depth shows."""
        colours = np.concatenate([110 + 80 * inputs[..., [1, 1, 1]], 110 + 130 * outputs], 1)
        turn, apart = self.view.as_matrix().T, np.array([1.0, 0, 0])
        points = np.concatenate([inputs @ turn - apart, outputs @ turn + apart], 1).astype(np.float32)
        colours = colours.clip(0, 255).astype(np.uint8)
        mesh_summary.mesh("clouds/input_and_output", points, colors=colours, config_dict=_LOOK, step=step)
