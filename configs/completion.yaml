# Completes partial scans. It learns from whole shapes, out of which it cuts views and crops.
#   python -m tfpcd.train --config completion --data.path MODELNET10
# docs/completion.md has its time and its score.
data:
  partial: true
  validation_fraction: 0.05
  input_points: 512
  train_input_points: [256, 512, 384]
  mirror: true
  stretch: 0.15
model:
  anchors: 32
  encoder:
    kind: completion
    hidden: [32, 64, 128]
    latent: 512
  decoder:
    kind: anchor
    hidden: [32, 32]
train:
  epochs: 36
  min_epoch_shapes: 2048
  optimizer: muon
  learning_rate: 6.0e-3
  weight_decay: 0.05
  schedule: linear
  warmup: 0.02
  validate_every: 5
