"""What an auto-encoder's run shows in TensorBoard, beside its losses."""

import numpy as np
import tensorflow as tf
from scipy.spatial.transform import Rotation

from tfpcd.autoencoder.examples import ShapeExamples
from tfpcd.autoencoder.network import AutoEncoder, to_unit_frame
from tfpcd.layers import NoiseLearn
from tfpcd.training.batches import held_out_example

_SHOWN = 3
_LOOK = {"material": {"cls": "PointsMaterial", "size": 0.04}}


class Previews:
    """A few validation shapes beside what the network makes of them, and NoiseLearn's variances."""

    def __init__(self, network: AutoEncoder, examples: ShapeExamples) -> None:
        self.network = network
        shapes = examples.split.validation if len(examples.split.validation) else examples.split.train
        shown = np.unique(shapes[np.linspace(0, len(shapes) - 1, _SHOWN).astype(int)])
        self.inputs = np.stack([held_out_example(examples, index)["input"] for index in shown])
        # TensorBoard's camera has y up, and looks along z. This shows a shape from above a corner.
        upright = -90 if examples.up == "z" else 0
        self.turn = Rotation.from_euler("xyx", [upright, -35, 20], degrees=True).as_matrix().T

    def write(self, step: int) -> None:
        """Writes to the default summary writer."""
        self._write_clouds(self.inputs[..., :3], self.network(self.inputs, seed=0).numpy(), step)
        if isinstance(self.network.decoder, NoiseLearn):
            latent = self.network.encoder(to_unit_frame(self.inputs)[0])
            log_variance = tf.cast(self.network.decoder.log_variance(latent), tf.float32)
            tf.summary.histogram("noise/log10_variance", log_variance / np.log(10), step)

    def _write_clouds(self, inputs: np.ndarray, outputs: np.ndarray, step: int) -> None:
        """Each input in grey, and to its right the output, coloured by position so that depth shows."""
        # Only training needs it, and it is slow to import.
        from tensorboard.plugins.mesh.summary_v2 import mesh

        colours = np.concatenate([110 + 80 * inputs[..., [1, 1, 1]], 110 + 130 * outputs], 1)
        apart = np.array([1.0, 0, 0])
        points = np.concatenate([inputs @ self.turn - apart, outputs @ self.turn + apart], 1, dtype="float32")
        colours = colours.clip(0, 255).astype(np.uint8)
        mesh("clouds/input_and_output", points, colors=colours, config_dict=_LOOK, step=step)
