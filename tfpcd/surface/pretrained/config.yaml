output: null
init_from: null
seed: 0
data:
  path: null
  generated_shapes: 6500
  points_per_shape: 4096
  frame: sphere
  normals: none
  classes: null
  balance: false
  official_split: true
  validation_fraction: 0.1
  test_fraction: 0.1
  split_seed: 0
  num_points: 1024
  input_points: null
  train_input_points: []
  separate_target: false
  curvature_fraction: 0.0
  up: z
  mirror: false
  rotate: none
  stretch: 0.0
  jitter: 0.0
model:
  kind: upsampler
  anchors: 64
  encoder:
    kind: pointnet
    hidden:
    - 64
    - 256
    latent: 64
    activation: prelu
  decoder:
    kind: noise_learn
    hidden:
    - 256
    - 128
    - 64
    noise_size: 16
    variance_hidden:
    - 32
    batch_norm: true
    activation: prelu
  cells:
    width: 128
    stages: 4
train:
  epochs: 10
  batch_size: 3
  optimizer: muon
  learning_rate: 0.0025
  weight_decay: 0.02
  schedule: linear
  decay_at:
  - 0.5
  - 0.8
  warmup: 0.01
  mixed_precision: false
  xla: null
  validate_every: 1
