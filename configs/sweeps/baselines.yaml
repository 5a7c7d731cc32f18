# The second paper's 8x task for four decoders, beside midpoint interpolation and the shipped upsampler. It
# stands in for that paper's Fig. 4. 4 runs.
#   tfpcd sweep --config sweeps/baselines --data.path SHAPENET --data.up y
settings:
  data:
    classes: [airplane]
    points_per_shape: 2048
    num_points: 2048
    input_points: 256
    train_input_points: []
    frame: box
    official_split: false
    validation_fraction: 0.05
    test_fraction: 0.1
  train: {epochs: 2000, min_epoch_shapes: 0, validate_every: 10}
grid:
  decoder:
    MLP: {config: upsampling/af8}
    NoiseAppend: {config: upsampling/af8, model.decoder.kind: noise_append}
    NoiseLearn: {config: upsampling/af8, model.decoder.kind: noise_learn}
    default: {config: default}
evaluations:
  baselines: {baselines: true, emd: true}
examples: true
short:
  grid: {decoder: [MLP, default]}
  settings: {data.classes: [chair], train.epochs: 50}
