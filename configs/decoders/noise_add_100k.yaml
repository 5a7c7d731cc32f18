# NoiseAdd of the 100k family in "Sample-based point cloud decoder networks": 93,827 parameters.
#   python -m tfpcd.train --config decoders/noise_add_100k --data.path MODELNET40
# The paper's test Chamfer on ModelNet40: 8.12e-3.
data:
  points_per_shape: 4096
  num_points: 1024
model:
  encoder:
    hidden: [64, 256]
    latent: 64
  decoder:
    kind: noise_add
    hidden: [256, 128, 64]
train:
  epochs: 100
  batch_size: 32
  learning_rate: 1.0e-3
  decay_at: [0.5, 0.8]
