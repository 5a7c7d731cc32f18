data:
  train_input_points: [256, 512, 1024, 384, 768]
  mirror: true
  stretch: 0.15
model:
  anchors: 64
  encoder:
    kind: anchor
    hidden: [32, 64, 128]
    latent: 1024
  decoder:
    kind: anchor
    hidden: [32, 32]
train:
  epochs: 100
  optimizer: muon
  learning_rate: 3.0e-3
  weight_decay: 0.01
  schedule: linear
  warmup: 0.02
  validate_every: 5
