# NoiseLearn of the 500k family in "Sample-based point cloud decoder networks": 503,555 parameters.
#   python -m tfpcd.train --config decoders/noise_learn_500k --data.path MODELNET40
data:
  points_per_shape: 4096
  num_points: 1024
model:
  encoder:
    hidden: [64, 128, 128]
    latent: 64
  decoder:
    kind: noise_learn
    hidden: [512, 512, 256, 128]
    variance_hidden: [32]
train:
  epochs: 100
  batch_size: 32
  learning_rate: 1.0e-3
  decay_at: [0.5, 0.8]
