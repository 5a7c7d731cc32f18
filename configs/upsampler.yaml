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
