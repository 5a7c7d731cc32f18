# The surface model, on simulated scans of generated shapes.
#   python -m tfpcd.train --config upsampler
# A step takes about a third of a second on one CPU core, so this takes over two hours.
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
