# The default auto-encoder.
#   python -m tfpcd.train --config default --data.path MODELNET40
# About 9 minutes on two CPU cores. docs/results.md has its scores.
data:
  train_input_points: [256, 512, 384, 640]
  separate_target: true
  mirror: true
  stretch: 0.15
model:
  anchors: 32
  encoder:
    kind: anchor
    hidden: [32, 64, 128]
    latent: 512
  decoder:
    kind: anchor
    hidden: [32, 32]
train:
  epochs: 30
  min_epoch_shapes: 2048
  optimizer: muon
  learning_rate: 6.0e-3
  weight_decay: 0.01
  schedule: linear
  warmup: 0.02
  validate_every: 5
