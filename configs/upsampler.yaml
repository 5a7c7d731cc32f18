# The upsampler, on generated shapes.
#   python -m tfpcd.train --config upsampler
# About 45 minutes on one CPU core. docs/upsampling.md has the second round that made the shipped weights.
data:
  generated_shapes: 2872
model:
  kind: upsampler
train:
  epochs: 22
  batch_size: 4
  optimizer: muon
  learning_rate: 4.0e-3
  weight_decay: 0.02
  schedule: linear
  warmup: 0.01
