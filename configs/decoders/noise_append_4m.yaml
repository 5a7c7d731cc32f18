# NoiseAppend of the 4M family in "Sample-based point cloud decoder networks": 4,468,291 parameters.
#   python -m tfpcd.train --config decoders/noise_append_4m --data.path MODELNET40
# The paper's test Chamfer on ModelNet40: 6.38e-3.
data:
  points_per_shape: 4096
  num_points: 1024
model:
  encoder:
    hidden: [64, 64, 256, 256, 512]
    latent: 1024
  decoder:
    kind: noise_append
    hidden: [2048, 512, 512, 256, 256, 128]
    noise_size: 32
train:
  epochs: 100
  batch_size: 32
  learning_rate: 1.0e-3
  decay_at: [0.5, 0.8]
