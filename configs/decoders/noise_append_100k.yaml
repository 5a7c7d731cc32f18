# NoiseAppend of the 100k family in "Sample-based point cloud decoder networks": 97,923 parameters.
#   python -m tfpcd.train --config decoders/noise_append_100k --data.path MODELNET40
# The paper's test Chamfer on ModelNet40: 6.75e-3.
data:
  points_per_shape: 4096
  num_points: 1024
model:
  encoder:
    hidden: [64, 256]
    latent: 64
  decoder:
    kind: noise_append
    hidden: [256, 128, 64]
    noise_size: 16
train:
  epochs: 100
  batch_size: 32
  learning_rate: 1.0e-3
  decay_at: [0.5, 0.8]
