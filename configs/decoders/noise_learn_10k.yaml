# NoiseLearn of the 10k family in "Sample-based point cloud decoder networks": 12,659 parameters.
#   python -m tfpcd.train --config decoders/noise_learn_10k --data.path MODELNET40
data:
  points_per_shape: 4096
  num_points: 1024
model:
  encoder:
    hidden: [64, 32]
    latent: 32
  decoder:
    kind: noise_learn
    hidden: [64, 64, 16]
    variance_hidden: []
train:
  epochs: 100
  batch_size: 32
  learning_rate: 1.0e-3
  decay_at: [0.5, 0.8]
