# The upsampler, on generated shapes.
#   python -m tfpcd.train --config upsampler
# About 80 minutes on one CPU core. These settings made the shipped weights.
data:
  generated_shapes: 5600
model:
  kind: upsampler
train:
  epochs: 16
  batch_size: 4
  optimizer: muon
  learning_rate: 4.0e-3
  weight_decay: 0.02
  schedule: linear
  warmup: 0.01
