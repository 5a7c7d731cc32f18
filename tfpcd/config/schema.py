"""Every setting, with its type, default and meaning."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from jsonargparse.typing import ClosedUnitInterval as Fraction
from jsonargparse.typing import PositiveInt, restricted_number_type

from tfpcd.errors import UserError

# Wherever a run is asked for, this word means the one that comes with the package.
PRETRAINED = "pretrained"

if TYPE_CHECKING:
    Amount = float
    Count = int
    Seed = int
else:
    Amount = restricted_number_type("Amount", float, [(">=", 0), ("<", 1e30)])
    Count = restricted_number_type("Count", int, [(">=", 0), ("<=", 10**7)])
    Seed = restricted_number_type("Seed", int, [(">=", 0), ("<", 2**31)])


@dataclass
class DataConfig:
    """The shapes, and how a batch is drawn from them.

    Args:
        path: A prepared dataset, or raw meshes or clouds. Without it, generated shapes.
        columns: The names of the columns of its text files, such as id,x,y,z.
        target_path: What each shape of path should become, under the same name and in the same frame.
        generated_shapes: How many shapes to generate, or scans to simulate for the upsampler.
        points_per_shape: Points kept of each shape when raw data is prepared.
        frame: Scale raw shapes into the unit sphere, or to a longest side of 1.
        normals: Give the encoder normals, from the mesh or estimated from neighbours.
        classes: Train and test on these classes only.
        balance: Train on equally many shapes of each class.
        official_split: Use the source's own test set, where it has one.
        validation_fraction: The part of the shapes that validates.
        test_fraction: The part that tests, where no official test set is used.
        split_seed: Seed of the split.
        num_points: Points in each target and output.
        input_points: Points in each input, a subset of the target. Without it, the whole target.
        train_input_points: Input sizes that training steps take in turn, instead of input_points.
        separate_target: Train against points that are not in the input, so that copying it gains nothing.
        curvature_fraction: The part of the input drawn in proportion to curvature.
        partial: Cut each input out of the whole shape, as a camera's view or a crop. Pairs bring their own.
        crop_fraction: The part of those inputs that are crops.
        view_elevation: The least and the greatest height of those cameras above the horizon, in degrees.
        up: The axis that points up, for pictures and for turning. ShapeNet's is y, ModelNet's z.
        mirror: Augment by mirroring x.
        rotate: Augment by turning about the up axis, or about all.
        stretch: Augment by scaling each axis by up to this fraction.
        jitter: Augment by adding Gaussian noise of this deviation to the input.
    """

    path: str | None = None
    columns: str | None = None
    target_path: str | None = None
    generated_shapes: PositiveInt = 1200
    points_per_shape: PositiveInt = 4096
    frame: Literal["sphere", "box"] = "sphere"
    normals: Literal["none", "mesh", "estimated"] = "none"
    classes: list[str] | None = None
    balance: bool = False
    official_split: bool = True
    validation_fraction: Fraction = 0.1
    test_fraction: Fraction = 0.1
    split_seed: Seed = 0
    num_points: PositiveInt = 1024
    input_points: PositiveInt | None = None
    train_input_points: list[PositiveInt] = field(default_factory=list)
    separate_target: bool = False
    curvature_fraction: Fraction = 0.0
    partial: bool = False
    crop_fraction: Fraction = 0.1
    view_elevation: list[float] = field(default_factory=lambda: [0.0, 45.0])
    up: Literal["y", "z"] = "z"
    mirror: bool = False
    rotate: Literal["none", "up", "all"] = "none"
    stretch: Fraction = 0.0
    jitter: Amount = 0.0

    def __post_init__(self) -> None:
        if max([self.input_points or 0, *self.train_input_points]) > self.num_points:
            raise UserError("data.input_points and data.train_input_points cannot exceed data.num_points.")
        if self.validation_fraction + self.test_fraction >= 1:
            raise UserError("data.validation_fraction and data.test_fraction leave nothing to train on.")
        if self.target_path and not self.path:
            raise UserError("data.target_path needs the inputs in data.path.")
        if len(self.view_elevation) != 2 or not -90 <= self.view_elevation[0] <= self.view_elevation[1] <= 90:
            raise UserError("data.view_elevation must be two rising angles from -90 to 90, such as [0, 45].")
        if self.partial and self.curvature_fraction:
            raise UserError("data.curvature_fraction draws from whole shapes, so not with data.partial.")

    def with_absolute_paths(self) -> "DataConfig":
        """The same settings, with paths that hold in any working folder."""
        path, target_path = (place and str(Path(place).absolute()) for place in (self.path, self.target_path))
        return replace(self, path=path, target_path=target_path)

    @property
    def up_axis(self) -> Literal["y", "z"]:
        """`up`, but y for generated shapes, which stand along it whatever the config says."""
        return self.up if self.path else "y"

    @property
    def input_size(self) -> int:
        """The points in an input when it is scored."""
        return self.input_points or self.num_points


@dataclass
class EncoderConfig:
    """Points to a latent.

    Args:
        kind: PointNet, anchors that each describe the surface near them, or anchors that also infer what
            is hidden. A run trained with your own encoder records it as custom.
        hidden: Widths of the hidden layers applied to each point.
        latent: Size of the latent.
        activation: PointNet's activation.
    """

    kind: Literal["pointnet", "anchor", "completion", "custom"] = "pointnet"
    hidden: list[PositiveInt] = field(default_factory=lambda: [64, 256])
    latent: PositiveInt = 64
    activation: Literal["prelu", "relu"] = "prelu"


@dataclass
class DecoderConfig:
    """A latent to points.

    Args:
        kind: The decoder. A run trained with your own decoder records it as custom.
        hidden: Widths of the hidden layers.
        noise_size: Noise channels that noise_append appends.
        variance_hidden: Hidden widths of the variance network of noise_learn.
        batch_norm: Batch norm in the mlp decoder.
        activation: Activation of the mlp decoder.
    """

    kind: Literal["mlp", "noise_append", "noise_add", "noise_learn", "anchor", "custom"] = "noise_learn"
    hidden: list[PositiveInt] = field(default_factory=lambda: [256, 128, 64])
    noise_size: PositiveInt = 16
    variance_hidden: list[PositiveInt] = field(default_factory=lambda: [32])
    batch_norm: bool = True
    activation: Literal["prelu", "relu"] = "prelu"


@dataclass
class CellConfig:
    """The upsampler's network.

    Args:
        width: Size of each point's code.
        stages: Rounds in which neighbours exchange what they found.
    """

    width: PositiveInt = 128
    stages: PositiveInt = 4


@dataclass
class ModelConfig:
    """The network.

    Args:
        kind: An auto-encoder of whole shapes, or the upsampler of neighbourhoods.
        anchors: Anchors of the anchor encoder and decoder. It must divide the latent's size.
    """

    kind: Literal["autoencoder", "upsampler"] = "autoencoder"
    anchors: PositiveInt = 64
    encoder: EncoderConfig = field(default_factory=EncoderConfig)
    decoder: DecoderConfig = field(default_factory=DecoderConfig)
    cells: CellConfig = field(default_factory=CellConfig)

    def __post_init__(self) -> None:
        latent = self.encoder.latent
        uses_anchors = self.encoder.kind in ("anchor", "completion") or self.decoder.kind == "anchor"
        if (
            uses_anchors
            and self.encoder.kind != "custom"
            and (latent % self.anchors or latent < 4 * self.anchors)
        ):
            raise UserError("model.encoder.latent must be model.anchors times a whole number of 4 or more.")


@dataclass
class TrainConfig:
    """The optimisation. Schedules are fractions of the run's steps.

    Args:
        epochs: Passes over the training shapes.
        min_epoch_shapes: An epoch repeats a smaller training set until it has shown this many shapes.
        batch_size: Shapes a step, over all devices.
        optimizer: Adam, or Muon for the hidden matrices and Adam for the rest.
        learning_rate: The highest learning rate.
        weight_decay: Decoupled weight decay.
        schedule: Divide the rate by 10 at each of decay_at, or lower it to zero along a line.
        decay_at: Where the steps schedule drops.
        warmup: The part of the run over which the rate rises from zero.
        mixed_precision: Compute matrix products in bfloat16.
        xla: Compile the whole step with XLA. Without a value, on a GPU only.
        validate_every: Epochs between validations.
    """

    epochs: PositiveInt = 100
    min_epoch_shapes: Count = 0
    batch_size: PositiveInt = 32
    optimizer: Literal["adam", "muon"] = "adam"
    learning_rate: Amount = 1e-3
    weight_decay: Amount = 0.0
    schedule: Literal["steps", "linear"] = "steps"
    decay_at: list[Fraction] = field(default_factory=lambda: [0.5, 0.8])
    warmup: Fraction = 0.0
    mixed_precision: bool = False
    xla: bool | None = None
    validate_every: PositiveInt = 1

    def __post_init__(self) -> None:
        if self.learning_rate == 0:
            raise UserError("train.learning_rate must be above 0.")


@dataclass
class Config:
    """A run.

    Args:
        output: The run folder. Without it, runs/<the config's name>.
        init_from: Start from the weights of this run, or of the shipped upsampler with "pretrained".
        seed: Seed of the weights, the batches and the noise.
        encoder: The import path of your own encoder, such as my_models.Encoder.
        decoder: The import path of your own decoder.
        loss: The import path of a function of (target, output) or of a Keras loss, instead of Chamfer.
        callbacks: The import paths of Keras callbacks.
    """

    output: str | None = None
    init_from: str | None = None
    seed: Seed = 0
    encoder: str | None = None
    decoder: str | None = None
    loss: str | None = None
    callbacks: list[str] = field(default_factory=list)
    data: DataConfig = field(default_factory=DataConfig)
    model: ModelConfig = field(default_factory=ModelConfig)
    train: TrainConfig = field(default_factory=TrainConfig)

    def without_code(self) -> "Config":
        """The config as a run stores it. It names no code, so nobody who opens the run executes any."""
        return replace(self, encoder=None, decoder=None, loss=None, callbacks=[])
